"""The floor's games by stakes, each with its open seats and its waiting list."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from croupier.client.tables import Tables
from croupier.client.waiting_lists import WaitingLists
from croupier.stakes import list_id, posted_stakes
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TableSettings, TableView
from croupier.v1.waiting_list_pb2 import WaitingList
from croupier_console.data.clients import ServiceClients
from croupier_console.data.shared_read import SharedRead

# A larger floor is listed less often: every 5 s with 1,000 tables.
_FRESH_S_PER_TABLE = 0.005


def takes_players(view: TableView) -> bool:
    return (view.status_after_pause or view.status) == TABLE_STATUS_OPEN


def free_seats(view: TableView) -> set[int]:
    """The seats that a new player could take, which leaves out any that new settings take away."""
    if view.frozen or not takes_players(view):
        return set()
    seats = min(view.settings.seats, view.next_settings.seats or view.settings.seats)
    return set(range(1, seats + 1)) - {sitting.seat for sitting in view.sittings}


@dataclass
class Game:
    """One game at one level of stakes."""

    settings: TableSettings
    tables: list[TableSummary] = field(default_factory=list)
    waiters: list[WaitingList.Waiter] = field(default_factory=list)

    @property
    def open_tables(self) -> list[TableSummary]:
        return [table for table in self.tables if takes_players(table.view)]

    @property
    def seats_by_table(self) -> list[tuple[TableSummary, int]]:
        """Each table that has free seats, and how many."""
        return [(table, len(free)) for table in self.tables if (free := free_seats(table.view))]

    @property
    def has_list(self) -> bool:
        """Whether somebody waits, or a new player would have to."""
        return bool(self.waiters or (self.open_tables and not self.seats_by_table))


def games_of(tables: Iterable[TableSummary], lists: Iterable[WaitingList]) -> dict[str, Game]:
    """By the id of their waiting lists, in the order of game and stakes."""
    games = {line.list_id: Game(line.settings, waiters=list(line.waiters)) for line in lists}
    for table in tables:
        if not table.quarantined:
            settings = table.view.settings
            games.setdefault(list_id(settings), Game(settings)).tables.append(table)
    return dict(sorted(games.items(), key=lambda item: posted_stakes(item[1].settings)))


class CardRoom:
    """Shares one listing among all who look. It is the console's own, so it names no player."""

    def __init__(self, clients: ServiceClients, service_token: str) -> None:
        self._tables = Tables(clients.dealers.as_bearer(service_token))
        self._lists = WaitingLists(clients.wallet(service_token))
        self._listing = SharedRead(self._list, _fresh_s)

    async def games(self) -> dict[str, Game]:
        return await self._listing.get()

    async def _list(self) -> dict[str, Game]:
        return games_of(await self._tables.list_all(), await self._lists.list_all())


def _fresh_s(games: dict[str, Game]) -> float:
    return _FRESH_S_PER_TABLE * sum(len(game.tables) for game in games.values())
