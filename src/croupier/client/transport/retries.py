"""Which refusals pass by themselves, and how long to wait for that."""

import asyncio
import random
import time

from croupier.refusals import CallReason

WRONG_DEALER = "WRONG_DEALER"
TOO_FAR_BEHIND = "TOO_FAR_BEHIND"
TRANSIENT = (CallReason.NOT_READY, CallReason.OVERLOADED, CallReason.TOO_MANY_REQUESTS)

_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 1.0


def pause_s(failures: int) -> float:
    """Doubles with each failure in a row, and is spread so that terminals do not come at once."""
    longest_s = min(_FIRST_PAUSE_S * (1 << min(failures, 16)), _LONGEST_PAUSE_S)
    return longest_s * random.uniform(0.5, 1)


class Backoff:
    """Paces the tries of one call, for a limited time."""

    def __init__(self, seconds: float, *, first_at_once: bool = False) -> None:
        """`first_at_once` skips the first pause, for a caller whose next try goes elsewhere."""
        self._give_up_at = time.monotonic() + seconds
        self._failures = -1 if first_at_once else 0

    async def wait(self) -> bool:
        """Pauses after a failure. Gives False, at once, if no time is left for another try."""
        wait_s = pause_s(self._failures) if self._failures >= 0 else 0
        self._failures += 1
        if time.monotonic() + wait_s > self._give_up_at:
            return False
        if wait_s:
            await asyncio.sleep(wait_s)
        return True


PASSING = TRANSIENT
