"""A person in a seat: what they are shown, and what their typing does."""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from croupier.cards.card import parse_cards
from croupier.cards.ranking import describe, rank
from croupier.client.connection import Unanswered
from croupier.client.receipts import CheckedReceipt
from croupier.client.seat import Seat
from croupier.client.stakes import usual_buy_in_cents
from croupier.client.tables import Tables
from croupier.games.registry import game_of
from croupier.money import format_money, parse_money
from croupier.narration.physical import SOURCES, waited_for
from croupier.refusals import Refused
from croupier.v1.action_pb2 import Turn
from croupier.v1.dealer_pb2 import TableUpdate
from croupier_cli.games.registry import presenter_for
from croupier_cli.play.commentary import Commentary
from croupier_cli.play.moves import action_for, move_in, offer_text
from croupier_cli.play.screen import Screen
from croupier_cli.printable import printable
from croupier_cli.render.styled import cards_text, listing
from croupier_cli.render.table import rules_text, table_picture
from croupier_ops.errors import UsageError

_HELP = [
    ["sit out, back", "keep the seat without playing, and return"],
    ["table, balance", "show the table, or your money"],
    ["rules", "the posted rules; also `rules fr` and `rules sk`"],
    ["rank As Kd 10h 9♠ 2c", "name a hand; alone, your own"],
]
_CASH_HELP = [
    ["buy 50", "buy more chips"],
    ["leave", "cash out and go; Ctrl-C and Ctrl-D do the same"],
]
_LEAVE = re.compile(r"(leave|quit|exit|q|bye|cash ?out|stand( up)?)\b")

# What to do with the rest of a line, by a regular expression for its first words.
Commands = dict[str, Callable[[str], Awaitable[None]]]


async def take_lines(screen: Screen, run_line: Callable[[str], Awaitable[None]]) -> None:
    """Runs each typed line, until the person says that they are leaving or the input ends."""
    while not _LEAVE.match(line := " ".join((await screen.read_line("> ")).lower().split())):
        try:
            if line:
                await run_line(line)
        except (Refused, UsageError, Unanswered) as mistake:
            screen.say(str(mistake), "yellow")


def command_in(line: str, commands: Commands) -> Callable[[], Awaitable[None]] | None:
    for words, command in commands.items():
        if typed := re.match(f"(?:{words})(?![a-z])", line):
            return partial(command, line[typed.end() :].strip())
    return None


def help_listing(moves: Sequence[tuple[str, str]], last_rows: list[list[str]]) -> RenderableType:
    return listing(["Type", "To"], [*map(list, moves), *_HELP, *last_rows])


