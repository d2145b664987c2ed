"""The steps of `croupier play`: sign in, choose a table, buy in, play, and cash out.

In a tournament they are: register, wait, play, and be given a place.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from croupier.client.bots.pool import BotPool
from croupier.client.connection import Connection
from croupier.client.seat import Seat
from croupier.client.stakes import usual_buy_in_cents
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.tournament_entry import TournamentEntry
from croupier.client.tournaments import Tournaments
from croupier.client.wallet import Wallet
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.runtime.security.revocations import Cause
from croupier.tournament_ids import is_tournament_id
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.access_pb2 import ROLE_TERMINAL
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from croupier.v1.tournament_service_pb2 import TournamentSummary
from croupier.v1.wallet_pb2 import Balance
from croupier_cli.connect.dealers import bot_pool_at, dealers_at
from croupier_cli.connect.sign_in import sign_out
from croupier_cli.connect.target import Target
from croupier_cli.interruption import on_stop_signals
from croupier_cli.options import GameChoice
from croupier_cli.play import lobby
from croupier_cli.play.screen import Screen
from croupier_cli.play.seat_ui import SeatUi
from croupier_cli.play.tournament_ui import TournamentUi
from croupier_ops.errors import UsageError

_BOTS_THINK_S = 1.0
_ENDINGS: dict[str, str] = {
    Cause.SIGNED_IN_ELSEWHERE: (
        "You are signed out, because your card was used to sign in at another terminal."
        " Your seat goes on there. If that was not you, tell the cage"
    ),
    Cause.SECRET_RESET: (
        "You are signed out, because staff have reset your PIN."
        " If you did not ask for that, tell a supervisor"
    ),
}


@dataclass(frozen=True)
class PlayOptions:
    table_id: str
    game: GameChoice | None
    buy_in_cents: int | None
    name: str
    card: str
    receipts: Path | None


class PlayFlow:
    def __init__(self, target: Target, options: PlayOptions) -> None:
        self._target, self._options = target, options
        self._screen = Screen()
        self._interrupted = asyncio.Event()
        self._exits = AsyncExitStack()
        self._signed_in: lobby.SignedIn | None = None
        self._bots: BotPool | None = None
        self._choice: TableSummary | TournamentSummary | None = None

    async def run(self) -> None:
        on_stop_signals(self._interrupted.set)
        try:
            await self._run()
        except Refused as refused:
            if ending := _ENDINGS.get(refused.metadata.get("cause", "")):
                raise UsageError(ending) from None
            raise

    async def _run(self) -> None:
        async with self._exits as exits:
            self._wallet = await exits.enter_async_context(
                self._target.connect("wallet", ROLE_TERMINAL)
            )
            self._dealers = await exits.enter_async_context(dealers_at(self._target, ROLE_TERMINAL))
            await exits.enter_async_context(self._screen.opened())
            await self._unless_interrupted(self._sign_in_and_choose())
            if isinstance(choice := self._choice, TableSummary):
                async with Terminal(self._dealers) as terminal:
                    await self._sit_and_play(terminal, choice)
            elif choice:
                async with Terminal(self._dealers) as terminal:
                    await self._enter_and_play(terminal, choice)

    async def _sign_in_and_choose(self) -> None:
        options, screen = self._options, self._screen
        self._signed_in = signed_in = await lobby.sign_in(
            screen, self._wallet, options.name, options.card
        )
        if not signed_in.is_demo:
            self._exits.push_async_callback(sign_out, self._wallet, signed_in.player)
        self._dealers = self._dealers.as_bearer(signed_in.player)
        await self._show_balance()
        tables = await Tables(self._dealers).list_all()
        events = await self._tournaments(options.table_id.lower())
        choice = await lobby.choose_game(screen, tables, events, options.table_id, options.game)
        if isinstance(choice, TournamentSummary) and not choice.own.standing.rank:
            if options.buy_in_cents:
                raise UsageError("--buy-in is for a cash table. A tournament's price is fixed")
            if choice.own.may_register and not await lobby.agrees_to_enter(screen, choice.view):
                return
        self._choice = choice

    async def _tournaments(self, named: str) -> list[TournamentSummary]:
        """The open ones, and the one that is named even if it has ended, for its result."""
        tournaments = Tournaments(self._dealers)
        listed = await tournaments.list_all()
        if is_tournament_id(named):
            try:
                return [(await tournaments.get(named)).tournament, *listed]
            except Refused as refused:
                if refused.reason != TournamentReason.NO_SUCH_TOURNAMENT:
                    raise
        return listed

    async def _enter_and_play(self, terminal: Terminal, chosen: TournamentSummary) -> None:
        entry = TournamentEntry(terminal, chosen.view.tournament_id)
        if chosen.own.may_register or not chosen.own.standing.entry:
            await entry.register()
            self._screen.say(f"You are registered for {entry.tournament_id}.")
        summary = (await entry.calls.get(entry.tournament_id)).tournament
        ui = TournamentUi(self._screen, entry, summary, Tables(self._dealers), self._show_balance)

        async def play() -> None:
            await self._bring_opponents(summary)
            await ui.read_lines()

        try:
            await self._unless_interrupted(play(), ui.follow_tournament(), ui.follow_seats())
        finally:
            self._screen.picture = list
            self._screen.redraw()
            await self._unless_interrupted(ui.leave())
        await self._show_balance()

    async def _bring_opponents(self, summary: TournamentSummary) -> None:
        """Fills a demo's sit-and-go, or has its bots come back, unless others are playing."""
        view, standing = summary.view, summary.own.standing
        if not (self._may_bring_bots and standing.rank) or view.settings.starts_ms:
            return
        if standing.table_id:
            sittings = (await Tables(self._dealers).get(standing.table_id)).view.sittings
            if not all(each.sitting_out for each in sittings if each.entry != standing.entry):
                return
        bots = await self._start_bots()
        bots.play_in(await bots.enter(view.tournament_id))

    async def _sit_and_play(self, terminal: Terminal, table: TableSummary) -> None:
        seat = await terminal.sit(table.table_id, wait=True, post_blind=True)
        tables = Tables(self._dealers)
        ui = SeatUi(self._screen, seat, tables, self._show_balance, self._options.receipts)
        try:
            await self._unless_interrupted(self._play(ui, seat, table), self._wait_until_left(seat))
        finally:
            if not seat.failure:
                await self._unless_interrupted(self._leave(ui, seat))
            self._screen.picture = list
            self._screen.redraw()
        if seat.cash_out_cents is not None:
            self._screen.say(f"You cashed out {format_money(seat.cash_out_cents)}.", "bold")
        elif not seat.has_left:
            self._screen.say("The table will cash you out as soon as it can.")
        await self._show_balance()

    async def _play(self, ui: SeatUi, seat: Seat, at: TableSummary) -> None:
        if not seat.number:
            self._screen.say("The table is full. You are on its waiting list; Ctrl-C gives up.")
            await seat.until(lambda: seat.number)
        self._screen.say(f"You have seat {seat.number} at {seat.table.settings.name}.")
        if not seat.stack_cents:
            await seat.buy_chips(self._options.buy_in_cents or await self._choose_buy_in(seat))
        others = [s for s in seat.table.view.sittings if s.sitting != seat.sitting]
        # At a keyed table, a person would have to deal every bot's cards.
        is_keyed = seat.table.settings.cards == CARD_SOURCE_KEYED
        if self._may_bring_bots and not is_keyed and all(s.sitting_out for s in others):
            bots = await self._start_bots()
            await bots.join([at])
            bots.play()
        await ui.play()

    async def _choose_buy_in(self, seat: Seat) -> int:
        settings = seat.table.settings
        available_cents = (await self._balance()).available_cents
        least_cents, most_cents = seat.buy_in_range_cents
        if available_cents < least_cents:
            raise UsageError(
                f"The least buy-in is {format_money(least_cents)},"
                f" and you have {format_money(available_cents)}"
            )
        most_cents = min(most_cents, available_cents - available_cents % settings.chip_cents)
        return await lobby.choose_buy_in(
            self._screen,
            (least_cents, most_cents),
            usual_buy_in_cents(settings),
            settings.chip_cents,
        )

    @property
    def _may_bring_bots(self) -> bool:
        return not (self._target.is_remote or self._target.token) and self._target.floor.is_demo

    async def _start_bots(self) -> BotPool:
        think_s = _BOTS_THINK_S if self._screen.is_live else 0
        self._bots = await self._exits.enter_async_context(
            bot_pool_at(self._target, think_s=think_s)
        )
        return self._bots

    async def _wait_until_left(self, seat: Seat) -> None:
        await seat.until(lambda: seat.has_left)

    async def _leave(self, ui: SeatUi, seat: Seat) -> None:
        await ui.leave()
        if self._bots:
            self._bots.stop()
        await seat.until(lambda: seat.has_left or seat.table.status == TABLE_STATUS_PAUSED)

    async def _unless_interrupted(self, *jobs: Coroutine[Any, Any, None]) -> None:
        """Runs the jobs until one ends, the input ends or a signal comes. Cancels the rest."""
        tasks = [asyncio.create_task(job) for job in (*jobs, self._interrupted.wait())]
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        self._interrupted.clear()
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        with suppress(EOFError):
            await asyncio.gather(*done)

    def _as_player(self) -> Connection:
        return self._wallet.as_bearer(self._signed_in.player.token if self._signed_in else "")

    async def _balance(self) -> Balance:
        return await Wallet(self._as_player()).balance()

    async def _show_balance(self) -> None:
        balance = await self._balance()
        parts = {"at the tables": balance.at_tables_cents, "held": balance.held_cents}
        tied_up = [f"{format_money(cents)} {where}" for where, cents in parts.items() if cents]
        of_which = f" ({', '.join(tied_up)})" if tied_up else ""
        self._screen.say(f"Your balance is {format_money(balance.total_cents)}{of_which}.", "bold")
