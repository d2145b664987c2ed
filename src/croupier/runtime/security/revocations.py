"""Which tokens have been ended, by the control log.

A token from the wallet names the position at which it was issued, and only a later entry ends it.
So a clock that was wrong at either moment can neither save an old token nor block a new one.
"""

from collections import OrderedDict
from enum import StrEnum, auto
from typing import NamedTuple

from croupier.refusals import CallReason, Refused
from croupier.runtime import limits
from croupier.runtime.security.identity import Caller, Origin
from croupier.runtime.wall_clock import now_ms
from croupier.v1.control_pb2 import ControlEvent, SessionEnded, SubjectRevoked


class Cause(StrEnum):
    """Why a token was revoked. The refusal carries it in its metadata, as "cause"."""

    SIGNED_IN_ELSEWHERE = auto()
    SIGNED_OUT = auto()
    SECRET_CHANGED = auto()
    SECRET_RESET = auto()
    ROLE_CHANGED = auto()
    CARD_REPLACED = auto()
    REVOKED = auto()
    RESTORED = auto()


_DETAILS = {
    Cause.SIGNED_IN_ELSEWHERE: "the player has signed in elsewhere",
    Cause.SIGNED_OUT: "its session was signed out",
    Cause.SECRET_CHANGED: "the PIN or password was changed",
    Cause.SECRET_RESET: "staff have reset the PIN or password",
    Cause.ROLE_CHANGED: "the role was changed, so sign in again",
    Cause.CARD_REPLACED: "the card was replaced",
    Cause.RESTORED: "the floor was restored from a backup, so sign in again",
}
_CAUSES = {
    SubjectRevoked.CAUSE_SECRET_CHANGED: Cause.SECRET_CHANGED,
    SubjectRevoked.CAUSE_SECRET_RESET: Cause.SECRET_RESET,
    SubjectRevoked.CAUSE_ROLE_CHANGED: Cause.ROLE_CHANGED,
    SubjectRevoked.CAUSE_CARD_REPLACED: Cause.CARD_REPLACED,
}
# Release 0.1.0 gave no cause, so any of its revocations may have been a reset.
_RESETS = (SubjectRevoked.CAUSE_SECRET_RESET, SubjectRevoked.CAUSE_UNSPECIFIED)


class _Revocation(NamedTuple):
    position: int
    issued_until_ms: int
    cause: Cause
    reset_position: int

    def ends(self, caller: Caller) -> bool:
        if caller.origin:
            return self.position > caller.origin.position
        return self.issued_until_ms >= caller.issued_ms


_NEVER = _Revocation(0, -1, Cause.REVOKED, 0)


class _SignIn(NamedTuple):
    position: int
    session: str
    terminal: str


