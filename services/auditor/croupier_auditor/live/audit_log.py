"""The audit log, while this process holds its lease."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from croupier.journal import AUDIT_LOG, Chain, Connection, Head, Writer
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier_auditor.live.security_events import log_if_security_event

Result = TypeVar("Result")
Derive = Callable[[Connection], Awaitable[None]]


class AuditLog:
    def __init__(self, writer: Writer, chain: Chain) -> None:
        self._writer = writer
        self._head = Head(chain.position, chain.hash)
        # Entries must commit in the order in which they were numbered.
        self._lock = asyncio.Lock()

    async def record(self, event: AuditEvent) -> None:
        await self.append([("", event)])

    async def append(
        self, events: Sequence[tuple[str, AuditEvent]], derive: Derive | None = None
    ) -> None:
        """Commits events, each given with its request id. `derive` runs in the same commit."""

        async def commit() -> None:
            async with self._lock:
                chain = Chain(AUDIT_LOG, self._head)
                entries = [
                    chain.add(
                        event.WhichOneof("fact") or "",
                        now_ms(),
                        event.SerializeToString(),
                        request=id_,
                    )
                    for id_, event in events
                ]
                await self._writer.append(entries, derive)
                self._head = Head(chain.position, chain.hash)
                for entry, (_, event) in zip(entries, events, strict=True):
                    log_if_security_event(event, f"{entry.log}:{entry.position}")

        # The commit finishes even if the caller hangs up or the service stops, so it is never in
        # doubt.
        await to_the_end(commit())


async def to_the_end(work: Awaitable[Result]) -> Result:
    """Awaits work that goes on if the caller is cancelled. A failure after that is dropped."""
    [outcome] = await asyncio.shield(asyncio.gather(work, return_exceptions=True))
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
