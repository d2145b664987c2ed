"""Who a call speaks for, and how their token is kept alive."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

import jwt

from croupier.client.connection import Unanswered
from croupier.refusals import Refused

# Activity renews a token once this share of its life has passed. Renewing early lets a player be
# idle for nearly the token's whole life before they are signed out.
_RENEW_AFTER_SHARE = 0.2
# The longest wait between renewals. A renewed token keeps the sign-in's time of issue, so without
# this cap the wait would grow with each one.
_RENEW_AFTER_AT_MOST_S = 180.0
_RENEW_AGAIN_S = 1.0


class Player:
    """A signed-in player. `renew` trades their token for a new one, and is called on activity.

    An idle player's token is left to run out: that is the floor's idle sign-out.
    """

    def __init__(self, token: str, renew: Callable[[str], Awaitable[str]] | None = None) -> None:
        self.token = token
        self.on_renewed: set[Callable[[], None]] = set()
        self._renew = renew
        self._renew_at = time.monotonic() + _renew_after_s(token) if renew else math.inf
        self._renewal: asyncio.Task[None] | None = None

    def note_activity(self) -> None:
        if time.monotonic() > self._renew_at and self._renew:
            self._renew_at = math.inf
            self._renewal = asyncio.create_task(self._replace_token(self._renew))

    async def _replace_token(self, renew: Callable[[str], Awaitable[str]]) -> None:
        try:
            self.token = await renew(self.token)
        except (Refused, Unanswered):
            # Try again soon. If the old token runs out first, the dealer's refusal will say so.
            self._renew_at = time.monotonic() + _RENEW_AGAIN_S
            return
        self._renew_at = time.monotonic() + _renew_after_s(self.token)
        for show in list(self.on_renewed):
            show()


def _renew_after_s(token: str) -> float:
    """How long to wait before renewing. It uses the token's times, as our clock may be wrong."""
    claims = jwt.decode(token, options={"verify_signature": False})
    return min(_RENEW_AFTER_SHARE * float(claims["exp"] - claims["iat"]), _RENEW_AFTER_AT_MOST_S)
