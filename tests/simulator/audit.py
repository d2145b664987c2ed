"""The real auditor's checks, over all that a run has stored."""

from croupier_auditor.checks.audit import Audit, AuditCursor, PriorState
from croupier_auditor.checks.control import ControlHistory
from croupier_auditor.checks.observer import AuditObserver
from croupier_auditor.checks.table import CheckContext
from tests.simulator.model.guarantees import Guarantee, require


def check_audit(logs, open_seal):
    findings = []
    context = CheckContext(findings.append, ControlHistory(), open_seal, AuditObserver())
    audit = Audit(context, AuditCursor(), PriorState())
    for _ in audit.run(lambda log, after: iter([logs[log][after:]]), last=True):
        pass
    require(not findings, Guarantee.HISTORY, "the auditor finds a fault", *findings[:3])
