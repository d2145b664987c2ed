"""A run of bots: seating them, counting what they do, and cashing them out."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from itertools import chain, count, islice
from random import Random
from typing import Any, Self

from croupier.client.bots.accounts import BotAccounts
from croupier.client.bots.bot import Bot
from croupier.client.bots.context import TRY_AGAIN_S, BotContext, run_all
from croupier.client.bots.counts import Counts
from croupier.client.bots.own_tables import PREFIX, OwnTables, is_free, settings_for, table_id_of
from croupier.client.bots.own_tournaments import SERIES, freezeout, is_house_sit_and_go
from croupier.client.bots.stand_in_shoe import StandInShoe
from croupier.client.bots.tournament_bot import MOST_REBUYS, TournamentBot
from croupier.client.bots.tournament_field import TournamentField
from croupier.client.connection import Unanswered
from croupier.client.croupier import Croupier
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.player import Player
from croupier.client.stakes import Game
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.tournaments import Tournaments
from croupier.client.wallet import Wallet
from croupier.games.reasons import TableReason
from croupier.refusals import Refused
from croupier.runtime.cancellation import within
from croupier.tournament_ids import series_of
from croupier.tournaments.settings import entry_cents
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED, CARD_SOURCE_SHOE
from croupier.v1.table_pb2 import (
    TableSettings,
)

_BOTS_PER_TERMINAL = 7_000
_TABLES_AT_ONCE = 500
_SEATS_LEFT_FREE, _MOST_BOTS_JOINING = 2, 5
_LEAVING_S = 10.0
_KEEP_SIGNED_IN_S = 60.0


class BotPool:
    """Seat bots with `open_tables` or `join`, then call `play`. They leave when the block ends.

    For a tournament, call `enter` and then `play_in`.

    `wallet` and `dealers` carry an administrator's token. A floor that is no demo refuses.

    A bot is named after its table or series, as in `bot-3-holdem-1-2`, so that runs side by side
    share no account. With `short_names` the bots are just numbered, as in `bot-3`.
    """

    def __init__(
        self,
        wallet: Wallet,
        dealers: Dealers,
        *,
        think_s: float = 0.0,
        unary: bool = False,
        short_names: bool = False,
    ) -> None:
        self._accounts = BotAccounts(wallet, short_names=short_names)
        self.random = Random()
        self.bots: list[Bot] = []
        self._counts = Counts()
        self._context = BotContext(
            think_s, unary, self.random, self._counts, self._accounts.fund, self._start
        )
        self.stopped = asyncio.Event()
        self._wallet, self._dealers, self._pit = wallet, dealers, Pit(dealers)
        self._terminals: list[Terminal] = []
        self._tournaments = Tournaments(dealers)
        self._fields: dict[TournamentField, list[Player]] = {}
        self._own_tables = OwnTables(dealers)
        self._playing: dict[Bot, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._fault: BaseException | None = None
        self._exits = AsyncExitStack()

    async def __aenter__(self) -> Self:
        new_token = self._accounts.terminal_token
        self._terminal_bearer = Player(await new_token(), new_token)
        self._start(self._keep_signed_in())
        return self

    async def __aexit__(self, *exception: object) -> None:
        async with self._exits:
            # Wait a limited time, since a person may hold up a hand. The table then cashes the bots
            # out by itself.
            with suppress(TimeoutError):
                await within(self._leave(), _LEAVING_S + self._bot_count / 500)
            for task in self._tasks:
                task.cancel()
            # A stand-in shoe leaves its table as it ends.
            await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._fault:
            raise self._fault

    @property
    def hands(self) -> int:
        return self._counts.hands

    @property
    def actions(self) -> int:
        return self._counts.actions

    @property
    def refusals(self) -> Counter[str]:
        return self._counts.refusals

    @property
    def still_seated(self) -> int:
        return sum(1 for bot in self.bots if bot.seat and not bot.seat.has_left)

    @property
    def _bot_count(self) -> int:
        return len(self.bots) + sum(map(len, self._fields.values()))

    async def open_tables(self, game: Game, tables: int, *, shoe: bool = False) -> list[str]:
        """Fills tables of the bots' own, which close when they leave, and gives their ids."""
        settings = settings_for(game, self._context.think_s, shoe=shoe)
        listed = await Tables(self._dealers).list_all(include_closed=True)
        known = {table.table_id: table for table in listed}
        ids = map(partial(table_id_of, game, shoe=shoe), count(1))
        free = (table_id for table_id in ids if table_id not in known or is_free(known[table_id]))
        claimed: list[str] = []
        while len(claimed) < tables and not self.stopped.is_set():
            wanted = min(tables - len(claimed), _TABLES_AT_ONCE)
            by_table = await self._create_bots(dict.fromkeys(islice(free, wanted), settings.seats))
            await run_all(
                self._fill(c, known.get(c[0].table_id), settings, claimed) for c in by_table
            )
        await self._bring_shoes(claimed if shoe else [])
        return claimed

    async def join(self, tables: Sequence[TableSummary]) -> None:
        """Sits at tables that are there already, and leaves seats free for people."""
        bots_by_table = {
            table.table_id: min(
                max(1, table.view.settings.seats - _SEATS_LEFT_FREE), _MOST_BOTS_JOINING
            )
            for table in tables
        }
        self.bots += [
            bot for table_bots in await self._create_bots(bots_by_table) for bot in table_bots
        ]
        await self._bring_shoes(
            [each.table_id for each in tables if each.view.settings.cards == CARD_SOURCE_SHOE]
        )

    async def house_tables(self, game: Game | None = None) -> list[TableSummary]:
        """Leaves out keyed tables, where a person would have to deal every bot's cards."""
        return [
            table
            for table in await Tables(self._dealers).list_all()
            if not (table.quarantined or table.table_id.startswith(PREFIX))
            and table.view.settings.cards != CARD_SOURCE_KEYED
            and game in (None, Game.of(table.view.settings))
        ]

    async def open_tournament(self, players: int) -> str:
        """Announces a freezeout, which starts when that many have entered, and gives its id."""
        return await self._tournaments.create(SERIES, freezeout(players, self._context.think_s))

    async def enter(self, tournament_id: str, bots: int | None = None) -> TournamentField:
        """Registers bots, by default for all but one place. `play_in` then plays it out.

        A series keeps its bots' accounts, so a later run takes up the entries of an earlier one.
        """
        view = (await self._tournaments.get(tournament_id)).tournament.view
        settings, series = view.settings, series_of(tournament_id)
        keys = self._accounts.keys(series, bots or settings.max_entries - 1)
        extras_cents = MOST_REBUYS * settings.rebuy_cents + settings.add_on_cents
        players = await self._accounts.players(keys, entry_cents(settings) + extras_cents)
        terminal = await self._terminal_with_room(len(keys))
        entrants = [TournamentBot(self._context, terminal, view, each) for each in players.values()]
        field = TournamentField(self._context, self._tournaments, view, entrants)
        self._fields = {each: held for each, held in self._fields.items() if not each.view.ended}
        self._fields[field] = list(players.values())
        await field.register()
        return field

    def play_in(self, field: TournamentField) -> asyncio.Task[None]:
        """Gives the task, which ends with the tournament."""
        return self._start(field.play())

    def join_sit_and_gos(self) -> None:
        """Keeps bots in each of the floor's sit-and-gos from now on, with a place left free."""
        self._start(self._keep_joining())

    def play(self) -> None:
        self._set_playing(self.bots)

    async def play_hands(self, game: Game, hands: int) -> str:
        """Plays that many hands at a table of the bots' own, leaves it, and gives its id."""
        [table_id] = await self.open_tables(game, 1)
        table = self._counts.tables[table_id]
        table_bots = [bot for bot in self.bots if bot.table_id == table_id]
        seats = [bot.seat for bot in table_bots if bot.seat]
        self._set_playing(table_bots)

        def is_last_hand_dealt() -> bool:
            is_dealt = table.is_playing and any(seat.cards for seat in seats)
            return table.showdowns_seen + is_dealt >= hands

        await table.until(is_last_hand_dealt)
        for bot in table_bots:
            bot.stop()
        await asyncio.gather(*(self._playing[bot] for bot in table_bots))
        return table_id

    def stop(self) -> None:
        self.stopped.set()
        for bot in self.bots:
            bot.stop()

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    async def _bring_shoes(self, table_ids: list[str]) -> None:
        for table_id in table_ids:
            dealers = self._dealers.as_bearer(await self._wallet.stand_in_token(table_id))
            table = await (await self._terminal_with_room(0)).watch(table_id)
            calls = Croupier(dealers, table_id), Croupier(self._dealers, table_id)
            self._start(StandInShoe(table, *calls, self.random).deal())

    def _set_playing(self, bots: list[Bot]) -> None:
        for bot in bots:
            if bot not in self._playing:
                self._playing[bot] = self._start(bot.play())

    async def _create_bots(self, wanted: Mapping[str, int]) -> list[list[Bot]]:
        """Funds that many bots for each table. A table keeps its bots' accounts from run to run."""
        keys = {table_id: self._accounts.keys(table_id, bots) for table_id, bots in wanted.items()}
        every_key = list(dict.fromkeys(key for table in keys.values() for key in table))
        players = await self._accounts.players(every_key)
        terminal = await self._terminal_with_room(len(every_key))
        return [
            [Bot(self._context, terminal, table_id, key, players[key]) for key in table_keys]
            for table_id, table_keys in keys.items()
        ]

    async def _keep_joining(self) -> None:
        joined: set[str] = set()
        while not self.stopped.is_set():
            with suppress(Refused, Unanswered):
                views = [each.view for each in await self._tournaments.list_all()]
                listed = {view.tournament_id for view in views if is_house_sit_and_go(view)}
                joined &= listed
                for tournament_id in sorted(listed - joined):
                    self.play_in(await self.enter(tournament_id))
                    joined.add(tournament_id)
            await asyncio.sleep(TRY_AGAIN_S)

    async def _terminal_with_room(self, bots: int) -> Terminal:
        if self._bot_count + bots >= len(self._terminals) * _BOTS_PER_TERMINAL:
            dealers = self._dealers.as_bearer(self._terminal_bearer)
            terminal = Terminal(dealers, snapshots=False)
            self._terminals.append(await self._exits.enter_async_context(terminal))
        return self._terminals[-1]

    async def _fill(
        self,
        table_bots: list[Bot],
        known: TableSummary | None,
        settings: TableSettings,
        claimed: list[str],
    ) -> None:
        table_id = table_bots[0].table_id
        if not await self._own_tables.claim(table_bots[0], known, settings):
            return
        claimed.append(table_id)
        self.bots += table_bots
        if known and known.view.settings != settings:
            await self._pit.change_settings(table_id, settings, "For a run of bots")
        await run_all(map(_sit_with_chips, table_bots))

    async def _leave(self) -> None:
        self.stop()
        self.play()
        # Drain the tables before they are empty, or another run might take them as they close.
        await self._own_tables.drain_all()
        leaving = [field.leave() for field in self._fields]
        await asyncio.gather(*self._playing.values(), *leaving, return_exceptions=True)

    async def _keep_signed_in(self) -> None:
        while True:
            await asyncio.sleep(_KEEP_SIGNED_IN_S)
            seated = [bot.player for bot in self.bots]
            for player in chain([self._terminal_bearer], seated, *self._fields.values()):
                player.note_activity()

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        fault = None if task.cancelled() else task.exception()
        if fault and not isinstance(fault, Refused | Unanswered):
            self._fault = self._fault or fault
            self.stopped.set()


async def _sit_with_chips(bot: Bot) -> None:
    try:
        await bot.buy_chips(await bot.sit())
    except Refused as refused:
        # A person was quicker. The bot takes their seat when they go.
        if refused.reason != TableReason.TABLE_FULL:
            raise
