"""Findings for entries that no writer vouched for, and the vouchers in an export's seal."""

from collections.abc import Iterator
from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from croupier.journal.vouchers import WRITER_OF, Forgery, VoucherChecker, vouches_for
from croupier.runtime.security.seals import KEY_ID_BYTES
from croupier.runtime.security.signatures import is_signed
from croupier.v1.audit_log_pb2 import Checkpoint, Finding, Vouching
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.checks.findings import Check, finding, finding_in_log


def forgery_finding(forgery: Forgery) -> Finding:
    first, later = forgery.first, forgery.entries - 1
    actual = f"a forged {first.kind[:50]!r} of {first.stream[:100]!r}, hash {first.hash[:32].hex()}"
    if later:
        actual += f", and {later:,} more"
    found = finding(Check.VOUCHER, first, _expected(first.log), actual)
    found.log, found.table_id = found.log[:50], found.table_id[:100]
    return found


def check_seal(seal: Checkpoint, keys: VoucherChecker | None) -> Iterator[Finding]:
    """Checks the voucher of each exported head, with the seal's own public key if given none."""
    vouchers = {each.log: each for each in seal.vouching.vouchers}
    for log, head in heads_of(seal).items():
        given = vouchers.get(log, Vouching.Voucher())
        if not vouches_for(keys or _OneKey(given.public_key), log, head, given.voucher):
            actual = "a head whose voucher does not fit the public keys"
            yield finding_in_log(Check.VOUCHER, log, head.position, _expected(log), actual)


@dataclass
class _OneKey:
    public_key: bytes

    def is_voucher(self, service: str, data: bytes, voucher: bytes) -> bool:
        try:
            key = Ed25519PublicKey.from_public_bytes(self.public_key)
        except ValueError:
            return False
        return is_signed(key, data, voucher[KEY_ID_BYTES:])


def _expected(log: str) -> str:
    return f"an entry that the {WRITER_OF.get(log, 'floor')} vouched for"
