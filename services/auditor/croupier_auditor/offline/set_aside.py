"""Taking forged entries out of the journal, and getting that act into the audit log.

The entries move to `croupier.set_aside`. The same transaction leaves a record of the act, signed
with the auditor's key, which the audit log's writer then journals.
"""

import asyncio
import secrets
from collections.abc import Mapping
from hashlib import sha256

from croupier.journal import AUDIT_LOG, START, Connection, Head, Journal, Writer
from croupier.journal.proofs import TAKE_DEPTH
from croupier.runtime.errors import SetupError
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.v1.audit_log_pb2 import AuditEvent, EntriesSetAside
from croupier_auditor.checks.vouchers import forgery_finding
from croupier_auditor.offline.vouched_ends import VouchedEnds, find_ends

_LABEL = b"croupier/set-aside/1"
_PATIENCE_S, _POLL_S = 30.0, 0.2

_MOVE = """
    WITH forged AS (
        DELETE FROM croupier.journal
        WHERE log = %(log)s AND (position < 1 OR position > %(head)s) RETURNING *
    )
    INSERT INTO croupier.set_aside SELECT %(act)s, * FROM forged
"""
_MOVED = "SELECT * FROM croupier.set_aside WHERE act = %s ORDER BY log, position"
_ACTS = "SELECT id, record, signature FROM croupier.set_aside_acts"


async def find_forgeries(
    connection: Connection, keys: Keys, signed: Mapping[str, Head]
) -> VouchedEnds:
    """Finds what can be set aside. `signed` are the heads in the floor's last checkpoint."""
    ends = await find_ends(Journal.in_transaction(connection), keys, TAKE_DEPTH)
    for log, forgery in ends.forgeries.items():
        if ends.heads.get(log, START).position < signed.get(log, START).position:
            raise SetupError(
                f"{forgery}. But a checkpoint has signed {log} up to {signed[log].position}, so"
                " true history was changed, and setting it aside would lose it. Restore a backup"
                " from before the change"
            )
    return ends


async def move_aside(
    connection: Connection, keys: Keys, found: VouchedEnds, act: EntriesSetAside
) -> None:
    """Moves the entries in the owner's open transaction, and fills in `act`."""
    act.id, act.time_ms = secrets.token_hex(16), now_ms()
    act.forgeries.extend(map(forgery_finding, found.forgeries.values()))
    # This locks out every writer, so what is found next is still true at the commit.
    await connection.execute("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
    now = await find_forgeries(connection, keys, {})
    if now.forgeries != found.forgeries:
        raise SetupError("The forged entries have changed since they were shown. Run it again")
    for log in now.forgeries:
        place = {"act": act.id, "log": log, "head": now.heads.get(log, START).position}
        act.entries += (await connection.execute(_MOVE, place)).rowcount
    await connection.execute("ALTER TABLE croupier.journal ENABLE ALWAYS TRIGGER append_only")
    digest = sha256()
    async for row in connection.cursor().stream(_MOVED, (act.id,)):
        digest.update(ascii(row).encode())
    act.digest = digest.digest()
    record = act.SerializeToString()
    await connection.execute(
        "INSERT INTO croupier.set_aside_acts VALUES (%s, %s, %s)",
        (act.id, record, keys.sign_voucher("auditor", _LABEL + record)),
    )


async def unrecorded_acts(journal: Journal, keys: Keys) -> list[tuple[str, AuditEvent]]:
    """The acts that the audit log lacks, each with the request id that it is journalled under."""
    rows = await journal.rows(_ACTS)
    known = await journal.requests([_request(row[0]) for row in rows], [AUDIT_LOG]) if rows else {}
    acts = {
        _request(act.id): AuditEvent(entries_set_aside=act)
        for id_, record, signature in rows
        if _request(id_) not in known
        and keys.is_voucher("auditor", _LABEL + record, signature)
        and (act := EntriesSetAside.FromString(record)).id == id_
    }
    return sorted(acts.items(), key=lambda item: item[1].entries_set_aside.time_ms)


async def await_record(dsn: str, journal: Journal, keys: Keys, act: EntriesSetAside) -> None:
    """Returns once the act is in the audit log. If no auditor holds that log, this adds it."""
    try:
        async with asyncio.timeout(_PATIENCE_S), Writer.connect(dsn, keys) as writer:
            while not await journal.requests([_request(act.id)], [AUDIT_LOG]):
                for chain in await writer.take([AUDIT_LOG], now_ms()):
                    for key, event in await unrecorded_acts(journal, keys):
                        body = event.SerializeToString()
                        entry = chain.add("entries_set_aside", now_ms(), body, request=key)
                        await writer.append([entry])
                await asyncio.sleep(_POLL_S)
    except TimeoutError:
        raise SetupError(
            f"The entries were set aside, as the act {act.id}, but the auditor has not recorded"
            " that. See its log, and look for the act in `croupier report events`"
        ) from None


def _request(act_id: str) -> str:
    return f"set-aside/{act_id}"
