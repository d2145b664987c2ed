"""The markers by which a relay says how far it has published each log."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from nats.js.errors import NotFoundError

from croupier.bus.connection import bus_errors, connect
from croupier.bus.subjects import MARKER_PREFIX, STREAM

# The user `replay` may only read, and calls JetStream by another name.
_API_PREFIXES = {"replay": "replay"}


class Markers(NamedTuple):
    # By log: the position and the hash of the last entry that was published.
    heads: dict[str, tuple[int, bytes]]
    # None if there is no stream.
    retention_ms: int | None


def encode_marker(position: int, hash_: bytes) -> bytes:
    return position.to_bytes(8, "big") + hash_


def decode_marker(marker: bytes) -> tuple[int, bytes]:
    return int.from_bytes(marker[:8], "big", signed=True), marker[8:]


async def read_markers(url: str, logs: Iterable[str]) -> Markers:
    heads = {}
    async with connect(url) as client, bus_errors():
        streams = client.jsm(prefix=_API_PREFIXES.get(urlsplit(url).username or "", "$JS.API"))
        try:
            max_age_s = (await streams.stream_info(STREAM)).config.max_age
        except NotFoundError:
            return Markers({}, None)
        for log in logs:
            with suppress(NotFoundError):
                found = await streams.get_last_msg(STREAM, f"{MARKER_PREFIX}.{log}")
                heads[log] = decode_marker(found.data or b"")
    return Markers(heads, int(max_age_s * 1000) if max_age_s else None)
