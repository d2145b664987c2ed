"""What the relay needs of a bus."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

# Subject, id and body. A plain tuple, because one is made for every event.
Message = tuple[str, str, bytes]


class BusError(Exception):
    """The bus is away, or lost a message. Open it again and see what it holds."""


class BusFull(BusError):
    """The stream refused a message, nearly always for lack of room. It may have stored others."""


class Publisher(Protocol):
    """One connection to the stream.

    Every call also checks that the stream still holds all that earlier calls stored or read. After
    `BusFull` the publisher sends nothing more until the stream has room. After any other `BusError`
    it is of no further use.
    """

    async def now_ms(self) -> int:
        """The recent time of the server's clock, by which messages expire."""

    async def last(self, subject: str) -> bytes | None:
        """The body of the subject's newest message."""

    async def publish(
        self, messages: Sequence[Message], alone: bool, traces: Mapping[str, str] = {}
    ) -> None:
        """Stores the messages in order. `alone` says that nobody else is publishing.

        `traces` has a `traceparent` header for some of the messages, by their ids.
        """

    async def check(self) -> None:
        """Makes that check, and does nothing else."""


class Bus(Protocol):
    retention_ms: int

    def open(self) -> AbstractAsyncContextManager[Publisher]:
        """Connects, and makes the stream if it is missing. A damaged stream is deleted."""
