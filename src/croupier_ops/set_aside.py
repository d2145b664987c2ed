"""Two people set forged entries aside. It needs no service, since a forgery may stop the wallet."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple, Self

from psycopg import AsyncConnection, IsolationLevel

from croupier.journal import (
    CONTROL_LOG,
    LEDGER_LOG,
    Chain,
    Connection,
    Journal,
    Writer,
    check_schema,
)
from croupier.roles import APPROVER_ROLES, OWNER
from croupier.runtime.security.key_ids import check_keys, recorded_ids
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.audit_log_pb2 import EntriesSetAside
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.offline.set_aside import await_record, find_forgeries, move_aside
from croupier_auditor.offline.vouched_ends import VouchedEnds
from croupier_ops.errors import UsageError
from croupier_wallet.books import roster
from croupier_wallet.books.records import LedgerState
from croupier_wallet.engine.book_digests import BookDigests
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.writer_session import StaleBooks, WalletWriter
from croupier_wallet.identity.secret_proofs import is_bound, matches

_SECRET = "SELECT secret_hash, secret_tag FROM croupier.people WHERE id = %s"


class Signer(NamedTuple):
    username: str
    password: str

    @property
    def staff_id(self) -> str:
        return roster.STAFF + self.username.strip().lower().removeprefix(roster.STAFF)


class SetAside:
    """The forged entries of a floor, as they were when it looked."""

    def __init__(
        self, dsn: str, connection: Connection, keys: Keys, archive: Path | None, found: VouchedEnds
    ) -> None:
        self.found = found
        self._dsn, self._connection, self._keys = dsn, connection, keys
        self._journal = Journal.in_transaction(connection, archive, keys=keys)

    @classmethod
    @asynccontextmanager
    async def look(
        cls, admin_dsn: str, keys: Keys, checkpoints: Path, archive: Path | None
    ) -> AsyncIterator[Self]:
        if not (last := CheckpointFolder(checkpoints).last()):
            raise UsageError(
                f"{checkpoints} has none of the floor's checkpoints. Name their folder"
            )
        async with await AsyncConnection.connect(
            admin_dsn, autocommit=True, connect_timeout=5
        ) as connection:
            await check_schema(connection)
            # With an older copy of the keys, what a newer key vouched for would pass for forged.
            check_keys(keys, await recorded_ids(connection))
            found = await find_forgeries(connection, keys, heads_of(last))
            yield cls(admin_dsn, connection, keys, archive, found)

    async def carry_out(
        self, reason: str, staff: Signer | None, approver: Signer | None
    ) -> EntriesSetAside:
        """With no `staff`, the first of the two people is the owner of the keys."""
        floor = await self._read_floor()
        act = EntriesSetAside(reason=reason, staff_id=OWNER)
        if staff:
            act.staff_id = await self._identify(floor, staff, (*APPROVER_ROLES, ROLE_AUDITOR))
        if approver:
            act.approver_id = await self._identify(floor, approver, APPROVER_ROLES)
        _check_two_people(floor, act.staff_id, act.approver_id)
        async with self._connection.transaction():
            await move_aside(self._connection, self._keys, self.found, act)
        await await_record(self._dsn, self._journal, self._keys, act)
        return act

    async def _read_floor(self) -> LedgerState:
        """The books at the ledger's vouched head, at one moment: a wallet may be running."""
        connection = self._connection
        await connection.set_isolation_level(IsolationLevel.REPEATABLE_READ)
        async with connection.transaction():
            store = _UnsavedStore(
                self._journal, Writer.in_transaction(connection, self._keys), self._keys
            )
            logs = [Chain(log, await self._journal.head(log)) for log in (LEDGER_LOG, CONTROL_LOG)]
            try:
                writer = await WalletWriter.begin(store, *logs)
            except StaleBooks:
                writer = await WalletWriter.begin(store, *logs)
        await connection.set_isolation_level(None)
        return writer.ledger_writer.books.floor

    async def _identify(self, floor: LedgerState, signer: Signer, roles: Collection[int]) -> str:
        staff_id = signer.staff_id
        staff = floor.staff.get(staff_id)
        rows = await self._journal.rows(_SECRET, (staff_id,)) if staff else []
        if not (
            staff
            and rows
            and not staff.revoked
            and is_bound(self._keys, staff_id, rows[0][0], rows[0][1], staff.secret_digest)
            and await asyncio.to_thread(matches, self._keys, rows[0][0], signer.password)
        ):
            raise UsageError(f"The username {signer.username[:50]!r} or its password is wrong")
        if staff.role not in roles:
            raise UsageError(f"The role of {staff_id} does not allow this")
        return staff_id


def _check_two_people(floor: LedgerState, staff_id: str, approver_id: str) -> None:
    if not approver_id:
        # With nobody to ask, the owner acts alone: a stopped wallet can add no staff.
        working = (each for each in floor.staff.values() if not each.revoked)
        if staff_id != OWNER or any(each.role in APPROVER_ROLES for each in working):
            raise UsageError("A supervisor must approve: give --approver USERNAME")
    elif approver_id == staff_id:
        raise UsageError("Nobody approves their own act")
    for setter, other in ((approver_id, staff_id), (staff_id, approver_id)):
        if setter and roster.password_setter(floor, other) == setter:
            raise UsageError(f"{setter} set the password of {other}, and could be both")


class _UnsavedStore(PostgresStore):
    """Keeps in memory what a wallet would save or drop, since this holds no lease."""

    def __init__(self, journal: Journal, writer: Writer, keys: Keys) -> None:
        super().__init__(journal, writer, keys)
        self._changed: dict[str, str] = {}
        self._dropped = False

    async def records(self, keys: Collection[str]) -> dict[str, str]:
        saved = {} if self._dropped else await super().records(keys)
        return saved | {key: self._changed[key] for key in keys if key in self._changed}

    async def save(self, records: Mapping[str, str]) -> None:
        self._changed |= records

    async def drop_records(self) -> None:
        self._changed, self._dropped, self._digests = {}, True, BookDigests(self._keys)
