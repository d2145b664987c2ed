"""What each event of a tournament has its tables do, in the same commit."""

from collections.abc import Iterable, Iterator

from croupier.tournament_ids import table_id
from croupier.tournaments.evolve import chips_sold
from croupier.tournaments.settings import table_settings
from croupier.tournaments.state import Entrant, Tournament
from croupier.v1.table_order_pb2 import TableOrder
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier.v1.tournament_pb2 import TournamentEvent


def orders_for(tournament: Tournament, event: TournamentEvent) -> list[TableOrder]:
    """Call it before the event is applied."""
    return list(_orders(tournament, event))


def _orders(tournament: Tournament, event: TournamentEvent) -> Iterator[TableOrder]:
    own_id, tables = tournament.id, tournament.tables
    match event.WhichOneof("fact"):
        case "hands_begun":
            for hand in event.hands_begun.hands:
                table = table_id(own_id, hand.table)
                if tables[hand.table].level != tournament.level:
                    settings = table_settings(own_id, tournament.settings, tournament.level)
                    yield TableOrder(table_id=table, change_settings=settings)
                yield TableOrder(table_id=table, deal=True)
        case "seats_drawn":
            yield from _seat(tournament, event.seats_drawn.seats)
            yield from _close(tournament, event.seats_drawn.closed_tables)
        case "player_moved":
            yield from _seat(tournament, [event.player_moved.to])
        case "eliminated":
            for knockout in event.eliminated.knockouts:
                yield from _unseat(tournament, tournament.entrants[knockout.entry])
        case "purchase_answered" if event.purchase_answered.granted:
            entrant, answer = tournament.entrants.get(event.entry), event.purchase_answered
            if entrant and entrant.table and not answer.too_late:
                chips = chips_sold(tournament, tournament.purchases[answer.request].kind)
                table = table_id(own_id, entrant.table)
                yield TableOrder(table_id=table, entry=entrant.number, add_chips=chips)
        case "pause_changed" if event.pause_changed.paused == (tournament.paused_ms is None):
            status = TABLE_STATUS_PAUSED if event.pause_changed.paused else TABLE_STATUS_OPEN
            for number in tables:
                yield TableOrder(table_id=table_id(own_id, number), set_status=status)
        case "cancelled":
            for number in tables:
                if number not in tournament.idle:
                    yield TableOrder(table_id=table_id(own_id, number), void_hand=True)
        case "ended":
            for entrant in tournament.entrants.values():
                yield from _unseat(tournament, entrant)
            yield from _close(tournament, tables)


def _seat(tournament: Tournament, seats: Iterable[TournamentEvent.Seat]) -> Iterator[TableOrder]:
    known = set(tournament.tables)
    for to in seats:
        entrant, table = tournament.entrants[to.entry], table_id(tournament.id, to.table)
        if to.table not in known:
            known.add(to.table)
            settings = table_settings(tournament.id, tournament.settings, tournament.level)
            yield TableOrder(table_id=table, open=settings)
        yield from _unseat(tournament, entrant, moving_to=table)
        seat = TableOrder.Seat(seat=to.seat, player_id=entrant.player_id)
        yield TableOrder(table_id=table, entry=to.entry, seat=seat)
        if entrant.chips:
            yield TableOrder(table_id=table, entry=to.entry, add_chips=entrant.chips)


def _unseat(tournament: Tournament, entrant: Entrant, moving_to: str = "") -> Iterator[TableOrder]:
    if entrant.table:
        table = table_id(tournament.id, entrant.table)
        yield TableOrder(table_id=table, entry=entrant.number, unseat=moving_to)


def _close(tournament: Tournament, numbers: Iterable[int]) -> Iterator[TableOrder]:
    for number in numbers:
        yield TableOrder(table_id=table_id(tournament.id, number), set_status=TABLE_STATUS_CLOSED)
