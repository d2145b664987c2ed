"""What the audit remembers about jackpots, besides the pools. It judges nothing."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from croupier.jackpots.pools import PLAYED_FACTS, TERMS_FACTS, Pools
from croupier.jackpots.tables import played_by
from croupier.ledger.postings import held_account
from croupier.v1.jackpot_pb2 import JackpotClaim
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.table_pb2 import TableSettings


class HandClaim(NamedTuple):
    table_id: str
    hand: int
    claim_hex: str

    @classmethod
    def of(cls, table_id: str, hand: int, claim: JackpotClaim) -> Self:
        return cls(table_id, hand, claim.SerializeToString().hex())

    @property
    def claim(self) -> JackpotClaim:
        return JackpotClaim.FromString(bytes.fromhex(self.claim_hex))

    def __str__(self) -> str:
        return (
            f"the claim of hand {self.hand} at {self.table_id} on jackpot {self.claim.jackpot_id}"
        )


@dataclass
class JackpotRegister:
    # The claims that the next entries must book, in this order.
    due: list[HandClaim] = field(default_factory=list)
    # By held account, the jackpot that each undecided prize is from.
    prizes: dict[str, str] = field(default_factory=dict)
    # By jackpot, in hex: each set of terms that its tables have had to play by.
    offered: dict[str, list[str]] = field(default_factory=dict)
    # By table: its settings in hex if it names a jackpot, and the last hand that the wallet read.
    # A frozen table's claims are checked against these.
    settings: dict[str, str] = field(default_factory=dict)
    last_hands: dict[str, int] = field(default_factory=dict)

    def settings_of(self, table_id: str) -> TableSettings:
        return TableSettings.FromString(bytes.fromhex(self.settings.get(table_id, "")))

    def last_hand(self, table_id: str) -> int:
        return self.last_hands.get(table_id, 0)

    def follow(self, pools: Pools, event: LedgerEvent, name: str) -> None:
        """`pools` have followed the event already."""
        if self.due:
            self.due = self.due[1:] if name in PLAYED_FACTS else []
        if name == "hand_settled":
            table_id, settled = event.table_id, event.hand_settled
            self.last_hands[table_id] = settled.hand
            if settled.HasField("jackpot"):
                self.due = [HandClaim.of(table_id, settled.hand, settled.jackpot)]
        elif name == "event_set_aside":
            table_id = event.table_id
            self.last_hands[table_id] = max(self.last_hand(table_id), event.event_set_aside.hand)
        elif name == "terms_noted":
            self.settings.pop(event.table_id, None)
            if (settings := event.terms_noted.settings).jackpot_id:
                self.settings[event.table_id] = settings.SerializeToString().hex()
        elif name in ("win_approved", "win_rejected"):
            self.prizes.pop(held_account(getattr(event, name)), None)
        elif name in TERMS_FACTS and event.jackpots:
            self.prizes |= {held_account(it): it.jackpot_id for it in event.jackpot_won.held_wins}
            jackpot_id = event.jackpots[0].jackpot_id
            if not pools[jackpot_id].game:
                # Only a false entry opens a pool with no game, and no table can play for it.
                return
            terms = played_by(pools[jackpot_id].settings).SerializeToString().hex()
            if terms not in (offered := self.offered.setdefault(jackpot_id, [])):
                offered.append(terms)
