"""A finished hand as the auditor tells it: a line for each event, and the hand's arithmetic."""

from collections.abc import Iterable, Iterator, Sequence

from croupier.cards.card import pretty_cards
from croupier.enum_words import enum_word
from croupier.narration import physical
from croupier.narration.deeds import deed_of
from croupier.narration.games import Narrator, narrator_of
from croupier.narration.jackpots import hits
from croupier.narration.phrases import Seats, list_seats
from croupier.tournaments.chips import Amounts
from croupier.v1.auditor_pb2 import HandStep
from croupier.v1.events_pb2 import TableEvent, VoidCause

# Events that live commentary leaves out.
_REQUESTS = {
    "player_queued": "joins the list",
    "leave_requested": "is to leave",
    "buy_in_requested": "asks for chips",
    "buy_in_refused": "is refused chips",
}


def narrate(event: TableEvent, narrator: Narrator, seats: Seats, amounts: Amounts) -> str:
    name = event.WhichOneof("fact") or ""
    if line := physical.dealing(event):
        return line
    if not event.sitting:
        return narrator.announcement(event) or _by_the_house(event, name, narrator, seats)
    seat = seats.get(event.sitting)
    player = f"Seat {seat}" if seat else "A waiting player"
    if name == "hand_shown":
        shown = event.hand_shown
        return f"{player} chooses to show {pretty_cards(shown.cards)} from hand {shown.hand}"
    if deed := deed_of(event, narrator, amounts, brief=False):
        return deed.by(player)
    return f"{player} {_REQUESTS.get(name, name.replace('_', ' '))}"


def arithmetic(steps: Sequence[HandStep], seats: Seats, amounts: Amounts) -> Iterator[str]:
    """How the hand's money was worked out. A showdown of an unknown game raises `UnknownGame`."""
    end = steps[-1].event
    if end.HasField("hand_voided"):
        yield f"Every stake is returned: {amounts.format(steps[-2].pot_cents)} in all"
    else:
        yield from narrator_of(end.showdown).arithmetic(steps, seats, amounts)
        yield from hits(end.showdown.jackpot, seats)


def _by_the_house(event: TableEvent, name: str, narrator: Narrator, seats: Seats) -> str:
    match name:
        case "hand_started":
            source = physical.SOURCES.get(event.hand_started.settings.cards)
            return narrator.hand_begins(event) + (f" ({source})" if source else "")
        case "cards_dealt" if event.cards_dealt.board_cards:
            aside = "sets one card aside unseen and " if event.cards_dealt.set_aside else ""
            return f"The dealer {aside}turns up {pretty_cards(event.cards_dealt.board_cards)}"
        case "cards_dealt":
            dealt = event.cards_dealt
            own = f", and {dealt.dealer_cards} to the dealer" if dealt.dealer_cards else ""
            return f"{dealt.cards_each} cards each go to {list_seats(dealt.sittings, seats)}{own}"
        case "hands_shown":
            return _shows(((each.sitting, each.cards) for each in event.hands_shown.hands), seats)
        case "showdown":
            shown = [(each.sitting, each.cards) for each in event.showdown.results if each.cards]
            return _shows(shown, seats) if shown else "The last player wins without showing"
        case "hand_voided" if event.hand_voided.cause in VoidCause.values():
            cause = enum_word(VoidCause, event.hand_voided.cause).replace("_", " ")
            return f"The hand is void ({cause})"
        case "clock_stepped":
            step_ms = event.clock_stepped.step_ms
            way = "forward" if step_ms > 0 else "back"
            return f"The dealer's clock is set {way} by {abs(step_ms) / 1000:,.1f} s"
    return name.replace("_", " ").capitalize()


def _shows(hands: Iterable[tuple[int, bytes]], seats: Seats) -> str:
    return "; ".join(
        f"Seat {seats[sitting]} shows {pretty_cards(cards)}" for sitting, cards in hands
    )
