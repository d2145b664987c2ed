"""A floor's dealers, and which of them to ask about a table."""

import copy
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol, Self, TypeVar

import grpc

from croupier import tracing, wire
from croupier.client.connection import Connection, Unanswered, span_for
from croupier.client.player import Player
from croupier.client.request_ids import or_new
from croupier.client.retries import WRONG_DEALER, Backoff, is_retryable, pause_s
from croupier.refusals import CallReason, Refused
from croupier.v1.croupier_pb2_grpc import CroupierServiceStub
from croupier.v1.dealer_pb2 import Receipt
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier.v1.pit_pb2_grpc import PitServiceStub
from croupier.v1.tournament_service_pb2_grpc import TournamentServiceStub

# A dealer that takes this long to answer counts as frozen, if there is another to turn to.
FROZEN_AFTER_S = 5
# How long a frozen dealer is avoided: until its leases have run out and nobody redirects to it.
_AVOID_FROZEN_S = 6.0
_MAX_DEALERS = 256
_MAX_OWNERS = 100_000


class DealerChannel:
    """The channel to one dealer, with a count of its failures in a row."""

    def __init__(self, address: str, ca: Path | None) -> None:
        self.address = address
        self.connection = Connection(address, ca=ca)
        self.dealer = DealerServiceStub(self.connection.channel)
        self.pit = PitServiceStub(self.connection.channel)
        self.croupier = CroupierServiceStub(self.connection.channel)
        self.tournaments = TournamentServiceStub(self.connection.channel)
        self.failures = 0
        self.avoided_until = 0.0

    @property
    def avoided_s(self) -> float:
        return max(0.0, self.avoided_until - time.monotonic())


class TableCommand(Protocol):
    request_id: str
    table_id: str


class Receipted(Protocol):
    @property
    def receipt(self) -> Receipt: ...


Order = TypeVar("Order", bound=TableCommand)
Outcome = TypeVar("Outcome", bound=Receipted)
Request = TypeVar("Request")
Response = TypeVar("Response")
Method = Callable[[DealerChannel], grpc.aio.UnaryUnaryMultiCallable[Request, Response]]


