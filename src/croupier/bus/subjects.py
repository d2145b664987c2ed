"""The names on the bus."""

import re
from functools import lru_cache

from croupier import tournament_ids
from croupier.refusals import CallReason, Refused

STREAM = "CROUPIER"
TABLE_PREFIX = "croupier.table"
# A prefix of its own, so that a listener to tables never takes a tournament's chips for money.
TOURNAMENT_PREFIX = "croupier.tournament"
EVENT_SUBJECTS = (f"{TABLE_PREFIX}.>", f"{TOURNAMENT_PREFIX}.>")
# Not in the stream.
JACKPOT_PREFIX = "croupier.jackpot"
MARKER_PREFIX = "croupier.relay"
PROBE = f"{MARKER_PREFIX}.probe"
ID_HEADER = "Nats-Msg-Id"
ANY = "*"

_WORD = re.compile(r"\*|[^\s.*>]+")


@lru_cache(maxsize=1 << 16)
def subject_of(stream: str, kind: str) -> str:
    """Where an event of a table, or one of a tournament's own, is published."""
    if tournament := tournament_ids.tournament_of(stream):
        return f"{TOURNAMENT_PREFIX}.{tournament}.{tournament_ids.part_of(stream)}.{kind}"
    return f"{TABLE_PREFIX}.{stream}.{kind}"


def stream_and_kind(subject: str) -> tuple[str, str]:
    """The reverse of `subject_of`."""
    _, _, *words, kind = subject.split(".")
    return tournament_ids.SEPARATOR.join(words), kind


def table_filter(table_id: str, kind: str) -> str:
    """The subject to subscribe to. Either word may be `ANY`, which matches only cash tables."""
    _check_words(table_id, kind)
    if tournament_ids.tournament_of(table_id) and not tournament_ids.is_tournament_table(table_id):
        raise Refused(CallReason.BAD_FIELD, f"{table_id[:40]!r} is not a table's id")
    return subject_of(table_id, kind)


def tournament_filter(tournament_id: str, kind: str) -> str:
    """The same for a tournament's own events and those of all its tables."""
    _check_words(tournament_id, kind)
    return f"{TOURNAMENT_PREFIX}.{tournament_id}.{ANY}.{kind}"


def jackpot_subject(jackpot_id: str, kind: str) -> str:
    """Where a jackpot's "meter" or its news that it is "won" is published. The id may be `ANY`."""
    _check_words(jackpot_id)
    return f"{JACKPOT_PREFIX}.{jackpot_id}.{kind}"


def _check_words(*words: str) -> None:
    for word in words:
        if not _WORD.fullmatch(word):
            raise Refused(CallReason.BAD_FIELD, f"{word[:40]!r} cannot be part of a subject")
