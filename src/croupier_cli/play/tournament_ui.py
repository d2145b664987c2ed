"""A person in a tournament: waiting, playing at one table after another, and buying in again."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from rich.console import RenderableType
from rich.text import Text

from croupier.client.connection import Unanswered
from croupier.client.seat import Seat
from croupier.client.tables import Tables
from croupier.client.tournament_entry import TournamentEntry
from croupier.refusals import Refused
from croupier.v1.tournament_service_pb2 import TournamentSummary
from croupier_cli.games.registry import PRESENTERS
from croupier_cli.play.deals import deal_text, propose_deal
from croupier_cli.play.moves import move_in
from croupier_cli.play.screen import Screen
from croupier_cli.play.seat_ui import Commands, SeatUi, command_in, help_listing, take_lines
from croupier_cli.play.tournament_news import news, on_offer, outcome_text
from croupier_cli.render.tournament import (
    add_on_text,
    clock_text,
    ordinal,
    players_text,
    rebuy_text,
    time_text,
    tournament_text,
)
from croupier_ops.errors import UsageError

_STANDINGS = 10
_HELP = [
    ["standings", "the leaders, the prizes and the terms"],
    ["rebuy, add on, re-enter", "buy chips, where the event sells them"],
    ["deal icm, deal chips", "propose a deal; or amounts, largest stack first"],
    ["agree, no", "answer a deal; `no` also declines a rebuy"],
    ["unregister", "before the start, go with a full refund"],
    ["leave", "go; after the start you stay in and pay your blinds"],
]


class TournamentUi:
    def __init__(
        self,
        screen: Screen,
        entry: TournamentEntry,
        summary: TournamentSummary,
        tables: Tables,
        show_balance: Callable[[], Awaitable[None]],
    ) -> None:
        self._screen, self._entry, self._summary, self._tables = screen, entry, summary, tables
        self._id, self._calls, self._show_balance = entry.tournament_id, entry.calls, show_balance
        self._updated_at = time.monotonic()
        self._changed = asyncio.Event()
        self._seat_ui: SeatUi | None = None
        # The figures that the person was last shown. An answer is to those and no others.
        self._offer = 0
        self._commands: Commands = {
            r"help|h|\?": self._help,
            "standings|lobby|prizes|clock": self._show_standings,
            "re-?buy|buy": self._rebuy,
            "add[ -]?on": self._add_on,
            "re-?ent(?:er|ry)|register": lambda _: entry.register(),
            "unregister": lambda _: self._calls.unregister(self._id),
            "deal": self._propose,
            "agree|accept|yes": self._agree,
            "no|refuse|decline": self._refuse,
            "balance": lambda _: show_balance(),
        }

    async def read_lines(self) -> None:
        """Runs each typed line, until the person says that they are leaving or the input ends."""
        self._screen.picture = self._picture
        await take_lines(self._screen, self._run_line)

    async def follow_tournament(self) -> None:
        """Tells the person the news, until it is cancelled."""
        before = TournamentSummary()
        before.own.standing.CopyFrom(self._summary.own.standing)
        async with aclosing(self._entry.watch()) as summaries:
            async for summary in summaries:
                self._summary, self._updated_at = summary, time.monotonic()
                for line in news(before, summary):
                    self._screen.say(line, "bold")
                deal, earlier = summary.view.deal, before.view.deal
                if deal.method and (deal.method, deal.offer) != (earlier.method, earlier.offer):
                    await self._show_deal()
                before = summary
                self._changed.set()
                self._screen.redraw()
        # The last hand may still be on its way from the table.
        await asyncio.Event().wait()

    async def follow_seats(self) -> None:
        """Returns when the person has their place, or is no longer registered."""
        while True:
            async for seat in self._entry.seats():
                await self._play_at(seat)
            await self._until(lambda: self._is_over() or self._has_re_entered())
            if self._is_over():
                return

    async def leave(self) -> None:
        """A sit-and-go could start at any moment, so whoever leaves before that is unregistered."""
        summary, seat = (await self._calls.get(self._id)).tournament, self._entry.seat
        # A refusal means that the tournament has moved on meanwhile, which the outcome shows.
        with suppress(Refused):
            if summary.own.may_unregister and not summary.view.settings.starts_ms:
                await self._calls.unregister(self._id)
            elif seat and not (seat.has_left or seat.sitting_out):
                await seat.sit_out()
        self._screen.say(outcome_text((await self._calls.get(self._id)).tournament), "bold")

    async def _play_at(self, seat: Seat) -> None:
        is_first = self._seat_ui is None
        self._screen.say(f"You have seat {seat.number} at {seat.table.id}.", "bold")
        ui = SeatUi(self._screen, seat, self._tables, self._show_balance, None)
        if is_first and seat.sitting_out:
            try:
                await seat.sit_in()
            except Refused as refused:
                self._screen.say(str(refused), "yellow")
        self._seat_ui = ui
        seat.table.listeners.append(lambda _: self._changed.set())
        self._changed.set()
        naming = asyncio.create_task(ui.follow_nicknames())
        try:
            await seat.until(lambda: seat.has_left)
        finally:
            naming.cancel()

    def _is_over(self) -> bool:
        standing = self._summary.own.standing
        return self._summary.view.ended or bool(standing.place) or not standing.entry

    def _has_re_entered(self) -> bool:
        """Also if that was done elsewhere, as by `croupier tournament register`."""
        standing = self._summary.own.standing
        if standing.rank and standing.entry != self._entry.number:
            self._entry.number, self._entry.seat = standing.entry, None
        return bool(standing.rank) and self._entry.seat is None

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def _seated_ui(self) -> SeatUi | None:
        return self._seat_ui if self._seat_ui and not self._seat_ui.seat.has_left else None

    async def _run_line(self, line: str) -> None:
        if found := command_in(line, self._commands):
            self._screen.say(f"> {line}", "dim")
            return await found()
        if move_in(line) and not self._screen.is_live:
            # Piped lines are all there at once, so each move waits for its turn at any table.
            await self._until(
                lambda: (ui := self._seated_ui()) and (ui.seat.turn or ui.seat.sitting_out)
            )
        if not (ui := self._seated_ui()):
            raise UsageError("You have no seat now. Type `help` for what you can do")
        return await ui.run_line(line)

    async def _help(self, _: str) -> None:
        self._screen.say(help_listing(PRESENTERS["holdem"].help, _HELP))

    async def _show_standings(self, _: str) -> None:
        self._screen.say(tournament_text(await self._calls.get(self._id, standings=_STANDINGS)))

    async def _rebuy(self, _: str) -> None:
        await self._calls.rebuy(self._id)
        self._screen.say(f"You have bought {rebuy_text(self._summary.view.settings)}.", "bold")

    async def _add_on(self, _: str) -> None:
        await self._calls.add_on(self._id)
        self._screen.say(f"You have bought {add_on_text(self._summary.view.settings)}.", "bold")

    async def _show_deal(self) -> None:
        with suppress(Refused, Unanswered):
            text, self._offer = await deal_text(self._calls, self._id)
            self._screen.say(text + "\nType `agree` or `no`." * bool(self._offer))

    async def _propose(self, typed: str) -> None:
        if not typed and self._summary.view.HasField("deal"):
            return await self._show_deal()
        return await propose_deal(self._calls, self._id, typed)

    async def _agree(self, _: str) -> None:
        if not self._summary.view.deal.offer:
            raise UsageError("No figures are on offer")
        await self._calls.answer_deal(self._id, self._offer, agreed=True)
        self._screen.say("You have agreed.")

    async def _refuse(self, _: str) -> None:
        if offer := self._summary.view.deal.offer:
            return await self._calls.answer_deal(self._id, offer, agreed=False)
        if not self._summary.own.rebuy_left_ms:
            raise UsageError("There is nothing to say no to")
        return await self._calls.decline_rebuy(self._id)

    def _picture(self) -> list[RenderableType]:
        view, own = self._summary.view, self._summary.own
        since_ms = round(1000 * (time.monotonic() - self._updated_at))
        parts = [clock_text(view, since_ms).capitalize(), players_text(view)]
        if view.level and own.standing.rank:
            parts += f"you are {ordinal(own.standing.rank)}", f"{view.paid_places:,} paid"
        prompt = on_offer(self._summary)
        if own.rebuy_left_ms:
            prompt += f" {time_text(own.rebuy_left_ms - since_ms)}"
        elif view.deal.offer:
            waits = own.standing.entry in view.deal.agreed
            prompt = f"{'Waiting for the others' if waits else 'Type `agree` or `no`'}."
            prompt += f" {time_text(view.deal.time_left_ms - since_ms)}"
        picture: list[RenderableType] = [Text(" · ".join(parts), "bold")]
        if ui := self._seated_ui():
            picture += ui.picture()
        elif not prompt:
            is_out = view.level and not own.standing.rank
            waiting = "your place, which is known when entries close" if is_out else "your seat"
            picture.append(Text(f"Waiting for {waiting}. Type `help` for what you can do.", "dim"))
        return [*picture, Text(prompt, "bold green")] if prompt else picture
