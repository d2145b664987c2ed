"""A finished hand as one row."""

from collections.abc import Sequence

from croupier.games.game import Game
from croupier.games.table.state import Table
from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.tournament_ids import tournament_of
from croupier.v1.auditor_pb2 import HandSummary
from croupier.v1.events_pb2 import Showdown
from croupier.v1.physical_pb2 import CardSource
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.games.registry import game_name
from croupier_auditor.index.batch import HandRow
from croupier_auditor.index.columns import fit_cents
from croupier_auditor.index.places import place_of


def hand_row(table: Table, hand: Sequence[TableEntry]) -> HandRow:
    """A hand's row in the index. `table` is as it stands just after the hand."""
    end = hand[-1].fact.event
    showdown = end.showdown
    nets = {result.sitting: result.net_cents + result.held_cents for result in showdown.results}
    nets = nets or dict.fromkeys(table.game.stakers(each.fact.event for each in hand), 0)
    known = [sitting for sitting in nets if sitting in table.sittings]
    return HandRow(
        table_id=table.id,
        hand=table.hand_number,
        game=game_name(table),
        ended_ms=end.time_ms,
        size_cents=fit_cents(_size_cents(table.game, showdown)),
        house_cents=showdown.house_cents,
        voided=end.HasField("hand_voided"),
        board=showdown.board,
        player_ids=[table.sittings[sitting].player_id for sitting in known],
        nets_cents=[fit_cents(nets[sitting]) for sitting in known],
        first_version=hand[0].entry.version,
        last_version=hand[-1].entry.version,
        place=place_of(hand[-1].entry),
        card_source=hand[0].fact.event.hand_started.settings.cards,
    )


def summary_of(row: HandRow, player_id: str, *, only_own_id: bool) -> HandSummary:
    summary = HandSummary(
        table_id=row.table_id,
        hand=row.hand,
        game=row.game,
        ended_ms=row.ended_ms,
        house_cents=row.house_cents,
        voided=row.voided,
        player_ids=[player_id] if only_own_id else row.player_ids,
        board=row.board,
        card_source=CardSource.ValueType(row.card_source),
        tournament_id=tournament_of(row.table_id),
    )
    size, net = (
        row.size_cents,
        dict(zip(row.player_ids, row.nets_cents, strict=True)).get(player_id, 0),
    )
    if summary.tournament_id:
        summary.size_chips, summary.net_chips = size // CENTS_A_CHIP, net // CENTS_A_CHIP
    else:
        summary.size_cents, summary.net_cents = size, net
    return summary


def _size_cents(game: Game, showdown: Showdown) -> int:
    """All the money that a hand put in play: the stakes, and any wins that the house paid."""
    cents = game.staked_cents(showdown)
    if game.is_banked:
        cents += sum(max(each.net_cents + each.held_cents, 0) for each in showdown.results)
    return cents
