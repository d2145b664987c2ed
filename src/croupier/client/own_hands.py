"""A player's own hands, for their tracker."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from croupier.client.connection import Connection
from croupier.v1.own_hands_pb2 import DownloadHandsRequest
from croupier.v1.own_hands_pb2_grpc import OwnHandsServiceStub


class OwnHands:
    """It needs a connection to the auditor, with the player's token."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, OwnHandsServiceStub(connection.channel)

    async def download(self, *, from_ms: int = 0, until_ms: int = 0) -> AsyncGenerator[str, None]:
        """Each Hold'em hand as Open Hand History, oldest first. Joined, they are an .ohh file."""
        request = DownloadHandsRequest(from_ms=from_ms, until_ms=until_ms)
        async with aclosing(self._connection.stream(self._stub.DownloadHands, request)) as hands:
            async for hand in hands:
                yield hand.text
