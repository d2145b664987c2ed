"""Waiting lists by game and stakes. The dealers hear of them, and call players to free seats."""

from functools import lru_cache

from croupier.refusals import CallReason, Refused
from croupier.stakes import list_id
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.table_pb2 import TableSettings
from croupier.v1.waiting_list_pb2 import ListJoined, ListLeft, WaitingList
from croupier_wallet.books import bans
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import LedgerState, Stakes
from croupier_wallet.books.state import Books

MAX_LIST_LENGTH = 500


def join(player_id: str, table_id: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    floor = books.floor
    if floor.restore is not None:
        raise Refused(CallReason.FLOOR_SHUT)
    books.open_player(player_id)
    bans.check_not_banned(floor, player_id, now_ms)
    if player_id in floor.bars:
        raise Refused(WalletReason.BARRED_FROM_LISTS)
    if (wanted := _list_at(books, table_id)) is None:
        raise Refused(WalletReason.NO_SUCH_LIST)
    line = [place for place in floor.waiting.values() if place.list_id == wanted]
    if any(place.player_id == player_id for place in line):
        raise Refused(WalletReason.ALREADY_WAITING)
    if len(line) >= MAX_LIST_LENGTH:
        raise Refused(WalletReason.LIST_FULL, f"it has {MAX_LIST_LENGTH} players")
    return [_joined(floor, player_id, wanted)]


def leave(ticket: int, player_id: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    """Gives a place up. With no `player_id`, as for staff, it may be anyone's."""
    place = books.floor.waiting.get(ticket)
    if place is None or player_id not in ("", place.player_id):
        raise Refused(WalletReason.NOT_WAITING)
    return [_left(ticket)]


def end_call(floor: LedgerState, ticket: int, player_id: str) -> list[LedgerEvent]:
    """Takes a called player off the list, once they have bought chips or lost the seat."""
    place = floor.waiting.get(ticket)
    return [_left(ticket)] if place and place.player_id == player_id else []


def move(books: Books, left: TableEvent, player_id: str) -> list[LedgerEvent]:
    """Puts a player whom the pit is moving in line for their new table, if it has their stakes."""
    floor, wanted = books.floor, shared_list(books, left)
    if wanted is None or player_id in floor.bars or bans.is_announced(floor, player_id):
        return []
    event = _joined(floor, player_id, wanted)
    event.list_joined.table_id = left.player_left.moving_to
    event.list_joined.stack_cents = left.player_left.cash_out_cents
    return [event]


def shared_list(books: Books, left: TableEvent) -> str | None:
    """The list of both tables of a move. None if their stakes differ, or one is unknown."""
    to_table_id = destination(left)
    own = _list_at(books, left.table_id)
    return own if to_table_id and _list_at(books, to_table_id) == own else None


def destination(left: TableEvent) -> str:
    """The table that a player is moving to. An id that Postgres would not look up is none."""
    table_id = left.player_left.moving_to
    return table_id if table_id.isprintable() else ""


def note_stakes(floor: LedgerState, old_settings: bytes, new_settings: bytes) -> None:
    """Counts a table towards the list of its new settings, and no longer that of its old."""
    if new := _list_of(new_settings):
        stakes = floor.stakes.setdefault(new, Stakes())
        stakes.settings = new_settings
        stakes.tables += 1
    if old := _list_of(old_settings):
        floor.stakes[old].tables -= 1
        if not floor.stakes[old].tables:
            del floor.stakes[old]


def leave_all(floor: LedgerState, player_id: str) -> list[LedgerEvent]:
    """Takes a player who has signed out, or may not play, off every list."""
    return [
        _left(ticket) for ticket, place in floor.waiting.items() if place.player_id == player_id
    ]


def view(floor: LedgerState) -> list[WaitingList]:
    """The lists, with player ids and no nicknames."""
    lists: dict[str, WaitingList] = {}
    for ticket, place in sorted(floor.waiting.items(), key=lambda item: not item[1].table_id):
        line = lists.setdefault(place.list_id, WaitingList(list_id=place.list_id))
        line.waiters.add(ticket=ticket, player_id=place.player_id, table_id=place.table_id)
    for name, shown in lists.items():
        if stakes := floor.stakes.get(name):
            shown.settings.ParseFromString(stakes.settings)
            shown.fills_a_table = sum(not w.table_id for w in shown.waiters) >= shown.settings.seats
    # A list whose tables have all changed their stakes can call nobody.
    return [line for _, line in sorted(lists.items()) if line.HasField("settings")]


def _list_at(books: Books, table_id: str) -> str | None:
    table = books.table(table_id)
    return _list_of(table.settings) if table else None


@lru_cache(maxsize=1_000)
def _list_of(encoded: bytes) -> str | None:
    settings = TableSettings.FromString(encoded)
    return list_id(settings) if settings.WhichOneof("game") else None


def _joined(floor: LedgerState, player_id: str, wanted: str) -> LedgerEvent:
    place = ListJoined(ticket=floor.last_ticket + 1, list_id=wanted, player_id=player_id)
    return LedgerEvent(list_joined=place)


def _left(ticket: int) -> LedgerEvent:
    return LedgerEvent(list_left=ListLeft(ticket=ticket))
