"""Calls whose answer a page can do without."""

from collections.abc import Awaitable
from typing import TypeVar

from croupier.bus import BusError
from croupier.client.connection import Connection, Unanswered
from croupier.refusals import Refused
from croupier.runtime.cancellation import within

Answer = TypeVar("Answer")

_TIMEOUT_S = 3.0


async def if_answered(call: Awaitable[Answer]) -> Answer | None:
    try:
        return await within(call, _TIMEOUT_S)
    except (TimeoutError, Unanswered, Refused, BusError):
        return None


def without_retries(connection: Connection) -> Connection:
    """The same channel and token, on which a call fails at once if its service is down."""
    impatient = connection.as_bearer(connection.token)
    impatient.patience_s = 0
    return impatient
