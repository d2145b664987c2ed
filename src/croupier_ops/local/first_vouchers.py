"""Vouching, once, for what release 0.1.0 stored: its journal, PINs and passwords.

Whether that is still to do is written in the key folder, and never asked of the database.
"""

from psycopg import AsyncConnection

from croupier.journal import LOGS, Connection, Head, check_direct, migrate
from croupier.journal.queries import LAST_POSITION
from croupier.journal.schema import migrate_in_transaction
from croupier.journal.vouchers import vouch
from croupier.runtime.security.key_ids import check_keys, recorded_ids
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import sync_folder
from croupier_ops.errors import UsageError
from croupier_wallet.identity.secret_proofs import secret_tag

# An entry is proved by reading on to the next voucher, so they must not be far apart.
_ENTRIES_A_VOUCHER = 64
_ROWS_AT_ONCE = 5_000

_HEADS = """
    SELECT position, hash FROM croupier.journal WHERE log = %(log)s AND position = ANY(%(places)s)
"""
_NEXT = "SELECT min(position) FROM croupier.journal WHERE log = %s AND position > %s"
_SET_VOUCHERS = """
    UPDATE croupier.journal SET voucher = new.voucher
    FROM unnest(%b::bigint[], %b::bytea[]) AS new (position, voucher)
    WHERE log = %s AND journal.position = new.position
"""
_LACKS_VOUCHERS = """
    SELECT FROM croupier.journal WHERE NOT EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = 'croupier.journal'::regclass AND attname = 'voucher'
    ) LIMIT 1
"""


async def migrate_floor(admin_dsn: str, keys: Keys | None) -> None:
    """Brings the schema up to date, and vouches for the history if the keys say that it is due."""
    if keys is None or not keys.predates_vouchers:
        await _refuse_unvouched(admin_dsn, keys)
        await migrate(admin_dsn)
        return
    # Fails now if this is no floor's key folder, before any key is added to it.
    keys.identity_digest("")
    await check_direct(admin_dsn)
    async with await AsyncConnection.connect(admin_dsn) as connection:
        await migrate_in_transaction(connection)
        await vouch_for_history(connection, keys)
    end_vouching(keys)


async def vouch_for_history(connection: Connection, keys: Keys) -> None:
    """Does it in the caller's transaction. Call `end_vouching` before any service starts."""
    recorded = await recorded_ids(connection)
    check_keys(keys, recorded)
    if any(name.purpose.endswith("-voucher") for name in recorded.keys() - dict(keys.ids())):
        raise UsageError(
            f"This floor has had voucher keys, and {keys.folder} lacks them. Is it an older copy?"
        )
    keys.add_voucher_keys()
    await connection.execute("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
    for log in LOGS:
        await _vouch_for_log(connection, keys, log)
    await connection.execute("ALTER TABLE croupier.journal ENABLE ALWAYS TRIGGER append_only")
    await _tag_secrets(connection, keys)


def end_vouching(keys: Keys) -> None:
    keys.unvouched_mark.unlink(missing_ok=True)
    sync_folder(keys.folder)


async def _refuse_unvouched(admin_dsn: str, keys: Keys | None) -> None:
    """Leaves a journal of release 0.1.0 as it is, if nothing here can vouch for it."""
    async with await AsyncConnection.connect(admin_dsn) as connection:
        found = await connection.execute("SELECT WHERE to_regclass('croupier.journal') IS NULL")
        if found.rowcount or not (await connection.execute(_LACKS_VOUCHERS)).rowcount:
            return
    if keys is None:
        raise UsageError(
            "The journal has no vouchers, so nothing was migrated. If this is the upgrade from"
            " release 0.1.0, run this command once with --keys and the vault's key folder"
        )
    raise UsageError(
        f"The journal has no vouchers, and the keys in {keys.folder} will not vouch for it: only"
        " those of release 0.1.0 do, and only once. If they are this floor's, the database has"
        " been changed or put back. Restore a backup"
    )


async def _vouch_for_log(connection: Connection, keys: Keys, log: str) -> None:
    [(end,)] = await (await connection.execute(LAST_POSITION, (log,))).fetchall()
    after = 0
    while after < end:
        # Goes on from the next entry that is there, so that a gap of any size costs nothing.
        [(first,)] = await (await connection.execute(_NEXT, (log, after))).fetchall()
        after = min(first + _ENTRIES_A_VOUCHER * _ROWS_AT_ONCE, end)
        places = list(range(after, first - 1, -_ENTRIES_A_VOUCHER))
        found = await connection.execute(_HEADS, {"log": log, "places": places})
        heads = list(map(Head._make, await found.fetchall()))
        vouchers = [vouch(keys, log, head) for head in heads]
        await connection.execute(_SET_VOUCHERS, ([head.position for head in heads], vouchers, log))


async def _tag_secrets(connection: Connection, keys: Keys) -> None:
    people = await connection.execute("SELECT id, secret_hash FROM croupier.people")
    await connection.cursor().executemany(
        "UPDATE croupier.people SET secret_tag = %s WHERE id = %s",
        [(secret_tag(keys, *row), row[0]) async for row in people],
    )
