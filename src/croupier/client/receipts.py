"""Fair-deal receipts: what a Grand Prix player saw of a round, checked against its secret."""

import json
from typing import NamedTuple, Self

from croupier.games.grand_prix.reasons import GrandPrixReason
from croupier.games.grand_prix.receipt import DealCheck, DealReceipt, check_deal
from croupier.refusals import Refused

KEPT_RECEIPTS = 100


class CheckedReceipt(NamedTuple):
    receipt: DealReceipt
    # The entropy that the player sent, which may not be what the dealer then announced.
    own_entropy: bytes
    check: DealCheck

    def to_json(self) -> str:
        fields = json.loads(self.receipt.to_json()) | {"own_entropy": self.own_entropy.hex()}
        return json.dumps(fields, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        receipt = DealReceipt.from_json(text)
        try:
            own_entropy = bytes.fromhex(json.loads(text).get("own_entropy", ""))
        except (ValueError, TypeError):
            raise Refused(GrandPrixReason.BAD_RECEIPT, "own_entropy must be hexadecimal") from None
        return cls(receipt, own_entropy, check_deal(receipt, own_entropy))
