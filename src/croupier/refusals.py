"""A refusal: a command broke a named rule and changed nothing."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum, auto
from typing import Any, Self


class Status(IntEnum):
    """The gRPC status codes that refusals use, so that pure code need not import gRPC."""

    INVALID_ARGUMENT = 3
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    UNAVAILABLE = 14
    UNAUTHENTICATED = 16


class Reason(StrEnum):
    """Each part of the floor lists its reasons in a subclass: `NAME = auto(), status, rule`."""

    status: Status
    rule: str

    def __new__(cls, name: str, status: Status, rule: str) -> Self:
        reason = str.__new__(cls, name)
        reason._value_, reason.status, reason.rule = name, status, rule
        return reason

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name


class Refused(Exception):
    """Raised by the rules, and again by the SDK. `reason` equals its `Reason` on both sides."""

    def __init__(self, reason: Reason, detail: str = "", **metadata: str) -> None:
        super().__init__(f"{reason.rule}: {detail}" if detail else reason.rule)
        self.reason: str = reason.value
        self.code: int = reason.status
        self.metadata: Mapping[str, str] = metadata

    @property
    def message(self) -> str:
        return str(self)

    @classmethod
    def received(cls, code: int, reason: str, message: str, metadata: Mapping[str, str]) -> Self:
        """A refusal as it was stored or sent, whose reason this program may not know."""
        refused = cls.__new__(cls)
        refused.args = (message,)
        refused.code, refused.reason, refused.metadata = code, reason, dict(metadata)
        return refused

    def __reduce__(self) -> tuple[Any, ...]:
        return self.received, (self.code, self.reason, self.message, self.metadata)


class CallReason(Reason):
    """Refusals that any call can meet."""

    NO_TOKEN = auto(), Status.UNAUTHENTICATED, "The call needs a token"
    BAD_TOKEN = auto(), Status.UNAUTHENTICATED, "This floor did not issue the token"
    TOKEN_EXPIRED = auto(), Status.UNAUTHENTICATED, "The token has run out"
    TOKEN_REVOKED = auto(), Status.UNAUTHENTICATED, "The token was revoked"
    ROLE_NOT_ALLOWED = auto(), Status.PERMISSION_DENIED, "This role may not make the call"
    BAD_FIELD = auto(), Status.INVALID_ARGUMENT, "A field is missing or malformed"
    BAD_AMOUNT = auto(), Status.INVALID_ARGUMENT, "The amount is not allowed"
    TEXT_TOO_LONG = auto(), Status.INVALID_ARGUMENT, "A text is over its length limit"
    REQUEST_CONFLICT = auto(), Status.ALREADY_EXISTS, "The request id was used with other fields"
    SECOND_PERSON_NEEDED = auto(), Status.PERMISSION_DENIED, "Another supervisor must approve"
    HAND_PREDATES_RESET = (
        auto(),
        Status.PERMISSION_DENIED,
        "The PIN was reset during this hand, so play goes on from the next",
    )
    FLOOR_SHUT = (
        auto(),
        Status.FAILED_PRECONDITION,
        "The floor was restored, and is not yet reopened",
    )
    PLAYER_BANNED = auto(), Status.FAILED_PRECONDITION, "The house has banned the player"
    ARCHIVE_UNREADABLE = (
        auto(),
        Status.FAILED_PRECONDITION,
        "The answer is in an archive file that is missing or damaged",
    )
    MESSAGE_TOO_LARGE = auto(), Status.RESOURCE_EXHAUSTED, "The message is over the size limit"
    TOO_MANY_REQUESTS = auto(), Status.RESOURCE_EXHAUSTED, "The caller is over its request rate"
    TOO_MANY_STREAMS = auto(), Status.RESOURCE_EXHAUSTED, "The caller has too many open streams"
    OVERLOADED = auto(), Status.RESOURCE_EXHAUSTED, "The service's queue is full"
    NOT_READY = auto(), Status.UNAVAILABLE, "The service is not ready"
