"""Every limit that the services put on a call. docs/running.md lists them too."""

import re
import time
from collections import OrderedDict
from typing import TYPE_CHECKING

from croupier.refusals import CallReason, Refused
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SERVICE

if TYPE_CHECKING:
    from croupier.runtime.security.identity import Caller

MAX_REQUEST_BYTES = 1 << 20
MAX_OPEN_REQUEST_BYTES = 8 << 10
# Past this gRPC itself drops a message unread, with a status but no reason.
MAX_TRANSPORT_BYTES = 4 << 20
MAX_TOKEN_CHARS = 2048
# A session ends early once this many entries have followed it in the control log.
SESSION_POSITIONS = 100_000

MAX_ID_CHARS = 64
MAX_NAME_CHARS = 100
MAX_TEXT_CHARS = 500

# Calls or commands a second, at each service. A caller may save up `BURST_S` seconds of them.
PLAYER_RATE = 1_000
STAFF_AND_TERMINAL_RATE = 50_000
OPEN_RATE_PER_PEER = 200
BAD_TOKEN_RATE_PER_PEER = 200
BURST_S = 3

PLAYER_STREAMS = 16
STAFF_AND_TERMINAL_STREAMS = 1_024
STREAMS_PER_SERVICE = 20_000
HEALTH_WATCHERS = 20_000

_TRACKED_CALLERS = 100_000
# Controls, line and paragraph separators, and whatever changes the direction or the shapes of the
# text that follows it. Joiners are allowed, since Persian and Indian names are spelt with them.
STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u206f\ufff9-\ufffb]")


def check_text(
    field: str, text: str, max_chars: int = MAX_TEXT_CHARS, *, empty: bool = False
) -> str:
    """Gives back one line of a person's text, or refuses it. `empty` allows it to be blank."""
    if len(text) > max_chars:
        raise Refused(CallReason.TEXT_TOO_LONG, f"{field} may have {max_chars} characters")
    if not (empty or text.strip()):
        raise Refused(CallReason.BAD_FIELD, f"{field} is empty")
    if found := STEERING.search(text):
        detail = f"{field} holds a control character, U+{ord(found[0]):04X}"
        raise Refused(CallReason.BAD_FIELD, detail)
    return text


def max_streams(caller: "Caller") -> int:
    if caller.role == ROLE_SERVICE:
        return STREAMS_PER_SERVICE
    return PLAYER_STREAMS if caller.role == ROLE_PLAYER else STAFF_AND_TERMINAL_STREAMS


class RateLimiter:
    """Keeps, for each caller, the moment at which all that they have spent is earned back."""

    def __init__(self) -> None:
        self._earned_at: OrderedDict[str, float] = OrderedDict()

    def charge(self, caller: "Caller", count: int = 1) -> None:
        if caller.role != ROLE_SERVICE:
            rate = PLAYER_RATE if caller.role == ROLE_PLAYER else STAFF_AND_TERMINAL_RATE
            self._spend(caller.subject, count, rate)

    def charge_peer(self, peer: str) -> None:
        """For calls with no token. A peer is a host: a new connection earns it nothing."""
        self._spend(peer.rpartition(":")[0], 1, OPEN_RATE_PER_PEER)

    def stake_token(self, peer: str, count: int = 1) -> None:
        """A host stakes one on each token that is new here, and gets it back if that is signed."""
        self._spend(f"tokens from {peer.rpartition(':')[0]}", count, BAD_TOKEN_RATE_PER_PEER)

    def return_stake(self, peer: str) -> None:
        self.stake_token(peer, -1)

    def _spend(self, spender: str, count: int, rate: int) -> None:
        now = time.monotonic()
        earned_at = max(self._earned_at.get(spender, now), now) + count / rate
        if earned_at > now + BURST_S:
            raise Refused(CallReason.TOO_MANY_REQUESTS, f"{rate} a second")
        self._earned_at[spender] = earned_at
        if len(self._earned_at) > _TRACKED_CALLERS:
            self._earned_at.popitem(last=False)
