"""The dealing of physical cards in English: places, reports and rulings."""

from croupier.cards.card import pretty_cards
from croupier.v1 import physical_pb2 as pb
from croupier.v1.events_pb2 import TableEvent

SOURCES = {
    pb.CARD_SOURCE_SHOE: "physical cards, read by a shoe",
    pb.CARD_SOURCE_KEYED: "physical cards, keyed in by the croupier",
}

_PLACES = {
    pb.CARD_USE_PLAYER: "seat {seat}'s card {number}",
    pb.CARD_USE_BOARD: "common card {number}",
    pb.CARD_USE_BURN: "burn card {number}",
    pb.CARD_USE_SET_ASIDE: "the card set aside",
    pb.CARD_USE_EXPOSED: "the exposed card",
}
_WAITS = {
    pb.DEAL_WAIT_CROUPIER: "a croupier",
    pb.DEAL_WAIT_FACE_DOWN: "the croupier to deal",
    pb.DEAL_WAIT_CARD: "a card",
    pb.DEAL_WAIT_SUPERVISOR: "a supervisor, since a card came twice",
    pb.DEAL_WAIT_RESULT: "the croupier to confirm the result",
}
_STOPS = ". The hand has that card twice, and stops"


def place_name(at: pb.CardPlace) -> str:
    return _PLACES.get(at.use, "a card").format(seat=at.seat, number=at.number)


def waited_for(deal: pb.DealView) -> str:
    """What the table waits for besides its players, or nothing."""
    return place_name(deal.due) if deal.wait == pb.DEAL_WAIT_CARD else _WAITS.get(deal.wait, "")


def is_routine(event: TableEvent) -> bool:
    """Whether it is a step of an ordinary deal, which players need not be told of."""
    if event.HasField("card_reported"):
        return not event.card_reported.repeated
    return event.WhichOneof("fact") in ("deal_confirmed", "result_confirmed")


def dealing(event: TableEvent) -> str | None:
    """A step of the deal or a ruling, or None for any other event."""
    match event.WhichOneof("fact"):
        case "card_reported":
            report = event.card_reported
            line = f"The shoe reads {place_name(report.at)}"
            if report.card:
                line = f"The croupier keys in {pretty_cards(report.card)}: {place_name(report.at)}"
            return line + _STOPS * report.repeated
        case "card_corrected":
            fix = event.card_corrected
            change = f" from {pretty_cards(fix.old_card)} to {pretty_cards(fix.card)}"
            line = f"A supervisor corrects {place_name(fix.at)}{change * bool(fix.card)}"
            return line + _STOPS * fix.repeated
        case "rescan_ordered":
            return f"A supervisor has {place_name(event.rescan_ordered.at)} scanned again"
        case "card_exposed":
            place = place_name(event.card_exposed.at).capitalize()
            return f"{place} was exposed. It is replaced, and becomes the first burn card"
        case "board_returned":
            return "Common cards came too early. They are shuffled back, and the burn card stays"
        case "deal_confirmed":
            return "The croupier has dealt the face-down cards"
        case "result_confirmed":
            return "The croupier confirms the result"
        case "croupier_changed":
            is_present = event.croupier_changed.present
            return "A croupier takes the table" if is_present else "The croupier leaves the table"
        case "deal_overdue":
            wait = _WAITS.get(event.deal_overdue.wait, "a card")
            return f"The pit is alerted: the table has waited two minutes for {wait}"
    return None
