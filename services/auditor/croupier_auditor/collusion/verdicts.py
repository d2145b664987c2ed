"""What people have decided about pairs, and what each role is shown of a report."""

from collections.abc import Iterable
from math import floor

from croupier.journal import Entry
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier.v1.collusion_pb2 import CollusionReport, CollusionVerdict

VERDICT_KIND = "collusion_verdict"
# A pair is open again when its score has risen by this much since its verdict.
REOPEN_SCORE = 3


class Verdicts:
    def __init__(self) -> None:
        self._latest: dict[tuple[str, ...], CollusionVerdict] = {}

    def read(self, audit_log: Iterable[Entry]) -> None:
        for entry in audit_log:
            if entry.kind == VERDICT_KIND:
                self.add(AuditEvent.FromString(entry.body).collusion_verdict)

    def add(self, verdict: CollusionVerdict) -> None:
        self._latest[tuple(verdict.players)] = verdict

    def applied_to(self, report: CollusionReport) -> CollusionReport:
        judged = CollusionReport()
        judged.CopyFrom(report)
        for pair in (*judged.flagged, *judged.unflagged):
            if verdict := self._latest.get(tuple(sorted(pair.players))):
                pair.verdict.CopyFrom(verdict)
            is_new = not verdict or pair.score >= verdict.score + REOPEN_SCORE
            pair.open = is_new and pair.score >= report.flag_score
        return judged


def hide_cards(report: CollusionReport) -> None:
    """Leaves what a supervisor may see. A fine change of score could tell of one hand's cards."""
    report.ClearField("unflagged")
    for pair in report.flagged:
        pair.score = floor(pair.score)
        for name in ("given_big_blinds", "usual_big_blinds", "signs", "worst_hands"):
            pair.ClearField(name)
    report.flagged.sort(key=lambda pair: (-pair.score, sorted(pair.players)))
