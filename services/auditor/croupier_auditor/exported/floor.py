"""An export that answers the SDK's `Auditor`, in this process."""

from collections.abc import AsyncIterator, Callable
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

from croupier.client.auditor import Auditor
from croupier.client.connection import Connection
from croupier.games.events import Fact
from croupier.refusals import Refused
from croupier.roles import OWNER
from croupier.runtime.security.identity import Caller
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.audit_log_pb2 import AuditEvent
from croupier_auditor.exported.cache import Watcher, indexed
from croupier_auditor.exported.sqlite import SqliteJournal
from croupier_auditor.history_rpc import HistoryServicer
from croupier_auditor.offline.journal_file import ExportFile
from croupier_auditor.queries.days import Days
from croupier_auditor.reasons import HistoryReason

_READER = Caller(OWNER, ROLE_AUDITOR)


class ExportedFloor:
    """Opening one audits it, unless that was done before. Use it in one thread.

    It raises `NotAnExport`, `DamagedFile` or `AlteredExport` for a file that cannot be believed.
    """

    def __init__(
        self, file: ExportFile, watcher: Watcher = lambda events: nullcontext(lambda done: None)
    ) -> None:
        self.file, self._database = file, indexed(file, watcher)
        [(self.open_findings, is_too_old)] = self._database.raw.execute("SELECT * FROM verdict")
        servicer = _ExportServicer(SqliteJournal(self._database), file.seal.time_ms, is_too_old)
        self.auditor = Auditor(cast(Connection, _InProcess(servicer)))

    @classmethod
    def open(cls, path: str | PathLike[str], keys: str | PathLike[str] | None) -> Self:
        """`keys` is the floor's public key or a folder of them. None takes the file's own word."""
        return cls(ExportFile.signed_by(Path(path), None if keys is None else Path(keys)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._database.close()


class _ExportServicer(HistoryServicer):
    def __init__(self, journal: SqliteJournal, sealed_ms: int, is_too_old: bool) -> None:
        super().__init__(journal)
        self._sealed_ms, self._is_too_old = sealed_ms, is_too_old

    async def _is_behind(self) -> bool:
        return self._is_too_old

    async def _has_checked(self, days: Days) -> bool:
        return not self._is_too_old

    def _now_ms(self) -> int:
        return self._sealed_ms

    def _secret(self, end: Fact) -> bytes:
        raise Refused(HistoryReason.NEEDS_THE_FLOOR, "a look at hidden cards is journalled there")

    async def _record(self, event: AuditEvent) -> None:
        raise Refused(HistoryReason.NEEDS_THE_FLOOR)


class _InProcess:
    """Stands in for a `Connection` and its channel. A stub's method is just the call's name."""

    def __init__(self, servicer: HistoryServicer) -> None:
        self._servicer, self.channel = servicer, self

    def unary_unary(self, path: str, **options: object) -> str:
        return path.rpartition("/")[2]

    unary_stream = unary_unary

    async def call(self, name: str, request: object, **options: object) -> Any:
        return await self._handler(name)(request, _READER)

    def stream(self, name: str, request: object) -> AsyncIterator[Any]:
        if getattr(request, "follow", False):
            raise Refused(HistoryReason.NEEDS_THE_FLOOR, "an export has nothing to follow")
        return cast(AsyncIterator[Any], self._handler(name)(request, _READER))

    def _handler(self, name: str) -> Callable[..., Any]:
        if not hasattr(self._servicer, name):
            raise Refused(HistoryReason.NEEDS_THE_FLOOR, name)
        return cast(Callable[..., Any], getattr(self._servicer, name))
