"""What a player can buy at a table: the dealer's range, narrowed by their balance and limits."""

from typing import NamedTuple

from croupier.v1.ledger_pb2 import LIMIT_KIND_LOSS, LIMIT_KIND_TIME
from croupier.v1.wallet_pb2 import Balance, GetLimitsResponse


class Offer(NamedTuple):
    least_cents: int = 0
    # 0 if nothing can be bought.
    most_cents: int = 0
    # The key of a text that says why the offer is less than the table's usual range, if it is.
    note: str = ""
    # What the balance or the loss limit leaves, for that text.
    room_cents: int = 0
    # No seat is free, so the player is offered the waiting list.
    is_wait: bool = False
    # The player's place on that list, once they have joined it.
    place: int = 0


def narrow(offer: Offer, chip_cents: int, balance: Balance, limits: GetLimitsResponse) -> Offer:
    """Leaves the part of the dealer's offer that the wallet would grant."""
    left = [(limit.kind, max(0, limit.most - limit.used)) for limit in limits.limits]
    if limits.excluded_until_ms:
        return Offer(note="refusals.PLAYER_EXCLUDED")
    if (LIMIT_KIND_TIME, 0) in left:
        return Offer(note="refusals.TIME_LIMIT")
    rooms = [(cents, "limit") for kind, cents in left if kind == LIMIT_KIND_LOSS]
    room_cents, cause = min([(balance.available_cents, "balance"), *rooms])
    most_cents = room_cents - room_cents % chip_cents
    if most_cents >= offer.most_cents:
        return offer
    if most_cents < offer.least_cents:
        return Offer(offer.least_cents, 0, f"buy_in.short_{cause}", room_cents)
    return offer._replace(
        most_cents=most_cents, note=f"buy_in.up_to_{cause}", room_cents=room_cents
    )
