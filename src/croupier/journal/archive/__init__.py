"""Old history in signed, compressed files, and the catalogue that finds it."""

from croupier.journal.archive.folder import ArchiveFile, ArchiveFolder
from croupier.journal.archive.records import ArchiveError, Listed

__all__ = ["ArchiveError", "ArchiveFile", "ArchiveFolder", "Listed"]
