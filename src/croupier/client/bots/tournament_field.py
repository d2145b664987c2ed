"""The bots in one tournament. They share one watch of it, where a person has their own."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from croupier.client.bots.context import TRY_AGAIN_S, BotContext, run_all
from croupier.client.bots.tournament_bot import TournamentBot
from croupier.client.connection import Unanswered
from croupier.client.tournaments import Tournaments
from croupier.refusals import Refused
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.tournament_service_pb2 import TOURNAMENT_STATUS_BREAK, TournamentView

_CALLS_AT_ONCE = 200
# People may have filled the event, or it may have begun before these bots did.
_NO_PLACE = (
    TournamentReason.TOURNAMENT_FULL,
    TournamentReason.ENTRIES_CLOSED,
    TournamentReason.NO_RE_ENTRY,
    TournamentReason.DISQUALIFIED,
)


class TournamentField:
    def __init__(
        self,
        context: BotContext,
        tournaments: Tournaments,
        view: TournamentView,
        bots: list[TournamentBot],
    ) -> None:
        self.view, self.bots = view, bots
        # By the monotonic clock: the last registration's sending, and the last bot's seating.
        self.registered_at = self.seated_at = 0.0
        self._context, self._tournaments = context, tournaments
        self._playing: list[asyncio.Task[None]] = []
        self._offer, self._has_added_on = 0, False

    async def register(self) -> None:
        """Afterwards `bots` has only those that are in."""

        async def register(bot: TournamentBot) -> None:
            self.registered_at = time.monotonic()
            try:
                await bot.register()
            except Refused as refused:
                if refused.reason not in _NO_PLACE:
                    raise

        await self._for_each(register)
        self.bots = [bot for bot in self.bots if bot.entry.number]

    async def play(self) -> None:
        """Plays until the tournament has ended."""
        while not self.view.ended:
            try:
                async for summary in self._tournaments.watch(self.view.tournament_id):
                    self.view = summary.view
                    await self._follow(summary.view)
            except Unanswered:
                await asyncio.sleep(TRY_AGAIN_S)

    async def leave(self) -> None:
        """Unregisters before the start. After it the bots sit out, and are blinded off."""
        for bot in self.bots:
            bot.stop()
        if not (self.view.level or self.view.ended):
            await self._ask_each(lambda bot: bot.entry.calls.unregister(self.view.tournament_id))
        await asyncio.gather(*self._playing, return_exceptions=True)

    async def _follow(self, view: TournamentView) -> None:
        own_id, settings, offer = view.tournament_id, view.settings, view.deal.offer
        if view.tables and not self._playing:
            standings = (await self._tournaments.get(own_id, standings=view.players_left)).standings
            tables = {each.entry: each.table_id for each in standings}
            start = self._context.start
            self._playing = [start(bot.play(tables.get(bot.entry.number, ""))) for bot in self.bots]
            start(self._note_seating())
        is_add_on_break = (view.status, view.level) == (
            TOURNAMENT_STATUS_BREAK,
            settings.rebuy_level,
        )
        if is_add_on_break and settings.add_on_cents and not self._has_added_on:
            self._has_added_on = True
            await self._ask_each(lambda bot: bot.entry.calls.add_on(own_id))
        if offer and offer != self._offer:
            self._offer = offer
            await self._ask_each(
                lambda bot: bot.entry.calls.answer_deal(own_id, offer, agreed=True)
            )

    async def _note_seating(self) -> None:
        for bot in self.bots:
            await bot.was_seated.wait()
        self.seated_at = time.monotonic()

    async def _ask_each(self, call: Callable[[TournamentBot], Awaitable[None]]) -> None:
        """Makes a call for each bot that is still in, and lets it fail."""

        async def ask(bot: TournamentBot) -> None:
            if not ((seat := bot.entry.seat) and seat.has_left and not seat.moving_to):
                with suppress(Refused, Unanswered):
                    await call(bot)

        await self._for_each(ask)

    async def _for_each(self, job: Callable[[TournamentBot], Awaitable[None]]) -> None:
        waiting = iter(self.bots)

        async def work() -> None:
            for bot in waiting:
                await job(bot)

        await run_all(work() for _ in range(min(len(self.bots), _CALLS_AT_ONCE)))
