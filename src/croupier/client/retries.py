"""The SDK's retry policy: which refusals are worth another try, and how long to pause first."""

import asyncio
import random
import time

from croupier.refusals import CallReason, Refused

WRONG_DEALER = "WRONG_DEALER"
TOO_FAR_BEHIND = "TOO_FAR_BEHIND"
TRANSIENT = (CallReason.NOT_READY, CallReason.OVERLOADED, CallReason.TOO_MANY_REQUESTS)

_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 1.0


def is_retryable(refused: Refused) -> bool:
    """Whether a dealer's refusal may clear up, by waiting or by going to another dealer."""
    return refused.reason == WRONG_DEALER or refused.reason in TRANSIENT


def pause_s(failures: int, *, first_at_once: bool = False) -> float:
    """The pause before the next try, given how many earlier tries in a row have failed.

    It doubles each time, with jitter so that terminals do not all retry together. `first_at_once`
    skips the first pause, for a caller whose next try goes to another dealer.
    """
    if first_at_once:
        return pause_s(failures - 1) if failures else 0
    longest_s = min(_FIRST_PAUSE_S * (1 << min(failures, 16)), _LONGEST_PAUSE_S)
    return longest_s * random.uniform(0.5, 1)


class Backoff:
    """Paces the tries of one call, for a limited time."""

    def __init__(self, seconds: float, *, first_at_once: bool = False) -> None:
        self._give_up_at = time.monotonic() + seconds
        self._failures, self._first_at_once = 0, first_at_once

    async def wait(self) -> bool:
        """Pauses after a failure. Gives False, at once, if no time is left for another try."""
        wait_s = pause_s(self._failures, first_at_once=self._first_at_once)
        self._failures += 1
        if time.monotonic() + wait_s > self._give_up_at:
            return False
        if wait_s:
            await asyncio.sleep(wait_s)
        return True
