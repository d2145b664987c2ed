"""The auditor's calls about pairs of players who may be cheating together."""

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import collusion_pb2 as pb
from croupier.v1.collusion_pb2_grpc import CollusionServiceStub


class Collusion:
    def __init__(self, auditor: Connection) -> None:
        self._call, self._stub = auditor.call, CollusionServiceStub(auditor.channel)

    async def report(self, *, catch_up: bool = True) -> pb.GetCollusionResponse:
        return await self._call(self._stub.GetCollusion, pb.GetCollusionRequest(catch_up=catch_up))

    async def record_verdict(
        self,
        one: str,
        other: str,
        ruling: "pb.Ruling.ValueType",
        reason: str,
        *,
        request_id: str = "",
    ) -> pb.CollusionVerdict:
        request = pb.RecordVerdictRequest(
            request_id=or_new(request_id), players=[one, other], ruling=ruling, reason=reason
        )
        return (await self._call(self._stub.RecordVerdict, request)).verdict
