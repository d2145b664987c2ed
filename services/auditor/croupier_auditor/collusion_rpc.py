"""The calls about collusion, and who may see what."""

from croupier.refusals import CallReason, Refused
from croupier.runtime.security.identity import Caller
from croupier.v1 import collusion_pb2 as pb
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier_auditor.collusion.verdicts import hide_cards
from croupier_auditor.live.audit_log import to_the_end
from croupier_auditor.live.collusion_watch import CollusionWatch
from croupier_auditor.rpc import AuditorServicer

_PATIENCE_S = 5.0


class CollusionServicer:
    def __init__(self, auditor: AuditorServicer) -> None:
        self._auditor = auditor

    @property
    def _active_watch(self) -> CollusionWatch:
        if self._auditor.writer is None:
            raise Refused(CallReason.NOT_READY)
        return self._auditor.writer.collusion

    async def GetCollusion(
        self, request: pb.GetCollusionRequest, caller: Caller
    ) -> pb.GetCollusionResponse:
        watch = self._active_watch
        is_whole = await watch.catch_up(_PATIENCE_S if request.catch_up else 0)
        report = watch.report
        if caller.role != ROLE_AUDITOR:
            hide_cards(report)
        return pb.GetCollusionResponse(report=report, behind=not is_whole)

    async def RecordVerdict(
        self, request: pb.RecordVerdictRequest, caller: Caller
    ) -> pb.RecordVerdictResponse:
        # Finishes even if the caller hangs up, so that the count of open pairs stays right.
        verdict = await to_the_end(self._active_watch.record(request, caller))
        return pb.RecordVerdictResponse(verdict=verdict)
