"""Rebuilding a tournament from the journal."""

from contextlib import suppress
from typing import NamedTuple

from croupier.games.events import seal_context
from croupier.journal import LOG_TAKEN, ArchiveError, Chain, Entry, Journal, UnvouchedEntry
from croupier.runtime.security.seals import DealerSeal
from croupier.tournament_ids import own_stream, tournament_id
from croupier.tournaments.draws import DrawSecrets
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.evolve import evolve
from croupier.tournaments.replay import announced_by
from croupier.tournaments.state import Tournament
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE, TableEvent

_PAGE = 2_000


class DamagedTournament(Exception):
    """The tournament's events cannot be applied."""


class Recovered(NamedTuple):
    tournament: Tournament
    draws: DrawSecrets
    # The purchases that the wallet has yet to answer.
    requests: list[Entry]
    # By table: the position in the log at which its latest hand was begun.
    begun_at: dict[int, int]


def draws_context(own_id: str) -> bytes:
    """Binds the sealed seed of a tournament's draws to it."""
    return seal_context(own_stream(own_id), 0)


async def recover(journal: Journal, seal: DealerSeal, own_id: str) -> Recovered | None:
    """None if the journal has no such tournament. Raises `ArchiveError` if a file is needed."""
    recovered: Recovered | None = None
    requests: dict[int, Entry] = {}
    while page := await _page(journal, own_id, recovered.tournament.version if recovered else 0):
        try:
            recovered = recovered or _announced(page[0], seal)
            for entry in page:
                event, _ = fact = TournamentFact.decode(entry.body, entry.private)
                if event.version != recovered.tournament.version + 1:
                    raise LookupError(f"version {recovered.tournament.version + 1} is missing")
                if evolve(recovered.tournament, fact) == "purchase_requested":
                    requests[entry.version] = entry
                requests.pop(event.purchase_answered.request, None)
                for hand in event.hands_begun.hands:
                    recovered.begun_at[hand.table] = entry.position
        except Exception as error:
            raise DamagedTournament(f"{own_id}: {error}") from error
    return recovered and recovered._replace(requests=list(requests.values()))


async def last_in_series(journal: Journal, series: str) -> int:
    """The number of the series' latest event, or 0. They have no gaps, so it is bisected."""

    async def exists(number: int) -> bool:
        return bool(await journal.stream(own_stream(tournament_id(series, number)), 0, 1))

    known, absent = 0, 1
    while await exists(absent):
        known, absent = absent, 2 * absent
    while absent - known > 1:
        middle = (known + absent) // 2
        known, absent = (middle, absent) if await exists(middle) else (known, middle)
    return known


async def last_played_ms(journal: Journal, chain: Chain) -> int:
    """When play stopped in a log that has just been taken.

    A restore, or a dealer that failed as it started, may have added to the log since.
    """
    played_ms = 0
    # An entry may be in an archive file that is missing. The one after it then gives the time.
    with suppress(ArchiveError):
        for position in range(chain.position - 1, 0, -1):
            for entry in await journal.read(chain.log, position - 1, 1):
                played_ms = entry.time_ms
                if entry.kind != LOG_TAKEN and not _is_a_restores_void(entry):
                    return played_ms
    return played_ms


def _is_a_restores_void(entry: Entry) -> bool:
    is_void = entry.kind == "void"
    return is_void and TableEvent.FromString(entry.body).hand_voided.cause == VOID_CAUSE_RESTORE


async def _page(journal: Journal, own_id: str, after: int) -> list[Entry]:
    try:
        return await journal.stream(own_stream(own_id), after, _PAGE)
    except UnvouchedEntry as error:
        raise DamagedTournament(f"{own_id}: {error}") from error


def _announced(first: Entry, seal: DealerSeal) -> Recovered:
    event, private = TournamentFact.decode(first.body, first.private)
    tournament = announced_by(event)
    seed = seal.open(private.sealed_secret if private else b"", draws_context(tournament.id))
    return Recovered(tournament, DrawSecrets(seed, tournament.settings), [], {})
