"""Checks that the wallet kept to the house's bans and freezes of payouts."""

from dataclasses import dataclass, field

from croupier.v1.ledger_pb2 import LedgerEvent

_UNTIL_LIFTED = 2**62
_NEED_A_REASON = ("player_banned", "ban_lifted", "payouts_frozen", "payouts_released")


@dataclass
class PlayerBans:
    # When each player's ban ends, in steady time.
    ends_ms: dict[str, int] = field(default_factory=dict)
    frozen_payouts: set[str] = field(default_factory=set)

    def follow(self, event: LedgerEvent, name: str, clock_offset_ms: int) -> None:
        match name:
            case "player_banned" if not event.player_banned.until_ms:
                self.ends_ms[event.player_id] = _UNTIL_LIFTED
            case "player_banned":
                self.ends_ms[event.player_id] = event.player_banned.until_ms - clock_offset_ms
            case "ban_lifted" | "ban_ended":
                self.ends_ms.pop(event.player_id, None)
            case "payouts_frozen":
                self.frozen_payouts.add(event.player_id)
            case "payouts_released":
                self.frozen_payouts.discard(event.player_id)

    def objection(self, event: LedgerEvent, name: str, steady_ms: int) -> str | None:
        """Why this ledger event should not have been made, or None."""
        player_id, fact = event.player_id, getattr(event, name)
        is_banned = steady_ms < self.ends_ms.get(player_id, steady_ms)
        match name:
            # Cash that is entered again or put right had already changed hands.
            case "cash_deposited" | "cash_paid" if fact.lost_receipt or fact.replaces:
                return None
            case "cash_deposited" | "buy_in_granted" | "ban_ended" if is_banned:
                return f"one while {player_id} is banned"
            case "cash_paid" if player_id in self.frozen_payouts:
                return f"one while the payouts of {player_id} are frozen"
            case "account_opened" | "details_corrected" if fact.cleared_ids:
                is_decided = event.approver_id and event.reason
                return None if is_decided else "one like a barred player's, with no decision"
            case _ if name in _NEED_A_REASON and not event.reason.strip():
                return "one with no reason"
        return None
