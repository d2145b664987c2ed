"""Puts backups and key rotations in the audit log, also those made while the floor was stopped."""

import asyncio
from contextlib import suppress
from pathlib import Path

from croupier.journal import AUDIT_LOG, Journal
from croupier.outage import Outage
from croupier.roles import OWNER
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import AuditEvent, KeysRotated
from croupier_auditor.live.audit_log import AuditLog
from croupier_auditor.offline.upkeep_notes import FILES, event_in, name_of

_POLL_S = 2.0

_NOTES = "SELECT note FROM croupier.upkeep_notes WHERE length(note) < 2000 LIMIT 200"
_DELETE_NOTE = "DELETE FROM croupier.upkeep_notes WHERE note = %s"


class UpkeepRecorder:
    def __init__(
        self, journal: Journal, audit_log: AuditLog, keys: Keys, checkpoints: Path
    ) -> None:
        self._journal, self._audit_log = journal, audit_log
        self._keys, self._checkpoints = keys, checkpoints
        # The first generation is no rotation.
        self._generations = {1}
        self._unproven = Outage("a note of a backup is not recorded", max_causes=1)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            await self.record_new()

    async def record_new(self) -> None:
        await self._record_rotations()
        for file in sorted(self._checkpoints.glob(FILES)):
            with suppress(FileNotFoundError, PermissionError):
                if await self._record_note(file.read_bytes()):
                    file.unlink()
        for (note,) in await self._journal.rows(_NOTES):
            if await self._record_note(note):
                await self._journal.rows(_DELETE_NOTE, (note,))

    async def _record_rotations(self) -> None:
        """Reads them from the keys themselves, so that no way of rotating can go unrecorded."""
        for file in sorted(self._keys.folder.glob("checkpoint.*.pub")):
            generation = file.name.split(".")[1]
            if generation.isdecimal() and int(generation) not in self._generations:
                written_ms = file.stat().st_mtime_ns // 1_000_000
                rotated = KeysRotated(generation=int(generation), written_ms=written_ms)
                await self._record_once(f"keys-{generation}", AuditEvent(keys_rotated=rotated))
                self._generations.add(int(generation))

    async def _record_note(self, note: bytes) -> bool:
        if event := event_in(note, self._keys.checkpoint_public_keys()):
            await self._record_once(name_of(note), event)
            return True
        # It is kept, since its key may be of a generation that this auditor has yet to be given.
        self._unproven.report("it is damaged, or is not signed by a key in the auditor's folder")
        return False

    async def _record_once(self, name: str, event: AuditEvent) -> None:
        request = f"{OWNER}/upkeep/{name}"
        if not await self._journal.requests([request], [AUDIT_LOG]):
            await self._audit_log.append([(request, event)])
