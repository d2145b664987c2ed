"""A connection to NATS that ends when it breaks, so that its user knows of every gap."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from urllib.parse import unquote, urlsplit

import nats.errors
import structlog
from nats.aio.client import Client
from nats.protocol.command import hpub_cmd

from croupier import tracing
from croupier.bus.publisher import BusError, Message
from croupier.bus.subjects import ID_HEADER
from croupier.outage import Outage

RETRY_SECONDS = 1.0
DEADLINE_SECONDS = 5.0

_CLOSE_SECONDS = 0.5

logger = structlog.get_logger()


class BatchClient(Client):
    async def publish_all(
        self, messages: Sequence[Message], traces: Mapping[str, str], reply: str
    ) -> None:
        """Sends many messages in one write.

        nats-py's `publish` checks and builds each header anew, at a tenth of a dealer's CPU.
        """
        if not self.is_connected:
            raise nats.errors.ConnectionClosedError
        if traces:
            # The id ends the headers below, so a further header goes in with it.
            more = f"\r\n{tracing.HEADER}: "
            messages = [
                (subject, id_ + more + traces[id_] if id_ in traces else id_, body)
                for subject, id_, body in messages
            ]
        commands = [
            hpub_cmd(subject, reply, f"NATS/1.0\r\n{ID_HEADER}: {id_}\r\n\r\n".encode(), body)
            for subject, id_, body in messages
        ]
        await self._send_command(b"".join(commands))
        await self._flush_pending()


class BusOutage(Outage):
    """An outage of NATS, as one of its users meets it."""

    def __init__(self, user: str) -> None:
        super().__init__("bus user interrupted", resumed="bus user resumed", user=user)

    async def wait_to_retry(self, error: Exception) -> None:
        self.report(str(error) or type(error).__name__)
        await asyncio.sleep(RETRY_SECONDS)


@asynccontextmanager
async def bus_errors(seconds: float = DEADLINE_SECONDS) -> AsyncIterator[None]:
    """Gives calls to nats-py a deadline and one kind of error."""
    task = asyncio.current_task()
    cancellations = task.cancelling() if task else 0
    try:
        async with asyncio.timeout(seconds):
            yield
    # uvloop raises RuntimeError for a write to a socket that has just closed.
    except (nats.errors.Error, OSError, RuntimeError) as error:
        raise BusError(str(error) or "NATS did not answer in time") from error
    finally:
        # nats-py swallows a cancellation that comes together with a reply.
        if task and task.cancelling() > cancellations:
            raise asyncio.CancelledError


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[BatchClient]:
    """Connects to NATS. `url` names one server, or several with commas between."""
    client = BatchClient()
    servers = [server.strip() for server in url.split(",")]
    login = urlsplit(servers[0])

    async def on_error(error: Exception) -> None:
        logger.debug("nats error", cause=str(error))

    try:
        async with bus_errors():
            await client.connect(
                servers,
                # nats-py does not percent-decode what it finds in a URL.
                user=login.username and unquote(login.username),
                password=login.password and unquote(login.password),
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=1,
                ping_interval=5,
                # Callers bound their batches, so `publish` never has to wait.
                pending_size=0,
                skip_subject_validation=True,
                error_cb=on_error,
            )
        yield client
    finally:
        with suppress(BusError):
            async with bus_errors(_CLOSE_SECONDS):
                await client.close()
