"""What the dealer would say aloud, told from one player's chair."""

from collections.abc import Iterator

from rich.text import Text

from croupier.cards.ranking import describe
from croupier.money import format_money as money
from croupier.v1 import action_pb2, events_pb2
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.holdem_pb2 import ForcedBet, PlayerActed
from croupier.v1.table_pb2 import TableStatus, TableView
from croupier_cli.render.table import cards_text

_VOIDS = {
    events_pb2.VOID_CAUSE_NO_BETS: "Nobody bet.",
    events_pb2.VOID_CAUSE_SUPERVISOR: "A supervisor voided the hand. All stakes are returned.",
    events_pb2.VOID_CAUSE_RESTORE: "The floor was restored from a backup. All stakes are returned.",
}


class Commentary:
    def __init__(self, own_sitting: int, view: TableView) -> None:
        self._own = own_sitting
        self._seats = _seats_in(view)
        self._board = view.board

    def on(self, update: TableUpdate) -> Iterator[Text]:
        present = _seats_in(update.view)
        self._seats |= present
        dealt = {own.hand: own.cards for own in update.own if own.sitting == self._own}
        for event in update.events:
            for line in self._lines(event, dealt.get(event.hand, b"")):
                yield Text(line) if isinstance(line, str) else line
        self._seats = present

    def _lines(self, event: TableEvent, own_cards: bytes) -> Iterator[str | Text]:
        match event.WhichOneof("fact"):
            case "hand_started":
                self._board = b""
                yield Text(f"\nHand {event.hand}", "bold")
            case "bets_closed":
                yield "Rien ne va plus."
            case "cards_dealt" if event.cards_dealt.board_cards:
                self._board += event.cards_dealt.board_cards
                yield Text("Board: ") + cards_text(self._board)
            case "cards_dealt" if own_cards:
                yield Text("Your cards: ") + cards_text(own_cards)
            case "hands_shown":
                for hand in event.hands_shown.hands:
                    yield Text(self._says(hand.sitting, "show", "")) + cards_text(hand.cards)
            case "showdown":
                yield from self._results(event.showdown)
            case "hand_voided":
                yield _VOIDS.get(event.hand_voided.cause, "The hand is void.")
            case "status_changed":
                status = TableStatus.Name(event.status_changed.status)
                yield f"The table is {status.removeprefix('TABLE_STATUS_').lower()}."
            case "freeze_changed":
                yield f"The table is {'frozen' if event.freeze_changed.frozen else 'released'}."
            case "settings_changed":
                yield "The table's settings have changed. Type `rules` to read them."
            case "sat_out" if event.sitting == self._own:
                cause = "Your time ran out. " * event.sat_out.timed_out
                yield Text(f"{cause}You are sitting out. Type `back` to play again.", "yellow")
            case _ if deed := _deed(event):
                style = "" if event.sitting == self._own else "dim"
                yield Text(self._says(event.sitting, *deed).rstrip() + ".", style)

    def _results(self, showdown: Showdown) -> Iterator[Text]:
        for result in showdown.results:
            net_cents = result.net_cents + result.held_cents
            is_own = result.sitting == self._own
            if not (result.cards or net_cents > 0 or (is_own and net_cents)):
                continue
            outcome = ("win", money(net_cents)) if net_cents > 0 else ("lose", money(-net_cents))
            line = Text(self._says(result.sitting, *(outcome if net_cents else ("break", "even"))))
            if is_own:
                line.stylize("bold green" if net_cents > 0 else "bold")
            if result.cards:
                line += Text(" with ") + cards_text(result.cards) + f": {describe(result.rank)}"
            if result.held_cents:
                line += f". {money(result.held_cents)} of it waits for a supervisor"
            yield line + "."
        if showdown.HasField("holdem") and showdown.house_cents:
            yield Text(f"The rake is {money(showdown.house_cents)}.", "dim")

    def _says(self, sitting: int, verb: str, rest: str) -> str:
        if sitting == self._own:
            return f"You {verb} {rest}"
        seat = self._seats.get(sitting)
        ending = "es" if verb.endswith("s") else "s"
        return f"{f'Seat {seat}' if seat else 'A player'} {verb}{ending} {rest}"


def _seats_in(view: TableView) -> dict[int, int]:
    return {sitting.sitting: sitting.seat for sitting in view.sittings}


def _deed(event: TableEvent) -> tuple[str, str] | None:
    """A verb, and what follows it."""
    match event.WhichOneof("fact"):
        case "blind_posted":
            blind = event.blind_posted
            kind = ForcedBet.Name(blind.kind).removeprefix("FORCED_BET_").replace("_", " ").lower()
            kind = "to be dealt in" if kind == "post" else f"({kind})"
            return "post", f"{money(blind.amount_cents)} {kind}" + ", all-in" * blind.all_in
        case "player_acted":
            verb, amount = _wager(event.player_acted)
            return verb, amount + ", all-in" * event.player_acted.all_in
        case "bets_placed":
            bets = event.bets_placed
            bonus_cents = bets.five_card_bonus_cents + bets.three_card_bonus_cents
            bonus = f", and {money(bonus_cents)} on bonuses" * bool(bonus_cents)
            return "bet", f"3 × {money(bets.bet_cents)}{bonus}"
        case "round_passed":
            return "pass", ""
        case "bet_let_ride":
            return "let", f"bet {event.bet_let_ride.bet} ride"
        case "bet_withdrawn":
            return "withdraw", f"bet {event.bet_withdrawn.bet}"
        case "player_sat":
            return "sit", "down"
        case "sat_out":
            return "sit", "out"
        case "sat_in":
            return "come", "back in"
        case "chips_bought":
            return "buy", f"{money(event.chips_bought.amount_cents)} in chips"
        case "player_left":
            return "leave", ""
    return None


def _wager(acted: PlayerActed) -> tuple[str, str]:
    match acted.kind:
        case action_pb2.ACTION_KIND_CALL:
            return "call", money(acted.amount_cents)
        case action_pb2.ACTION_KIND_BET:
            return "bet", money(acted.total_cents)
        case action_pb2.ACTION_KIND_RAISE:
            return "raise", f"to {money(acted.total_cents)}"
    return "fold" if acted.kind == action_pb2.ACTION_KIND_FOLD else "check", ""
