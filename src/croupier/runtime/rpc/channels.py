"""A service's channel to another service."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from croupier import tracing
from croupier.wire import DEADLINE_S, bearer, open_channel


class ServiceChannel:
    """Gives a stub's calls a token and a deadline. A call may still pass its own of either.

    An interceptor would do the same at the price of a task for every call.
    """

    def __init__(self, address: str, token: str, ca: Path | None) -> None:
        self._channel = open_channel(address, ca, several=True)
        self._metadata = bearer(token)

    def unary_unary(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        call = self._channel.unary_unary(*method, **codecs)
        plain = partial(call, metadata=self._metadata, timeout=DEADLINE_S)

        def traced(request: Any, metadata: tracing.Metadata = self._metadata, **more: Any) -> Any:
            return plain(request, metadata=tracing.carrying(metadata), **more)

        return traced if tracing.tracer else plain

    def unary_stream(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return partial(self._channel.unary_stream(*method, **codecs), metadata=self._metadata)

    def stream_stream(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return partial(self._channel.stream_stream(*method, **codecs), metadata=self._metadata)

    async def close(self) -> None:
        await self._channel.close()
