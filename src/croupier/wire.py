"""What both ends of a gRPC call agree on: channels, the bearer token and the form of a refusal."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from croupier.refusals import CallReason, Refused, Status

Metadata = tuple[tuple[str, str], ...]
Trailers = tuple[tuple[str, str | bytes], ...]
Options = Sequence[tuple[str, Any]]

ERROR_DOMAIN = "croupier"
DEADLINE_S = 10.0
_STATUS_DETAILS = "grpc-status-details-bin"
# For clients without Google's protos, which the details need.
_REASON = "croupier-reason"
# Trailers over 8 KiB may be dropped, and a message is sent twice, once percent-encoded.
_MAX_MESSAGE_CHARS = 400
_CODES = {code.value[0]: code for code in grpc.StatusCode}

BOTH_ENDS: Options = (
    # Statistics that nothing reads, and that cost a few percent of a call.
    ("grpc.enable_channelz", 0),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
)
_CHANNEL: Options = (
    *BOTH_ENDS,
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.enable_http_proxy", 0),
    # A retry inside gRPC would buffer every message; callers retry by request id instead.
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.max_receive_message_length", 64 << 20),
)
# Calls go round the processes that say they are ready, which passes over a standby. A frozen one
# says nothing, so pings must find it out by the time that its lease is gone.
_READY_PEERS = {
    "grpc.service_config": json.dumps(
        {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}
    ),
    "grpc.keepalive_time_ms": 2_000,
    "grpc.keepalive_timeout_ms": 3_000,
    "grpc.http2.ping_timeout_ms": 3_000,
}


def open_channel(
    address: str, ca: Path | None = None, *, several: bool = False
) -> grpc.aio.Channel:
    """A channel that uses TLS when it is given the certificate authority to trust.

    Several processes are IP addresses with commas between, or with `several` those of one name.
    """
    first, *others = addresses = [each.strip() for each in address.split(",")]
    options = dict(_CHANNEL) | (_READY_PEERS if several or others else {})
    if others:
        address = f"{'ipv6' if first.startswith('[') else 'ipv4'}:{','.join(addresses)}"
        options["grpc.default_authority"] = first
    if ca is None:
        return grpc.aio.insecure_channel(address, list(options.items()))
    credentials = grpc.ssl_channel_credentials(ca.read_bytes())
    return grpc.aio.secure_channel(address, credentials, list(options.items()))


def bearer(token: str) -> Metadata:
    return (("authorization", f"Bearer {token}"),) if token else ()


def status_of(refused: Refused) -> tuple[grpc.StatusCode, str, Trailers]:
    """The code, message and trailers that end a refused call."""
    status = status_pb2.Status(code=refused.code, message=refused.message[:_MAX_MESSAGE_CHARS])
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(
            reason=refused.reason, domain=ERROR_DOMAIN, metadata=refused.metadata
        )
    )
    trailers = (_STATUS_DETAILS, status.SerializeToString()), (_REASON, refused.reason)
    return _CODES[refused.code], status.message, trailers


def refused_in(error: grpc.aio.AioRpcError) -> Refused | None:
    """The refusal that ended a call, or None if it failed in some other way."""
    code, message = error.code().value[0], error.details() or ""
    packed = dict(tuple(error.trailing_metadata() or ())).get(_STATUS_DETAILS)
    info = error_details_pb2.ErrorInfo()
    if packed and any(each.Unpack(info) for each in status_pb2.Status.FromString(packed).details):
        return Refused.received(code, info.reason, message, info.metadata)
    if code == Status.RESOURCE_EXHAUSTED and "larger than max" in message:
        return Refused(CallReason.MESSAGE_TOO_LARGE)
    return None


def is_transient(error: grpc.aio.AioRpcError) -> bool:
    """Whether the same call may succeed if it is sent again."""
    # A server that stops cancels the calls that it has not finished.
    return error.code() in (
        grpc.StatusCode.UNAVAILABLE,
        grpc.StatusCode.DEADLINE_EXCEEDED,
        grpc.StatusCode.CANCELLED,
    )