class Dealers:
    """Sends each call to its table's dealer, and follows the table when it moves.

    One address is enough, since the others are learnt from it. Given more, any of them may be down
    at the start.
    """

    def __init__(
        self,
        addresses: str | Sequence[str],
        bearer: str | Player,
        *,
        ca: Path | None = None,
        patience_s: float = 30.0,
        public_host: str = "",
        physical_cards: bool = False,
    ) -> None:
        """`patience_s` is how long a call is tried before it raises `Unanswered`.

        `public_host` is the name by which the given dealers send terminals to each other. Pass it
        where that name cannot be reached, as on the floor's own machine.

        `physical_cards` says that the program can play with them: with no commitment, perhaps no
        sight of its own cards, and a choice to show or muck. Only then are players offered them.
        """
        self.bearer = Player(bearer) if isinstance(bearer, str) else bearer
        self.patience_s, self.physical_cards = patience_s, physical_cards
        self._ca = ca
        # By address, in order of preference: the dealer that failed most recently is last.
        self._channels: OrderedDict[str, DealerChannel] = OrderedDict()
        self._owners: OrderedDict[str, str] = OrderedDict()
        given = addresses.split(",") if isinstance(addresses, str) else addresses
        host = f"[{public_host}]" if ":" in public_host else public_host
        # The given address of each dealer, by its public one.
        self._given = {
            f"{host}:{each.rpartition(':')[2]}": each for each in map(str.strip, given) if host
        }
        self.learn(given)
        if not self._channels:
            raise ValueError("give the address of at least one dealer")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        for channel in list(self._channels.values()):
            await channel.connection.close()

    def as_bearer(self, bearer: str | Player) -> Self:
        """The same channels and routes under another token. Closing either closes both."""
        other = copy.copy(self)
        other.bearer = Player(bearer) if isinstance(bearer, str) else bearer
        return other

    @property
    def are_several(self) -> bool:
        return len(self._channels) > 1

    def learn(self, addresses: Iterable[str]) -> None:
        for address in map(self._reachable, addresses):
            if address and address not in self._channels:
                self._channels[address] = DealerChannel(address, self._ca)
            if len(self._channels) > _MAX_DEALERS:
                del self._channels[
                    max(self._channels.values(), key=lambda channel: channel.failures).address
                ]

    def channel_to(self, address: str) -> DealerChannel:
        self.learn([address])
        return self._channels[self._reachable(address)]

    def channel_for(self, table_id: str) -> DealerChannel:
        """The table's last known dealer, unless that has just failed."""
        owner = self._channels.get(self._owners.get(table_id, ""))
        if owner and not owner.avoided_s:
            return owner
        return min(self._channels.values(), key=lambda channel: channel.avoided_s)

    def note_owner(self, table_id: str, address: str) -> None:
        self.learn([address])
        self._owners[table_id] = self._reachable(address)
        if len(self._owners) > _MAX_OWNERS:
            self._owners.popitem(last=False)

    def note_refusal(self, table_id: str, channel: DealerChannel, refused: Refused) -> None:
        """Turns to the dealer that the refusal names, or to another if this one is not ready."""
        if refused.reason == WRONG_DEALER:
            self.note_owner(table_id, refused.metadata.get("address", ""))
        elif refused.reason == CallReason.NOT_READY:
            self._owners.pop(table_id, None)
            self._put_last(channel)

    def note_failure(self, channel: DealerChannel, *, frozen: bool = False) -> None:
        """Avoids the dealer for a time, which grows with each failure in a row."""
        if frozen or not channel.avoided_s:
            avoid_s = _AVOID_FROZEN_S if frozen else pause_s(channel.failures)
            channel.avoided_until = time.monotonic() + avoid_s
            channel.failures += 1
        self._put_last(channel)

    async def call(
        self, method: Method[Request, Response], request: Request, table_id: str = ""
    ) -> Response:
        """Makes a unary call at the table's dealer, again and elsewhere if need be."""
        return await self.retry(lambda channel: self.try_once(channel, method, request), table_id)

    async def command(self, method: Method[Order, Outcome], request: Order) -> Receipt:
        """The same for a call that changes a table. It gets a request id if it has none."""
        self.bearer.note_activity()
        request.request_id = or_new(request.request_id)
        return (await self.call(method, request, request.table_id)).receipt

    async def retry(
        self, attempt: Callable[[DealerChannel], Awaitable[Response]], table_id: str = ""
    ) -> Response:
        """Runs `attempt` on the best dealer, until it succeeds or `patience_s` has passed."""
        backoff = Backoff(self.patience_s, first_at_once=True)
        while True:
            channel = self.channel_for(table_id)
            try:
                return await attempt(channel)
            except Refused as refused:
                if not is_retryable(refused):
                    raise
                self.note_refusal(table_id, channel, refused)
                if not await backoff.wait():
                    raise Unanswered(f"No answer from {channel.address} ({refused})") from None
            except Unanswered:
                if not await backoff.wait():
                    raise

    async def try_once(
        self, channel: DealerChannel, method: Method[Request, Response], request: Request
    ) -> Response:
        metadata, has_others = wire.bearer(self.bearer.token), self.are_several
        deadline_s = FROZEN_AFTER_S if has_others else wire.DEADLINE_S
        with span_for(request):
            try:
                response = await method(channel)(
                    request, metadata=tracing.carrying(metadata), timeout=deadline_s
                )
            except grpc.aio.AioRpcError as error:
                failure = channel.connection.failure(error)
                if isinstance(failure, Unanswered):
                    is_late = error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
                    self.note_failure(channel, frozen=is_late and has_others)
                raise failure from None
            channel.failures = 0
            return response

    def _reachable(self, address: str) -> str:
        return self._given.get(address, address.strip())

    def _put_last(self, channel: DealerChannel) -> None:
        if channel.address in self._channels:
            self._channels.move_to_end(channel.address)