class SeatUi:
    def __init__(
        self,
        screen: Screen,
        seat: Seat,
        tables: Tables,
        show_balance: Callable[[], Awaitable[None]],
        receipts: Path | None,
    ) -> None:
        self._screen, self.seat, self._table, self._tables = screen, seat, seat.table, tables
        self._receipts = receipts
        self._presenter = presenter_for(seat.table.settings)
        self._commentary = Commentary(seat.sitting, seat.table.view, seat.table.jackpot)
        self._updated_at = time.monotonic()
        self._nicknames: dict[int, str] = {}
        self._commands: Commands = {
            r"help|h|\?": self._help,
            "sit ?out|away": lambda _: seat.sit_out(),
            "back|sit ?in": lambda _: seat.sit_in(post_blind=True),
            "buy(?:[ -]?in| chips)?|top[ -]?up|rebuy": self._buy,
            "table|look": self._show_table,
            "show": self._show_hand,
            "balance": lambda _: show_balance(),
            "rules": self._show_rules,
            "rank": self._rank,
        }
        seat.table.listeners.append(self._on_update)

    async def play(self) -> None:
        self._screen.picture = self.picture
        if source := SOURCES.get(self._table.settings.cards):
            self._screen.say(f"This table has {source}. There is no fair-deal receipt.", "bold")
        naming = asyncio.create_task(self.follow_nicknames())
        try:
            await take_lines(self._screen, self.run_line)
        finally:
            naming.cancel()

    async def leave(self) -> None:
        await self._presenter.leave(self.seat)

    async def run_line(self, line: str) -> None:
        move = move_in(line)
        # With physical cards, a hand is shown in turn and never afterwards.
        if move and move[0] == "show" and not self._table.settings.cards:
            move = None
        if move and not self._screen.is_live:
            # Piped lines are all there at once, so each move waits for its turn.
            await self.seat.until(lambda: self.seat.turn or not self._can_be_dealt_in())
            await self._show_table()
        self._screen.say(f"> {line}", "dim")
        if move:
            return await self._move(*move)
        if command := command_in(line, self._commands):
            return await command()
        raise UsageError(f"{line!r} means nothing here. Type `help` for what does")

    async def _move(self, move: str, rest: str) -> None:
        if not (turn := self.seat.turn):
            raise UsageError(self._why_not_dealt_in() or "It is not your turn")
        action = action_for(move, rest, turn, self._table.settings, self._table.commitment)
        await self.seat.act(turn, action)

    async def _buy(self, amount: str) -> None:
        usual_cents = usual_buy_in_cents(self._table.settings) - self.seat.stack_cents
        if not amount and usual_cents <= 0:
            raise UsageError("Say how much, such as `buy 50`")
        await self.seat.buy_chips(parse_money(amount) if amount else usual_cents)

    async def _show_hand(self, _: str) -> None:
        for each in self._table.view.sittings:
            if each.sitting == self.seat.sitting and each.may_show_hand:
                return await self.seat.show_hand(each.may_show_hand)
        raise UsageError("You have no finished hand to show")

    async def follow_nicknames(self) -> None:
        """Asks who is at the table whenever somebody arrives. Play goes on without an answer."""

        def strangers() -> set[int]:
            return {each.sitting for each in self._table.view.sittings} - self._nicknames.keys()

        with suppress(Refused, Unanswered):
            while True:
                await self._table.until(strangers)
                self._nicknames |= dict.fromkeys(strangers(), "")
                for sitting, sitter in (await self._tables.sitters(self._table.id)).items():
                    self._nicknames[sitting] = sitter.nickname
                self._screen.redraw()

    async def _help(self, _: str) -> None:
        self._screen.say(help_listing(self._presenter.help, _CASH_HELP))

    async def _show_table(self, _: str = "") -> None:
        for part in self.picture():
            self._screen.say(part)

    async def _show_rules(self, language: str) -> None:
        self._screen.say(rules_text(await self._tables.rules(self._table.id, language)))

    async def _rank(self, typed: str) -> None:
        cards = parse_cards(typed) if typed else self.seat.cards + self._table.board
        described = describe(rank(cards))
        self._screen.say(cards_text(cards) + f": {described}")

    def _on_update(self, update: TableUpdate) -> None:
        self._updated_at = time.monotonic()
        for line in self._commentary.on(update):
            self._screen.say(line)
        while self.seat.receipts:
            self._show_receipt(self.seat.receipts.popleft())
        self._screen.redraw()

    def _show_receipt(self, checked: CheckedReceipt) -> None:
        receipt, _, check = checked
        for fault in check.faults:
            self._screen.say(f"The deal was NOT fair. {fault}.", "bold red")
        message = "The deal checks out." if check.fair else "Keep the receipt."
        if check.fair and any(bet.meter_prize_cents for bet in receipt.progressive.values()):
            message = f"The receipt of hand {receipt.hand} now has the jackpot's prize."
        if folder := self._receipts or (None if check.fair else Path()):
            file = folder / f"{self._table.id}-{receipt.hand}.json"
            try:
                file.write_text(checked.to_json())
                message += f" Receipt: {file}"
            except OSError as error:
                message += f" {file} could not be saved: {error.strerror}"
        self._screen.say(message, "dim")

    def picture(self) -> list[RenderableType]:
        seat, table = self.seat, self._table
        clocks = {turn.sitting: self._seconds_left(turn) for turn in table.turns}
        picture = table_picture(table.view, clocks, self._nicknames, seat.sitting, seat.cards)
        if (jackpot := table.jackpot).jackpot_id:
            meter = f"{printable(jackpot.settings.name)}: {format_money(jackpot.meter_cents)}"
            picture.subtitle, picture.subtitle_align = Text(meter, "bold yellow"), "right"
        if not table.connected:
            return [picture, Text("The dealer is out of reach. Reconnecting…", "yellow")]
        if turn := seat.turn:
            offer = offer_text(turn, table.settings)
            return [picture, Text.assemble(("Your turn: ", "bold green"), offer)]
        wait = waited_for(table.view.deal)
        hint = f"The table waits for {wait}." if wait else "Type `help` for what you can do."
        return [picture, Text(self._why_not_dealt_in() or hint, "dim")]

    def _seconds_left(self, turn: Turn) -> int:
        return max(0, math.ceil(turn.time_left_ms / 1000 - (time.monotonic() - self._updated_at)))

    def _can_be_dealt_in(self) -> bool:
        seat = self.seat
        return self._is_in_hand() or not (seat.sitting_out or seat.leaving or self._is_short())

    def _is_in_hand(self) -> bool:
        sitting = self.seat.sitting
        return any(each.in_hand and each.sitting == sitting for each in self._table.view.sittings)

    def _is_short(self) -> bool:
        settings = self._table.settings
        least_cents = 1 if settings.tournament_id else game_of(settings).least_stack_cents(settings)
        return self.seat.stack_cents < least_cents

    def _why_not_dealt_in(self) -> str:
        """Why the person is not being dealt in, if they are not."""
        if self.seat.leaving:
            return "You are cashed out when this hand ends. Ctrl-C goes without waiting."
        if self.seat.sitting_out:
            return "You are sitting out. Type `back` to play again."
        if self._is_short() and self._table.settings.tournament_id:
            return "You have no chips."
        if self._is_short():
            return f"You have {format_money(self.seat.stack_cents)} left. Type `buy`, or `leave`."
        if self._table.is_playing and not (self._is_in_hand() or self.seat.turn):
            return "You play from the next hand."
        return ""
