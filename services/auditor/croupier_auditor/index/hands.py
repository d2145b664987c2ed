"""A finished hand as one row."""

from collections.abc import Iterable, Iterator, Sequence

from croupier.games.table.state import Table
from croupier.money import MAX_CENTS
from croupier.v1.auditor_pb2 import HandSummary
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.index.batch import HandRow

# Even a crooked dealer's figures must fit their columns.
_MOST_CENTS = 1_000_000 * MAX_CENTS


def game_of(table: Table) -> str:
    return table.settings.WhichOneof("game") or ""


def hand_row(table: Table, hand: Sequence[TableEntry]) -> HandRow:
    """The table stands just after the hand."""
    end = hand[-1].fact.event
    showdown = end.showdown
    nets = {result.sitting: result.net_cents + result.held_cents for result in showdown.results}
    nets = nets or dict.fromkeys(_staked(each.fact.event for each in hand), 0)
    known = [sitting for sitting in nets if sitting in table.sittings]
    return HandRow(
        table_id=table.id,
        hand=table.hand_number,
        game=game_of(table),
        ended_ms=end.time_ms,
        size_cents=_fit(_size_cents(showdown)),
        house_cents=showdown.house_cents,
        voided=end.HasField("hand_voided"),
        board=showdown.board,
        player_ids=[table.sittings[sitting].player_id for sitting in known],
        nets_cents=[_fit(nets[sitting]) for sitting in known],
        first_version=hand[0].entry.version,
        last_version=hand[-1].entry.version,
    )


def summary_of(row: HandRow, player_id: str, *, only_own_id: bool) -> HandSummary:
    return HandSummary(
        table_id=row.table_id,
        hand=row.hand,
        game=row.game,
        ended_ms=row.ended_ms,
        size_cents=row.size_cents,
        house_cents=row.house_cents,
        voided=row.voided,
        player_ids=[player_id] if only_own_id else row.player_ids,
        board=row.board,
        net_cents=dict(zip(row.player_ids, row.nets_cents, strict=True)).get(player_id, 0),
    )


def _staked(events: Iterable[TableEvent]) -> Iterator[int]:
    """Those who were in a hand that was voided."""
    for event in events:
        yield from (player.sitting for player in event.hand_started.holdem.players)
        if event.HasField("bets_placed"):
            yield event.sitting


def _size_cents(showdown: Showdown) -> int:
    if showdown.HasField("holdem"):
        return sum([pot.amount_cents for pot in showdown.holdem.pots])
    stakes = sum(
        each.bet_cents * each.bets_in_play
        + each.five_card_bonus_cents
        + each.three_card_bonus_cents
        for each in showdown.grand_prix.players
    )
    return stakes + sum(max(each.net_cents + each.held_cents, 0) for each in showdown.results)


def _fit(cents: int) -> int:
    return max(-_MOST_CENTS, min(cents, _MOST_CENTS))
