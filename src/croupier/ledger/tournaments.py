"""The ledger's names for each kind of money that goes into a tournament, and that comes out."""

from croupier.v1 import tournament_pb2 as pb

PURCHASE_FACTS: dict[int, str] = {
    pb.PURCHASE_KIND_ENTRY: "entry_bought",
    pb.PURCHASE_KIND_REBUY: "rebuy_bought",
    pb.PURCHASE_KIND_ADD_ON: "add_on_bought",
}
PAYOUT_FACTS: dict[int, str] = {
    pb.PAYOUT_KIND_PRIZE: "prize_paid",
    pb.PAYOUT_KIND_BOUNTY: "bounty_paid",
    pb.PAYOUT_KIND_REFUND: "purchase_refunded",
}
