"""Reading the view of a table with physical cards."""

from croupier.v1.physical_pb2 import CARD_USE_PLAYER, DEAL_WAIT_SUPERVISOR, DealView


def cards_before(deal: DealView, sitting: int, known: bytes = b"") -> tuple[bytes, int]:
    """The faces that lie before a player so far, and how many more cards lie face down.

    `known` are those of the player's cards that the viewer has been sent.
    """
    own = [c for c in deal.cards if c.at.use == CARD_USE_PLAYER and c.at.sitting == sitting]
    faces = known or b"".join(each.card for each in own)
    return faces, max(0, len(own) - len(faces))


def needs_the_pit(deal: DealView) -> bool:
    return deal.overdue or deal.wait == DEAL_WAIT_SUPERVISOR
