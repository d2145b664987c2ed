"""Holds each caller to the rates in `limits.py`."""

import time
from collections import OrderedDict

from croupier.refusals import CallReason, Refused
from croupier.runtime import limits
from croupier.runtime.security.identity import Caller
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SERVICE

_TRACKED_CALLERS = 100_000


class RateLimiter:
    """Refuses a caller who is more than `BURST_S` seconds ahead of their rate.

    For each caller it keeps the time at which the rate would have allowed all their calls so far.
    """

    def __init__(self) -> None:
        self._earned_at: OrderedDict[str, float] = OrderedDict()

    def charge(self, caller: Caller, count: int = 1) -> None:
        if caller.role != ROLE_SERVICE:
            rate = (
                limits.PLAYER_RATE if caller.role == ROLE_PLAYER else limits.STAFF_AND_TERMINAL_RATE
            )
            self._spend(caller.subject, count, rate)

    def charge_peer(self, peer: str) -> None:
        """Charges a call with no token to its host, so that a new connection earns nothing."""
        self._spend(peer.rpartition(":")[0], 1, limits.OPEN_RATE_PER_PEER)

    def charge_unknown_token(self, peer: str, count: int = 1) -> None:
        """Charges a host for a token not seen before. It is refunded if the signature is good."""
        self._spend(f"tokens from {peer.rpartition(':')[0]}", count, limits.BAD_TOKEN_RATE_PER_PEER)

    def refund_unknown_token(self, peer: str) -> None:
        self.charge_unknown_token(peer, -1)

    def _spend(self, spender: str, count: int, rate: int) -> None:
        now = time.monotonic()
        earned_at = max(self._earned_at.get(spender, now), now) + count / rate
        if earned_at > now + limits.BURST_S:
            raise Refused(CallReason.TOO_MANY_REQUESTS, f"{rate} a second")
        self._earned_at[spender] = earned_at
        if len(self._earned_at) > _TRACKED_CALLERS:
            self._earned_at.popitem(last=False)
