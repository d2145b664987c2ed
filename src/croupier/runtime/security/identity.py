"""Who is calling: signed tokens, and the check that every call makes of one."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from croupier.durations import DAY_MS
from croupier.enum_words import enum_word
from croupier.refusals import CallReason, Refused
from croupier.roles import APPROVER_ROLES
from croupier.runtime import limits
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import (
    ROLE_SERVICE,
    ROLE_UNSPECIFIED,
    Role,
)

# A service's token ends when its generation of the key is removed, not by the clock.
_SERVICE_TOKEN_MS = 100 * 365 * DAY_MS
# Checked tokens are cached for two periods, which end by time or by count. Players renew their
# tokens every few minutes, so most are never seen again.
_CACHE_PERIOD_S, _TOKENS_PER_PERIOD = 300, 50_000


class Origin(NamedTuple):
    """Where the control log stood when the wallet issued a token. No clock can falsify this."""

    # Names the latest restore, since a restored log uses its positions again.
    restore: str
    position: int
    # The sum of all the steps of the wallet's clock.
    clock_steps_ms: int
    # The position at which somebody else last set the bearer's PIN or password, or 0.
    reset_position: int


@dataclass(frozen=True, slots=True)
class Caller:
    """Who holds a token. `subject` is a player's, staff member's or terminal's id, or a service."""

    subject: str
    role: Role.ValueType
    name: str = ""
    session: str = ""
    terminal: str = ""
    issued_ms: int = 0
    expires_ms: int = 0
    # None for the owner, services and terminals, and in the tokens of release 0.1.0.
    origin: Origin | None = None
    # The administrator who alone set this member of staff's password, and so may know it.
    password_set_by: str = ""
    # Where the bearer's terminal is fixed, if it is. A seat of 0 is any seat of that table.
    fixed_table: str = ""
    fixed_seat: int = 0

    @property
    def control_position(self) -> int:
        return self.origin.position if self.origin else 0


# The caller of an open call that came with no token.
NOBODY = Caller("", ROLE_UNSPECIFIED)


class TokenIssuer:
    def __init__(self, key_id: str, key: Ed25519PrivateKey) -> None:
        self._headers, self._key = {"kid": key_id, "typ": None}, key

    def issue(
        self,
        subject: str,
        role: Role.ValueType,
        life_ms: int,
        *,
        name: str = "",
        session: str = "",
        terminal: str = "",
        origin: Origin | None = None,
        fixed_table: str = "",
        fixed_seat: int = 0,
    ) -> str:
        now = now_ms()
        caller = Caller(subject, role, name, session, terminal, now, now + life_ms, origin)
        return self.sign(replace(caller, fixed_table=fixed_table, fixed_seat=fixed_seat))

    def issue_to_service(self, service: str) -> str:
        return self.issue(service, ROLE_SERVICE, _SERVICE_TOKEN_MS, name=service)

    def sign(self, caller: Caller) -> str:
        claims = {
            "sub": caller.subject,
            "role": enum_word(Role, caller.role),
            "name": caller.name,
            "sid": caller.session,
            "terminal": caller.terminal,
            "iat": caller.issued_ms / 1000,
            "exp": caller.expires_ms / 1000,
            "origin": caller.origin,
            "set_by": caller.password_set_by,
            "table": caller.fixed_table,
            "seat": caller.fixed_seat or None,
        }
        # Imported late, as below: commands that read the keys seldom need a token.
        import jwt

        given = {claim: value for claim, value in claims.items() if value not in ("", None)}
        return jwt.encode(given, self._key, "EdDSA", self._headers)


def _caller_of(claims: Mapping[str, Any]) -> Caller:
    return Caller(
        subject=claims["sub"],
        role=Role.Value(f"ROLE_{claims['role'].upper()}"),
        name=claims.get("name", ""),
        session=claims.get("sid", ""),
        terminal=claims.get("terminal", ""),
        issued_ms=round(claims["iat"] * 1000),
        expires_ms=round(claims["exp"] * 1000),
        origin=Origin(*claims["origin"]) if "origin" in claims else None,
        password_set_by=claims.get("set_by", ""),
        fixed_table=claims.get("table", ""),
        fixed_seat=claims.get("seat", 0),
    )


