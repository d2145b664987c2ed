"""On PYTHONPATH, this sets the clock of every service and command seven years back.

A floor stored under it is past every token, clock and term, so its test means the same on any day.
"""

import time
from types import SimpleNamespace

from croupier.runtime import wall_clock
from croupier_wallet.engine import clocks

_BACK_S = 7 * 365 * 86_400

# Only the floor's own clock, since gRPC compares `time.time` with the system's.
wall_clock.time = SimpleNamespace(time_ns=lambda: time.time_ns() - _BACK_S * 10**9)
# With this boot's id, the wallet would later see a clock that was set, and no time gone by.
clocks.boot_id = lambda: "years-ago"
