"""What every SDK class shares: a channel, a token, deadlines, refusals and safe retries."""

import copy
import logging
from collections.abc import AsyncGenerator
from functools import cache
from pathlib import Path
from typing import Self, TypeVar

import grpc

from croupier import tracing
from croupier.client.retries import Backoff
from croupier.refusals import Refused
from croupier.wire import DEADLINE_S, bearer, is_transient, open_channel, refused_in

Request = TypeVar("Request")
Response = TypeVar("Response")


class Unanswered(ConnectionError):
    """The service gave no answer, so a command may or may not have acted.

    Sending it again with the same request id is safe, and tells which.
    """


class Connection:
    """One channel to one service. Make it inside the event loop that will use it.

    Given IP addresses with commas between, it calls whichever are ready, and so finds a standby.
    """

    def __init__(
        self,
        address: str,
        token: str = "",
        *,
        ca: Path | None = None,
        deadline_s: float = DEADLINE_S,
        patience_s: float = 20.0,
    ) -> None:
        """`deadline_s` limits each try of a call, and `patience_s` how long tries go on."""
        _start_tracing()
        self.address, self.token, self.ca = address, token, ca
        self.deadline_s, self.patience_s = deadline_s, patience_s
        self.metadata = bearer(token)
        self.channel = open_channel(address, ca)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.channel.close()

    def as_bearer(self, token: str) -> Self:
        """The same channel under another token. Closing either closes both."""
        other = copy.copy(self)
        other.token, other.metadata = token, bearer(token)
        return other

    async def call(
        self,
        method: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
        *,
        retry: bool = True,
        deadline_s: float | None = None,
    ) -> Response:
        """Makes a unary call, again if need be. Pass `retry=False` if a repeat would act twice."""
        backoff = Backoff(self.patience_s if retry else 0)
        with span_for(request):
            metadata, timeout = tracing.carrying(self.metadata), deadline_s or self.deadline_s
            while True:
                try:
                    return await method(request, metadata=metadata, timeout=timeout)
                except grpc.aio.AioRpcError as error:
                    if not (is_transient(error) and await backoff.wait()):
                        raise self.failure(error) from None

    async def stream(
        self, method: "grpc.aio.UnaryStreamMultiCallable[Request, Response]", request: Request
    ) -> AsyncGenerator[Response, None]:
        """Follows a server stream. It is not retried, as only its reader knows where to resume."""
        call = method(request, metadata=self.metadata)
        try:
            async for response in call:
                yield response
        except grpc.aio.AioRpcError as error:
            raise self.failure(error) from None
        finally:
            call.cancel()

    def failure(self, error: grpc.aio.AioRpcError) -> Refused | Unanswered:
        """What to raise for a failed call."""
        cause = f"{error.code().name}: {error.details()}"
        return refused_in(error) or Unanswered(f"No answer from {self.address} ({cause})")


def span_for(request: object) -> tracing.Span:
    """Starts the span of a call or a command, such as "Act" for an `ActRequest`."""
    return tracing.span(type(request).__name__.removesuffix("Request"), "CLIENT")


def _start_tracing() -> None:
    try:
        tracing.start("terminal")
    except tracing.TracingError as error:
        # The variables may be meant for another part of the program, so they must not stop it.
        _warn_once(f"Croupier's calls are not traced. {error}")


@cache
def _warn_once(warning: str) -> None:
    logging.getLogger("croupier").warning(warning)