class Tokens:
    """Checks a signature once, and expiry and revocation every time."""

    def __init__(
        self,
        read_public_keys: Callable[[], dict[str, Ed25519PublicKey]],
        why_ended: Callable[[Caller], Refused | None],
    ) -> None:
        self._read_public_keys, self._why_ended = read_public_keys, why_ended
        self._public_keys = read_public_keys()
        # The tokens shown in this period and in the last. Any other is checked afresh.
        self._known: dict[str, Caller] = {}
        self._known_before: dict[str, Caller] = {}
        self._period_ends = time.monotonic() + _CACHE_PERIOD_S

    def verify(self, token: str) -> Caller:
        caller = self._known.get(token) or self._cache(token)
        self.check(caller)
        return caller

    def knows(self, token: str) -> bool:
        """Whether the token's signature is known to be good. It may have run out since."""
        return token in self._known or token in self._known_before

    def bearer_of(self, token: str) -> str:
        """The id in a token that `knows`, even if it has ended. Empty for any other."""
        return (self._known.get(token) or self._known_before.get(token) or NOBODY).subject

    def check(self, caller: Caller) -> None:
        if now_ms() >= caller.expires_ms:
            raise Refused(CallReason.TOKEN_EXPIRED)
        if refused := self._why_ended(caller):
            raise refused

    def approver(self, token: str, caller: Caller) -> Caller:
        """The second person whose token is in the caller's request."""
        if not token:
            raise Refused(CallReason.SECOND_PERSON_NEEDED)
        try:
            approver = self.verify(token)
        except Refused as refused:
            # Change the reason, which would otherwise tell the caller that their own token is bad.
            raise Refused(CallReason.SECOND_PERSON_NEEDED, refused.message.lower()) from None
        if approver.role not in APPROVER_ROLES:
            raise Refused(CallReason.SECOND_PERSON_NEEDED, "the approver is not a supervisor")
        if approver.subject == caller.subject:
            raise Refused(CallReason.SECOND_PERSON_NEEDED, "nobody approves their own act")
        for setter, other in ((approver, caller), (caller, approver)):
            if setter.subject == other.password_set_by:
                detail = f"{setter.subject} set the password of {other.subject}, and could be both"
                raise Refused(CallReason.SECOND_PERSON_NEEDED, detail)
        return approver

    def _cache(self, token: str) -> Caller:
        caller = self._known_before.get(token) or self._decode(token)
        if len(self._known) >= _TOKENS_PER_PERIOD or time.monotonic() >= self._period_ends:
            self._known_before, self._known = self._known, {}
            self._period_ends = time.monotonic() + _CACHE_PERIOD_S
        self._known[token] = caller
        return caller

    def _decode(self, token: str) -> Caller:
        import jwt

        if not token:
            raise Refused(CallReason.NO_TOKEN)
        if len(token) > limits.MAX_TOKEN_CHARS or not token.isascii():
            raise Refused(CallReason.BAD_TOKEN)
        try:
            key = self._public_key(jwt.get_unverified_header(token)["kid"])
            # Leave the times to `check`, which compares them to the millisecond.
            claims = jwt.decode(token, key, ["EdDSA"], {"verify_exp": False, "verify_iat": False})
            return _caller_of(claims)
        except (jwt.InvalidTokenError, KeyError, ValueError):
            raise Refused(CallReason.BAD_TOKEN) from None

    def _public_key(self, key_id: str) -> Ed25519PublicKey:
        if key_id not in self._public_keys:
            # The wallet may have restarted on a generation made since this service started.
            self._public_keys = self._read_public_keys()
        return self._public_keys[key_id]
