"""What happens around every handler: access, limits, refusals, metrics, logs and spans.

A handler is wrapped once, when it is registered. A request is parsed only after its caller is
admitted.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any, NoReturn

import grpc
import psycopg
import structlog
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from croupier import tracing, wire
from croupier.enum_words import enum_word
from croupier.journal.archive import ArchiveError
from croupier.refusals import CallReason, Refused
from croupier.runtime import limits, metrics
from croupier.runtime.calls import Call, Details
from croupier.runtime.errors import first_error
from croupier.runtime.rpc.rate_limiter import RateLimiter
from croupier.runtime.rpc.streams import OpenStreams
from croupier.runtime.security.identity import NOBODY, Caller, Tokens
from croupier.v1 import access_pb2

log = structlog.get_logger()

Context = grpc.aio.ServicerContext[bytes, bytes]

_POSTGRES_DOWN = (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction)


class HandlerFactory:
    """Builds a service's gRPC handlers from its proto descriptor."""

    def __init__(self, tokens: Tokens, rates: RateLimiter) -> None:
        self.tokens, self.rates, self.streams = tokens, rates, OpenStreams(tokens)

    def handlers(self, service: ServiceDescriptor, servicer: object) -> dict[str, Any]:
        """A servicer may have `describe(request)`, which says what logs and spans may show."""
        describe = getattr(servicer, "describe", None)
        return {
            method.name: _Method(self, method, getattr(servicer, method.name), describe).handler()
            for method in service.methods
        }


