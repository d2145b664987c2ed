"""Where each log's vouched history ends in a database, and what lies outside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from croupier.journal import START, Forgery, Head, Journal
from croupier.journal.proofs import Proofs
from croupier.journal.vouchers import WRITER_OF
from croupier.runtime.errors import MissingKey
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.seals import KEY_ID_BYTES
from croupier.v1.audit_log_pb2 import Vouching
from croupier_auditor.checks.vouchers import forgery_finding

# A forger may add any number of logs, and an export's seal has a limited size.
_MOST_FORGERIES = 30

_VOUCHER_AT = "SELECT voucher FROM croupier.journal WHERE log = %s AND position = %s"
_LAST = """
    SELECT position, hash FROM croupier.journal WHERE log = %s AND position BETWEEN 1 AND %s
    ORDER BY position DESC LIMIT 1
"""
_HAS_VOUCHERS = """
    SELECT FROM pg_attribute WHERE attrelid = 'croupier.journal'::regclass AND attname = 'voucher'
"""


@dataclass
class VouchedEnds:
    heads: dict[str, Head] = field(default_factory=dict)
    forgeries: dict[str, Forgery] = field(default_factory=dict)


async def find_ends(journal: Journal, keys: Keys, depth: int) -> VouchedEnds:
    """`journal` must have no keys of its own. `depth` is as for `Proofs.vouched_head`."""
    proofs, ends = Proofs(journal.rows, keys), VouchedEnds()
    for log, end in (await journal.heads()).items():
        head = await proofs.vouched_head(log, end.position, depth=depth)
        if log in WRITER_OF:
            ends.heads[log] = head
        if forgery := await proofs.forgery(log, head, end.position):
            ends.forgeries[log] = forgery
    return ends


async def heads_to_audit(
    journal: Journal, keys: Keys, signed: Mapping[str, Head]
) -> tuple[dict[str, Head], Vouching | None]:
    """The vouched heads, and the evidence for them. A floor still at release 0.1.0 has none.

    A log whose vouchers end before its `signed` head was changed. It is read as far as that head,
    so that the audit can say where.
    """
    if keys.predates_vouchers:
        if await journal.rows(_HAS_VOUCHERS):
            raise MissingKey(
                f"The journal's vouchers cannot be checked with {keys.folder}. It needs the floor's"
                " *-voucher.*.pub files, and an upgrade from release 0.1.0 must be finished"
            )
        return await journal.heads(), None
    # The audit reads the whole chain, and says more of a break in it than a search for one could.
    ends = await find_ends(journal, keys, depth=0)
    forgeries = list(ends.forgeries.values())[:_MOST_FORGERIES]
    vouching = Vouching(forgeries=map(forgery_finding, forgeries))
    for log, head in ends.heads.items():
        if head.position < (signed_at := signed.get(log, START).position):
            ends.heads[log] = Head._make((await journal.rows(_LAST, (log, signed_at)) or [head])[0])
        for (voucher,) in await journal.rows(_VOUCHER_AT, (log, head.position)):
            if key := keys.voucher_public_keys(WRITER_OF[log]).get(voucher[:KEY_ID_BYTES]):
                vouching.vouchers.add(log=log, voucher=voucher, public_key=key.public_bytes_raw())
    return ends.heads, vouching
