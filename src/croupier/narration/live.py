"""What the dealer would say aloud as a table plays, told to one of its players."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from croupier.cards.ranking import describe
from croupier.enum_words import enum_word
from croupier.money import format_money as money
from croupier.narration import jackpots, physical
from croupier.narration.deeds import deed_of
from croupier.narration.games import narrator_of
from croupier.narration.holdem import blinds
from croupier.narration.phrases import Deed
from croupier.tournaments.chips import Amounts, amounts_at
from croupier.v1 import events_pb2
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.table_pb2 import TableStatus, TableView

_VOIDS = {
    events_pb2.VOID_CAUSE_NO_BETS: "Nobody bet.",
    events_pb2.VOID_CAUSE_SUPERVISOR: "A supervisor voided the hand. All stakes are returned.",
    events_pb2.VOID_CAUSE_RESTORE: "The floor was restored from a backup. All stakes are returned.",
    events_pb2.VOID_CAUSE_CANCELLED: "The tournament was cancelled. All stakes are returned.",
    events_pb2.VOID_CAUSE_MISDEAL: "Misdeal. All stakes are returned.",
    events_pb2.VOID_CAUSE_FOULED_DECK: "The deck was fouled. All stakes are returned.",
}


class Tone(Enum):
    PLAIN = auto()
    HEADING = auto()
    MINOR = auto()
    WARNING = auto()
    OWN_WIN = auto()
    # A loss, or breaking even.
    OWN_RESULT = auto()


class Line(NamedTuple):
    """Words in a tone, and then any pieces in none. A piece of bytes is cards, to be drawn."""

    words: str
    tone: Tone = Tone.PLAIN
    pieces: tuple[str | bytes, ...] = ()


class LiveNarration:
    def __init__(
        self,
        own_sitting: int,
        view: TableView,
        hints: Mapping[str, str],
        jackpot: JackpotMeter | None = None,
    ) -> None:
        """`hints` says how to answer `settings_changed` and `sat_out` in this front end."""
        self._own, self._hints = own_sitting, hints
        self._narrator = narrator_of(view.settings)
        self._amounts = amounts_at(view.settings)
        self._seats = _seats_in(view)
        self._board = view.board
        self._jackpot = jackpot or JackpotMeter()

    def on(self, update: TableUpdate) -> Iterator[Line]:
        # Someone who left during this update is in its events, but no longer in its view.
        present = _seats_in(update.view)
        self._seats |= present
        dealt = {own.hand: own.cards for own in update.own if own.sitting == self._own}
        for event in update.events:
            yield from self._lines(event, dealt.get(event.hand, b""))
        self._seats = present
        if update.HasField("jackpot"):
            yield from self._jackpot_wins(update.jackpot, update.table_id)

    def _jackpot_wins(self, jackpot: JackpotMeter, table_id: str) -> Iterator[Line]:
        before, self._jackpot = self._jackpot, jackpot
        for win in jackpots.new_wins(before, jackpot):
            said = jackpots.announcement(jackpot.settings.name, win, table_id)
            yield Line(f"{said}.", Tone.HEADING)
            for prize in win.prizes:
                if (win.table_id, prize.sitting) == (table_id, self._own):
                    paid = "It goes to your account once a supervisor approves it"
                    yield Line(f"Your prize is {money(prize.amount_cents)}. {paid}.", Tone.OWN_WIN)

    def _lines(self, event: TableEvent, own_cards: bytes) -> Iterator[Line]:
        match name := event.WhichOneof("fact"):
            case "hand_started":
                self._board = b""
                yield Line(f"\nHand {event.hand}", Tone.HEADING)
            case "cards_dealt" if event.cards_dealt.board_cards:
                if event.cards_dealt.set_aside:
                    yield Line("The dealer sets one card aside.", Tone.MINOR)
                self._board += event.cards_dealt.board_cards
                yield Line("Board: ", pieces=(self._board,))
            case "cards_dealt" if own_cards:
                yield Line("Your cards: ", pieces=(own_cards,))
            case _ if line := physical.dealing(event):
                yield from self._dealing(event, line, own_cards)
            case "hands_shown":
                for hand in event.hands_shown.hands:
                    yield Line(self._says(hand.sitting, Deed("show")), pieces=(" ", hand.cards))
            case "hand_shown":
                shown = event.hand_shown
                said = self._says(event.sitting, Deed("show"))
                yield Line(said, pieces=(" ", shown.cards, f" from hand {shown.hand}"))
            case "showdown":
                yield from self._results(event.showdown)
            case "hand_voided":
                yield Line(_VOIDS.get(event.hand_voided.cause, "The hand is void."))
            case "status_changed":
                yield Line(f"The table is {enum_word(TableStatus, event.status_changed.status)}.")
            case "freeze_changed":
                state = "frozen" if event.freeze_changed.frozen else "released"
                yield Line(f"The table is {state}.")
            case "settings_changed" if event.settings_changed.settings.tournament_id:
                yield Line(f"\nThe blinds are now {blinds(event.settings_changed.settings)}.")
            case "settings_changed":
                yield Line(f"The table's settings have changed. {self._hints[name]}")
            case "sat_out" if event.sitting == self._own:
                cause = "Your time ran out. " * event.sat_out.timed_out
                yield Line(f"{cause}You are sitting out. {self._hints[name]}", Tone.WARNING)
            case _ if announcement := self._narrator.announcement(event):
                yield Line(f"{announcement}.")
            case _ if deed := deed_of(event, self._narrator, self._amounts, brief=True):
                tone = Tone.PLAIN if event.sitting == self._own else Tone.MINOR
                yield Line(f"{self._says(event.sitting, deed)}.", tone)

    def _dealing(self, event: TableEvent, line: str, own_cards: bytes) -> Iterator[Line]:
        if physical.is_routine(event):
            return
        yield Line(f"{line}.", Tone.WARNING)
        fix = event.card_corrected
        if event.HasField("card_corrected") and not fix.repeated:
            self._board = fix.board
            if fix.at.sitting == self._own and own_cards:
                yield Line("Your cards: ", pieces=(own_cards,))

    def _results(self, showdown: Showdown) -> Iterator[Line]:
        for result in showdown.results:
            net_cents = result.net_cents + result.held_cents
            is_own = result.sitting == self._own
            if not (result.cards or net_cents > 0 or (is_own and net_cents)):
                continue
            tone = Tone.PLAIN if not is_own else Tone.OWN_WIN if net_cents > 0 else Tone.OWN_RESULT
            pieces: list[str | bytes] = []
            if result.cards:
                pieces += " with ", result.cards, f": {describe(result.rank)}"
            if result.held_cents:
                pieces.append(f". {money(result.held_cents)} of it waits for a supervisor")
            outcome = _outcome(net_cents, self._amounts)
            yield Line(self._says(result.sitting, outcome), tone, (*pieces, "."))
        if share := self._narrator.house_share(showdown):
            yield Line(f"{share}.", Tone.MINOR)
        for hit in showdown.jackpot.hits:
            deed = Deed("win", f"from the jackpot, for {jackpots.cause_of(hit.kind)}")
            tone = Tone.OWN_WIN if hit.sitting == self._own else Tone.PLAIN
            yield Line(f"{self._says(hit.sitting, deed)}.", tone)

    def _says(self, sitting: int, deed: Deed) -> str:
        if sitting == self._own:
            return deed.by_you()
        seat = self._seats.get(sitting)
        return deed.by(f"Seat {seat}" if seat else "A player")


def _seats_in(view: TableView) -> dict[int, int]:
    return {sitting.sitting: sitting.seat for sitting in view.sittings}


def _outcome(net_cents: int, amounts: Amounts) -> Deed:
    if not net_cents:
        return Deed("break", "even")
    return Deed("win" if net_cents > 0 else "lose", amounts.format(abs(net_cents)))