class _Method:
    def __init__(
        self,
        factory: HandlerFactory,
        method: MethodDescriptor,
        handle: Callable[..., Any],
        describe: Callable[[Message], Details] | None,
    ) -> None:
        self._factory, self._method, self._handle = factory, method, handle
        self._describe = describe
        self._name = f"{method.containing_service.name}/{method.name}"
        self._request_type = GetMessageClass(method.input_type)
        extensions: Any = method.GetOptions().Extensions
        access: access_pb2.Access = extensions[access_pb2.access]
        self._open = access.open
        self._roles, self._services = frozenset(access.roles), frozenset(access.services)
        self._max_bytes = limits.MAX_OPEN_REQUEST_BYTES if access.open else limits.MAX_REQUEST_BYTES
        self._calls = metrics.CALLS.labels(self._name)

    def handler(self) -> Any:
        if self._method.client_streaming and self._method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream)
        if self._method.client_streaming:
            raise TypeError(f"{self._name}: a stream of requests needs a stream of answers")
        if self._method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._stream)
        self._seconds = metrics.CALL_SECONDS.labels(self._name)
        return grpc.unary_unary_rpc_method_handler(self._unary)

    async def _unary(self, request: bytes, context: Context) -> bytes:
        call = Call(self._name, context.peer())
        try:
            if tracing.tracer:
                call.trace(_traceparent(context))
                with call.running():
                    answer = await self._answer(call, request, context)
            else:
                answer = await self._answer(call, request, context)
        except asyncio.CancelledError as hung_up:
            self._seconds.observe(call.end(hung_up))
            raise
        except Exception as error:
            cause = _cause_of(error)
            self._seconds.observe(call.end(cause))
            await self._abort(context, cause)
        self._seconds.observe(call.end())
        return answer

    async def _answer(self, call: Call, sent: bytes, context: Context) -> bytes:
        caller = self._admit(call, context)
        request = self._parse(sent)
        if self._describe:
            call.describe = partial(self._describe, request)
        return _encode(await self._handle(request, caller))

    async def _stream(self, sent: Any, context: Context) -> None:
        # A stream may last for days, so it is not timed and has no span.
        call = Call(self._name, context.peer())
        try:
            caller = self._admit(call, context)
            request = self._parse_each(sent) if self._method.client_streaming else self._parse(sent)
            async with (
                self._factory.streams.held_by(caller),
                aclosing(self._handle(request, caller)) as answers,
            ):
                async for answer in answers:
                    await context.write(_encode(answer))
        except Exception as error:
            if isinstance(cause := _cause_of(error), Refused):
                call.log_refusal(cause)
            await self._abort(context, cause)

    def _admit(self, call: Call, context: Context) -> Caller:
        self._calls.inc()
        call.make_current()
        token = _bearer_token(context)
        if self._open and not token:
            self._factory.rates.charge_peer(call.peer)
            return NOBODY
        try:
            caller = self._identify(token, call.peer)
        except Refused:
            call.caller = self._factory.tokens.bearer_of(token)
            raise
        call.caller = caller.subject
        if not (
            caller.role in self._roles
            or self._open
            or (caller.role == access_pb2.ROLE_SERVICE and caller.subject in self._services)
        ):
            raise Refused(CallReason.ROLE_NOT_ALLOWED, self._who_may())
        self._factory.rates.charge(caller)
        return caller

    def _who_may(self) -> str:
        names = " or ".join(enum_word(access_pb2.Role, role) for role in sorted(self._roles))
        return f"{self._name} needs the role {names}" if names else self._name

    def _identify(self, token: str, peer: str) -> Caller:
        tokens, rates = self._factory.tokens, self._factory.rates
        if tokens.knows(token):
            return tokens.verify(token)
        # Limit each host's unknown tokens, since checking a signature is costly and anyone can ask
        # for it.
        rates.charge_unknown_token(peer)
        try:
            return tokens.verify(token)
        finally:
            if tokens.knows(token):
                rates.refund_unknown_token(peer)

    def _parse(self, request: bytes) -> Message:
        if len(request) > self._max_bytes:
            raise Refused(CallReason.MESSAGE_TOO_LARGE, f"{self._max_bytes} bytes")
        try:
            return self._request_type.FromString(request)
        except DecodeError:
            expected = self._method.input_type.name
            raise Refused(CallReason.BAD_FIELD, f"the message is not a {expected}") from None

    async def _parse_each(self, requests: AsyncIterator[bytes]) -> AsyncIterator[Message]:
        async for request in requests:
            yield self._parse(request)

    async def _abort(self, context: Context, error: Exception) -> NoReturn:
        if isinstance(error, grpc.aio.InternalError):
            # The caller hung up while an answer was being written.
            raise asyncio.CancelledError from None
        if isinstance(error, Refused):
            metrics.REFUSALS.labels(self._name, error.reason).inc()
            await context.abort(*wire.status_of(error))
        metrics.FAULTS.labels(self._name).inc()
        log.error("call failed", method=self._name, exc_info=error)
        await context.abort(grpc.StatusCode.INTERNAL, "The service failed; its log has the cause")


def _bearer_token(context: Context) -> str:
    metadata: Any = context.invocation_metadata()
    for key, value in metadata or ():
        if key == "authorization" and value[:7].lower() == "bearer ":
            return str(value[7:])
    return ""


def _traceparent(context: Context) -> str:
    metadata: Any = context.invocation_metadata()
    return next((str(value) for key, value in metadata or () if key == tracing.HEADER), "")


def _encode(answer: Message | bytes) -> bytes:
    return answer if isinstance(answer, bytes) else answer.SerializeToString()


def _cause_of(error: Exception) -> Exception:
    """The refusal that an error amounts to, or else the fault itself."""
    # A stream's handler may read and write in a task group.
    error = first_error(error)
    if isinstance(error, _POSTGRES_DOWN):
        return Refused(CallReason.NOT_READY, "the database is out of reach")
    if isinstance(error, grpc.aio.AioRpcError) and wire.is_transient(error):
        return Refused(CallReason.NOT_READY, "another service is out of reach")
    if isinstance(error, ArchiveError):
        # Only the log gets the file's path.
        log.error("the archive cannot be read", cause=str(error))
        return Refused(CallReason.ARCHIVE_UNREADABLE, error.file_name)
    return error
