"""Waiting lists by game and stakes, across tables. They are served by the wallet."""

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import waiting_list_pb2 as pb
from croupier.v1.waiting_list_pb2_grpc import WaitingListServiceStub


class WaitingLists:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = WaitingListServiceStub(connection.channel)

    async def join(self, table_id: str, *, request_id: str = "") -> pb.JoinListResponse:
        """Joins the list for that table's game and stakes. Any such table may then call."""
        request = pb.JoinListRequest(request_id=or_new(request_id), table_id=table_id)
        return await self._call(self._stub.JoinList, request)

    async def leave(self, ticket: int, *, request_id: str = "") -> None:
        request = pb.LeaveListRequest(request_id=or_new(request_id), ticket=ticket)
        await self._call(self._stub.LeaveList, request)

    async def list_all(self) -> list[pb.WaitingList]:
        return list((await self._call(self._stub.ListWaiting, pb.ListWaitingRequest())).lists)
