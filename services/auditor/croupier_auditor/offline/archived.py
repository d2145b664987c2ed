"""The signed files that an audit starts after, and the little that it reads of them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from croupier.journal import LOGS, START, Entry, Head
from croupier.journal.archive import ArchiveError, ArchiveFile, ArchiveFolder, Listed
from croupier.v1.audit_log_pb2 import Finding
from croupier_auditor.checks.commitments import Commitments, shared_prefixes
from croupier_auditor.checks.findings import Check, Report, finding_in_log
from croupier_auditor.checks.saved_audit import Place, SavedAudit

COMMITMENTS_PART = "commitments"

# How many archived commitments are compared at a time. Each takes eight bytes.
_COMMITMENTS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Archived:
    """Files whose records have been checked. With none, an audit starts from the first entry."""

    folder: ArchiveFolder
    files: Sequence[Listed]

    @classmethod
    def if_resumable(cls, folder: ArchiveFolder, files: Sequence[Listed]) -> "Archived":
        """Raises `ArchiveError` if the last file's state cannot be read."""
        if not files:
            return cls(folder, ())
        # Imported late, since it is slow and an audit with no archive needs none of it.
        from croupier_auditor.offline.state_part import STATE_PART

        last = folder.open(files[-1])
        has_state = STATE_PART in last.part_names and last.part(STATE_PART)
        return cls(folder, files if has_state else ())

    @property
    def heads(self) -> dict[str, Head]:
        return self.files[-1].heads if self.files else dict.fromkeys(LOGS, START)

    @property
    def checkpoint(self) -> int:
        """The number of the checkpoint at which the files end."""
        return self.files[-1].record.checkpoint if self.files else 0

    def saved_audit(self) -> SavedAudit:
        if not self.files:
            return SavedAudit()
        from croupier_auditor.offline.state_part import STATE_JSON, STATE_PART

        return STATE_JSON.validate_json(self.folder.open(self.files[-1]).part(STATE_PART))[0]

    def entries_at(self, places: Sequence[Place]) -> list[Entry]:
        """The signed copies of these entries. The database and its catalogue are not asked."""
        found = []
        for log, position in places:
            holder = next((f for f in self.files if f.heads[log].position >= position), None)
            if holder and (entry := self.folder.open(holder).at(log, position)):
                found.append(entry)
        return found

    def stream(self, name: str) -> list[Entry]:
        return [e for listed in self.files for e in self.folder.open(listed).stream(name, 0)]

    def entries_after(self, log: str, position: int) -> Iterator[Entry]:
        for listed in self.files:
            if listed.heads[log].position > position:
                yield from self.folder.open(listed).after(log, position)

    def shared_prefixes(self, recent: Sequence[Commitments], report: Report) -> set[int]:
        """The prefixes of recent commitments that an archived hand has too."""
        shared, some = set(), Commitments()
        for listed in self.files:
            try:
                some.add_encoded(self.folder.open(listed).part(COMMITMENTS_PART))
            except ArchiveError as error:
                report(damage_finding(error))
            if some.count() >= _COMMITMENTS_AT_ONCE or listed is self.files[-1]:
                shared |= shared_prefixes(recent, some)
                some = Commitments()
        return shared

    def files_with(self, prefixes: Collection[int]) -> Iterator[ArchiveFile]:
        for listed in self.files:
            # `shared_prefixes` has reported the damage.
            with suppress(ArchiveError):
                own, file = Commitments(), self.folder.open(listed)
                own.add_encoded(file.part(COMMITMENTS_PART))
                if any(map(own.has, prefixes)):
                    yield file


NOTHING_ARCHIVED = Archived(ArchiveFolder(None), ())


def damage_finding(error: ArchiveError) -> Finding:
    return finding_in_log(Check.ARCHIVE, "", 0, "the archive as it was signed", str(error))
