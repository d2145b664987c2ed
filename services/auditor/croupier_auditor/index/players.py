"""What finished hands and the ledger add to the figures of each player."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from croupier.games.table.state import Table
from croupier.ledger import accounts
from croupier.tournament_ids import tournament_of
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.games.registry import reporting_for
from croupier_auditor.index.batch import PlayerSums

# The time before one of these was not played: the dealer was away, or its clock was set.
_AFTER_A_GAP = frozenset(("clocks_restarted", "clock_stepped"))


def player_sums(table: Table, hand: Sequence[TableEntry]) -> Iterator[tuple[str, PlayerSums]]:
    """For a hand that reached its showdown. `table` is as it stands just after it."""
    showdown, played_ms = hand[-1].fact.event.showdown, _played_ms(table, hand)
    seated = [result for result in showdown.results if result.sitting in table.sittings]
    if tournament_of(table.id):
        sums = PlayerSums(tournament_ms=played_ms, tournament_hands=1)
        yield from ((table.sittings[result.sitting].player_id, sums) for result in seated)
        return
    ratings = reporting_for(showdown.WhichOneof("game")).ratings(table.settings, showdown)
    for result in seated:
        staked_cents, rake_cents, theoretical_loss = ratings[result.sitting]
        net_cents = result.net_cents + result.held_cents
        sums = PlayerSums(played_ms, 1, staked_cents, net_cents, rake_cents, theoretical_loss)
        yield table.sittings[result.sitting].player_id, sums


def ledger_sums(
    event: LedgerEvent, name: str, postings: Iterable[tuple[str, int]]
) -> Iterator[tuple[str, PlayerSums]]:
    """The results that no showdown has: jackpots' prizes, rejected wins and tournaments' money."""
    if name == "jackpot_won":
        for win in event.jackpot_won.held_wins:
            yield win.player_id, PlayerSums(result_cents=win.amount_cents)
    elif name == "win_rejected":
        win = event.win_rejected
        yield win.player_id, PlayerSums(result_cents=-win.amount_cents)
    elif event.tournament_id:
        for account, cents in postings:
            if account == accounts.player(event.player_id):
                yield event.player_id, PlayerSums(tournament_result_cents=cents)


def _played_ms(table: Table, hand: Sequence[TableEntry]) -> int:
    """The hand's length with the table's pause between hands, so that a run of hands adds up."""
    return table.settings.between_hands_ms + sum(
        max(later.entry.time_ms - earlier.entry.time_ms, 0)
        for earlier, later in pairwise(hand)
        if later.name not in _AFTER_A_GAP
    )
