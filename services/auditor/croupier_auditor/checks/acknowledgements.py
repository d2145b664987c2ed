"""Signed acknowledgements of findings, and what an audit log says is open and closed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from croupier.journal.entry import Entry
from croupier.runtime.security.signatures import verify_checkpoint
from croupier.v1.audit_log_pb2 import Acknowledgement, AuditEvent, Finding, SignedAcknowledgement
from croupier_auditor.checkpoints.format import Signer
from croupier_auditor.checks.findings import Check, Report, finding, finding_id

_LABEL = b"croupier/acknowledgement/1"


def signed(acknowledgement: Acknowledgement, keys: Signer) -> SignedAcknowledgement:
    key_id, signature = keys.sign_checkpoint(_LABEL + acknowledgement.SerializeToString())
    return SignedAcknowledgement(acknowledgement=acknowledgement, key=key_id, signature=signature)


@dataclass
class FindingsOnRecord:
    """Findings and acknowledgements, as the audit log has them."""

    # Open findings, by id. Freezes are left out, since the ledger says when they are over.
    unacknowledged: dict[str, Finding] = field(default_factory=dict)
    acknowledged_ids: set[str] = field(default_factory=set)
    acknowledgements: list[Acknowledgement] = field(default_factory=list)

    def read(
        self, entries: Iterable[Entry], public_keys: Mapping[str, bytes], report: Report
    ) -> None:
        for entry in entries:
            # An entry that cannot be decoded gets its finding from the check of columns.
            with suppress(DecodeError):
                if entry.kind == "finding":
                    self._add_finding(AuditEvent.FromString(entry.body).finding)
                elif entry.kind == "findings_acknowledged":
                    self._add_if_signed(entry, public_keys, report)

    def add(self, acknowledgement: Acknowledgement) -> None:
        self.acknowledgements.append(acknowledgement)
        for id_ in map(finding_id, acknowledgement.findings):
            self.acknowledged_ids.add(id_)
            self.unacknowledged.pop(id_, None)

    def _add_finding(self, found: Finding) -> None:
        if found.check != Check.FREEZE and (id_ := finding_id(found)) not in self.acknowledged_ids:
            self.unacknowledged[id_] = found

    def _add_if_signed(
        self, entry: Entry, public_keys: Mapping[str, bytes], report: Report
    ) -> None:
        claim = AuditEvent.FromString(entry.body).findings_acknowledged
        message = _LABEL + claim.acknowledgement.SerializeToString()
        if verify_checkpoint(public_keys, claim.key, message, claim.signature):
            self.add(claim.acknowledgement)
        else:
            expected = "an acknowledgement that the auditor signed"
            report(finding(Check.STAFF, entry, expected, "a signature that does not fit"))
