"""The names on the bus."""

import re

from croupier.refusals import CallReason, Refused

STREAM = "CROUPIER"
TABLE_PREFIX = "croupier.table"
MARKER_PREFIX = "croupier.relay"
PROBE = f"{MARKER_PREFIX}.probe"
ID_HEADER = "Nats-Msg-Id"
ANY = "*"

_WORD = re.compile(r"\*|[^\s.*>]+")


def table_filter(table_id: str, kind: str) -> str:
    """The subject to subscribe to. Either word may be `ANY`."""
    for word in (table_id, kind):
        if not _WORD.fullmatch(word):
            raise Refused(CallReason.BAD_FIELD, f"{word[:40]!r} cannot be part of a subject")
    return f"{TABLE_PREFIX}.{table_id}.{kind}"
