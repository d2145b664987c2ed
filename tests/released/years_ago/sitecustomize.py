"""On PYTHONPATH, this sets the clock of every service and command seven years back.

A floor stored under it is past every token, clock and term, so its test means the same on any day.
"""

import time
from types import SimpleNamespace

from croupier.runtime.security import identity

_BACK_S = 7 * 365 * 86_400

# Only the floor's own clock, since gRPC compares `time.time` with the system's.
identity.time = SimpleNamespace(
    time=lambda: time.time() - _BACK_S, time_ns=lambda: time.time_ns() - _BACK_S * 10**9
)
