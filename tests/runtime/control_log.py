"""A control log in memory, for the tests of tokens."""

from hashlib import sha256

from croupier.durations import DAY_MS
from croupier.runtime.security.identity import Caller
from croupier.runtime.security.revocations import Revocations
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.control_pb2 import ControlEvent


class Log:
    """A control log, and one service's reading of it."""

    def __init__(self, history=""):
        self.read, self.position, self._history = Revocations(), 0, history

    def add(self, **fact):
        self.position += 1
        self.read.reach(self.position)
        self.read.apply(
            ControlEvent(**fact), sha256(f"{self._history}{self.position}".encode()).digest()
        )

    def sign_in(self, player="p1", terminal="t1"):
        session = f"s{self.position}"
        self.add(session_started={"session": session, "player_id": player, "terminal_id": terminal})
        origin = self.read.origin(player, self.position)
        return Caller(
            player, ROLE_PLAYER, "", session, terminal, now_ms(), now_ms() + DAY_MS, origin
        )

    def sign_out(self, caller):
        self.add(session_ended={"session": caller.session, "player_id": caller.subject})

    def ending(self, caller):
        refused = self.read.why_ended(caller)
        return refused and refused.metadata.get("cause", refused.reason)
