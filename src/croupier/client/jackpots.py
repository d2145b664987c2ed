"""Jackpots: their meters, and the pit's orders. A command sent again with its id acts once."""

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.jackpots.reasons import JackpotReason
from croupier.refusals import Refused
from croupier.v1 import jackpot_service_pb2 as pb
from croupier.v1.jackpot_pb2 import JackpotMeter, JackpotMovement, JackpotSettings
from croupier.v1.jackpot_service_pb2_grpc import JackpotServiceStub


class Jackpots:
    def __init__(self, connection: Connection) -> None:
        """`connection` is to the wallet."""
        self._call = connection.call
        self._stub = JackpotServiceStub(connection.channel)

    async def meters(self) -> list[JackpotMeter]:
        """What anyone may see. A table that is watched keeps its own in `Table.jackpot`."""
        return list((await self._call(self._stub.ListMeters, pb.ListMetersRequest())).meters)

    async def list_all(self, *, include_retired: bool = False) -> list[pb.Jackpot]:
        """For staff: with the hidden reserves."""
        request = pb.ListJackpotsRequest(include_retired=include_retired)
        return list((await self._call(self._stub.ListJackpots, request)).jackpots)

    async def get(self, jackpot_id: str) -> pb.Jackpot:
        for jackpot in await self.list_all(include_retired=True):
            if jackpot.jackpot_id == jackpot_id:
                return jackpot
        raise Refused(JackpotReason.NO_SUCH_JACKPOT, jackpot_id[:50])

    async def open(
        self,
        jackpot_id: str,
        settings: JackpotSettings,
        meter_cents: int = 0,
        *,
        request_id: str = "",
    ) -> JackpotMovement:
        """The house puts in the first meter, which by default is the seed."""
        request = pb.OpenJackpotRequest(
            request_id=or_new(request_id),
            jackpot_id=jackpot_id,
            settings=settings,
            meter_cents=meter_cents,
        )
        return (await self._call(self._stub.OpenJackpot, request)).movement

    async def change(
        self, jackpot_id: str, settings: JackpotSettings, *, request_id: str = ""
    ) -> pb.ChangeJackpotResponse:
        """A change that is worse for players waits until the jackpot is next won."""
        request = pb.ChangeJackpotRequest(
            request_id=or_new(request_id), jackpot_id=jackpot_id, settings=settings
        )
        return await self._call(self._stub.ChangeJackpot, request)

    async def correct(
        self,
        jackpot_id: str,
        seed_cents: int,
        take_back_cents: int,
        reason: str,
        approver_token: str,
        *,
        request_id: str = "",
    ) -> JackpotMovement:
        """Puts right a mistyped seed or first meter."""
        request = pb.CorrectJackpotRequest(
            request_id=or_new(request_id),
            jackpot_id=jackpot_id,
            seed_cents=seed_cents,
            take_back_cents=take_back_cents,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.CorrectJackpot, request)).movement

    async def retire(
        self,
        jackpot_id: str,
        successor_id: str,
        reason: str,
        approver_token: str,
        *,
        request_id: str = "",
    ) -> JackpotMovement:
        """Moves its money and its tables to the successor, and gives the successor's movement."""
        request = pb.RetireJackpotRequest(
            request_id=or_new(request_id),
            jackpot_id=jackpot_id,
            successor_id=successor_id,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.RetireJackpot, request)).movement


def coming_settings(jackpot: pb.Jackpot) -> JackpotSettings:
    """What a further change starts from, so that it does not drop one that is waiting."""
    return jackpot.next_settings if jackpot.HasField("next_settings") else jackpot.settings