class Revocations:
    """Remembers each revoked subject for good, and sign-ins and sign-outs for a span of positions.

    A session that began before that span has run out, so forgetting never revives a token.
    """

    def __init__(self) -> None:
        self._position = self.clock_steps_ms = 0
        self._restore = ""
        self._revoked: dict[str, _Revocation] = {}
        # Oldest first: each player's latest sign-in, and sign-outs by session and by player.
        self._sign_ins: OrderedDict[str, _SignIn] = OrderedDict()
        self._ended_sessions: OrderedDict[str, int] = OrderedDict()
        self._signed_out_players: OrderedDict[str, int] = OrderedDict()
        # Goes up at every change that may end a token.
        self.revision = 0

    def origin(self, subject: str, position: int) -> Origin:
        """The origin for a token that is issued at a position which has been read."""
        reset_position = self._revoked.get(subject, _NEVER).reset_position
        return Origin(self._restore, position, self.clock_steps_ms, reset_position)

    def why_ended(self, caller: Caller) -> Refused | None:
        if cause := self._cause(caller):
            return Refused(CallReason.TOKEN_REVOKED, _DETAILS.get(cause, ""), cause=cause.value)
        if self._has_run_out(caller):
            return Refused(CallReason.TOKEN_EXPIRED)
        return None

    def may_end_early(self, origin: Origin) -> bool:
        """Whether time alone can end a token before its expiry, as after a clock was set back."""
        return origin.clock_steps_ms > self.clock_steps_ms

    def left_since(self, player_id: str, position: int) -> bool:
        """Whether a sign-out, a revocation or a changed PIN has ended the player's session since.

        Signing in at another terminal does not count, since the player is still there.
        """
        sign_in = self._sign_ins.get(player_id)
        return position < max(
            self._signed_out_players.get(player_id, 0),
            self._revoked.get(player_id, _NEVER).position,
            self._revoked.get(sign_in.terminal, _NEVER).position if sign_in else 0,
        )

    def reach(self, position: int) -> None:
        """Moves on to the next entry that is read, and forgets what is then too old."""
        self._position = position
        self.revision += 1
        last = self._last_forgotten
        while self._sign_ins and next(iter(self._sign_ins.values())).position <= last:
            self._sign_ins.popitem(last=False)
        for positions in (self._ended_sessions, self._signed_out_players):
            while positions and next(iter(positions.values())) <= last:
                positions.popitem(last=False)

    def apply(self, event: ControlEvent, entry_hash: bytes) -> None:
        self.revision += 1
        match event.WhichOneof("fact"):
            case "session_started":
                started = event.session_started
                sign_in = _SignIn(self._position, started.session, started.terminal_id)
                self._note_sign_in(started.player_id, sign_in)
            case "session_ended":
                self._note_sign_out(event.session_ended)
            case "subject_revoked":
                self._note_revocation(event.subject_revoked)
            case "clock_moved":
                self.clock_steps_ms += event.clock_moved.step_ms
            case "floor_shut":
                self._restore = entry_hash[:8].hex()

    def _cause(self, caller: Caller) -> Cause | None:
        origin = caller.origin
        if (origin or caller.session) and self._restore != (origin.restore if origin else ""):
            return Cause.RESTORED
        if caller.session in self._ended_sessions and caller.session:
            return Cause.SIGNED_OUT
        for subject in (caller.subject, caller.terminal):
            if (revocation := self._revoked.get(subject)) and revocation.ends(caller):
                return revocation.cause
        position = origin.position if origin else 0
        if position > self._position and caller.session and caller.terminal:
            # The token proves a sign-in that is yet to be read, so the old session ends at once.
            self._note_sign_in(caller.subject, _SignIn(position, caller.session, caller.terminal))
        sign_in = self._sign_ins.get(caller.subject)
        return Cause.SIGNED_IN_ELSEWHERE if sign_in and sign_in.position > position else None

    def _has_run_out(self, caller: Caller) -> bool:
        """Whether the token has expired in a way that its own time of expiry does not show."""
        if not (origin := caller.origin):
            return bool(caller.session) and self._last_forgotten > 0
        # A clock that has been set back since would otherwise lengthen the token's life.
        set_back_ms = origin.clock_steps_ms - self.clock_steps_ms
        return origin.position < self._last_forgotten or (
            set_back_ms > 0 and now_ms() + set_back_ms >= caller.expires_ms
        )

    @property
    def _last_forgotten(self) -> int:
        return self._position - limits.SESSION_POSITIONS

    def _note_sign_in(self, player_id: str, sign_in: _SignIn) -> None:
        known = self._sign_ins.get(player_id)
        if known is None or known.position < sign_in.position:
            self._sign_ins[player_id] = sign_in
            self._sign_ins.move_to_end(player_id)
            self.revision += 1

    def _note_sign_out(self, ended: SessionEnded) -> None:
        self._ended_sessions[ended.session] = self._position
        self._ended_sessions.move_to_end(ended.session)
        # The old terminal's sign-out may be journalled just after the new one's sign-in.
        latest = self._sign_ins.get(ended.player_id)
        moved_on = latest and latest.session != ended.session and latest.position < self._position
        if ended.player_id and not moved_on:
            self._signed_out_players[ended.player_id] = self._position
            self._signed_out_players.move_to_end(ended.player_id)

    def _note_revocation(self, revoked: SubjectRevoked) -> None:
        earlier = self._revoked.get(revoked.subject, _NEVER)
        self._revoked[revoked.subject] = _Revocation(
            self._position,
            max(revoked.issued_until_ms, earlier.issued_until_ms),
            _CAUSES.get(revoked.cause, Cause.REVOKED),
            self._position if revoked.cause in _RESETS else earlier.reset_position,
        )
