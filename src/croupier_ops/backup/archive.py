"""What a backup holds: a ZIP of the database's tables and the floor's files."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Final, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pydantic import BaseModel, FailFast, StringConstraints, ValidationError

from croupier.journal import Connection
from croupier.journal.schema import migrations
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder, private_draft
from croupier_auditor.offline.journal_file import ZIP_DAMAGE
from croupier_ops.backup.backup_key import BACKUP_KEY, fingerprint
from croupier_ops.backup.opening import Ask, Origin, opened
from croupier_ops.errors import UsageError

FORMAT: Final = "croupier-backup/1"
# What a backup keeps of a data folder, or of the folder of `prepare` or `deploy secrets`.
SETTINGS = (
    "floor.json",
    "postgres-passwords.json",
    "nats-passwords.json",
    "server-passwords.json",
    BACKUP_KEY,
)
ARCHIVE = "archive"
FOLDERS = ("keys", "seeds", "tls", "checkpoints", ARCHIVE)

_ABOUT = "about.json"
_MAX_ABOUT_BYTES = 16 << 20
# Sizes are limited since the floor reads each file whole. A full checkpoint file is about 10 MB.
_MAX_SETTING_BYTES, _MAX_FILE_BYTES = 1 << 20, 64 << 20


# A relative path in which no name starts with a dot, so that it cannot lead out of its folder.
_INSIDE = r"^[^./\x00][^/\x00]*(/[^./\x00][^/\x00]*)*$"
_InsidePath = Annotated[str, StringConstraints(pattern=_INSIDE)]


class About(BaseModel):
    format: Literal["croupier-backup/1"] = FORMAT
    taken_ms: int
    migration: int
    tables: Annotated[list[str], FailFast()] = []
    files: Annotated[list[_InsidePath], FailFast()] = []


class Backup:
    def __init__(self, zip_file: ZipFile, about: About, origin: Origin) -> None:
        self.zip_file, self.about, self.origin = zip_file, about, origin
        # Files of the floor's that it should hold and does not.
        self.lost_files: list[str] = []

    def add_table(self, table: str) -> IO[bytes]:
        self.about.tables.append(table)
        return self.zip_file.open(f"tables/{table}", "w", force_zip64=True)

    def add_file(self, name: str, content: bytes) -> None:
        self.about.files.append(name)
        self.zip_file.writestr(f"files/{name}", content)

    def table(self, table: str) -> IO[bytes]:
        return self.zip_file.open(f"tables/{table}")

    def unpack_files(self, folder: Path) -> None:
        needed = sum(self.zip_file.getinfo(f"files/{name}").file_size for name in self.about.files)
        if needed > (free := shutil.disk_usage(folder).free):
            raise UsageError(f"The backup's files need {needed:,} bytes, and {free:,} are free")
        for name in self.about.files:
            make_private_folder((folder / name).parent)
            with (
                self.zip_file.open(f"files/{name}") as member,
                private_draft(folder / name) as file,
            ):
                shutil.copyfileobj(member, file)
        self._check_origin(Keys(folder / "keys"))

    async def load_later_rows(self, connection: Connection) -> None:
        """Adds the rows that came after its tables were dumped. Only a mirror has any."""

    def _check_origin(self, keys: Keys) -> None:
        """Refuses another floor's backup, by the keys that it holds."""
        found, expected = fingerprint(keys), self.origin.floors
        if expected and found not in expected:
            raise UsageError(
                f"This backup is not of the floor that its key was made for. It is of the floor"
                f" {found}, and the key is for {', '.join(expected)}. Someone else may have made it"
            )


def is_floor_file(name: str) -> bool:
    """Only known files are let in: a postgresql.conf could have Postgres run any program."""
    folder, _, inside = name.partition("/")
    is_known = name in SETTINGS or bool(inside and folder in FOLDERS)
    return is_known and bool(re.fullmatch(_INSIDE, name))


def check_size(name: str, size_bytes: int) -> None:
    """Refuses a file that is too large. Backup and restore both check, so that they agree."""
    # The floor reads an archive file a part at a time.
    if name.startswith(f"{ARCHIVE}/"):
        return
    is_small = name in SETTINGS or name.startswith("keys/")
    if size_bytes > (limit := _MAX_SETTING_BYTES if is_small else _MAX_FILE_BYTES):
        raise UsageError(
            f"{name} has {size_bytes:,} bytes. A backup holds no such file over {limit >> 20} MiB"
        )


@contextmanager
def new_backup(out: IO[bytes], taken_ms: int, migration: int) -> Iterator[Backup]:
    # The fastest compression: hashes and seals do not shrink, so a higher level gains little.
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as zip_file:
        about = About(taken_ms=taken_ms, migration=migration)
        yield Backup(zip_file, about, Origin())
        zip_file.writestr(_ABOUT, about.model_dump_json(indent=2))


@contextmanager
def read_backup(
    path: Path,
    key_file: Path | None = None,
    scratch_folder: Path | None = None,
    ask: Ask | None = None,
) -> Iterator[Backup]:
    """Opens a backup and checks all of it, so that damage is refused before anything changes."""
    with opened(path, key_file, scratch_folder, ask) as (name, file, origin):
        try:
            zip_file = ZipFile(file)
            _check_compression(zip_file)
            about = _about(name, zip_file)
            _check_files(zip_file, about)
            _check_whole(zip_file, about)
        except ZIP_DAMAGE as damage:
            raise UsageError(f"{name} is damaged, or is not a backup: {damage}") from None
        yield Backup(zip_file, about, origin)


def _check_compression(zip_file: ZipFile) -> None:
    """Refuses bzip2 and LZMA, which zipfile expands with no bound however little is read."""
    for member in zip_file.infolist():
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"{member.filename[:100]} is not compressed with Deflate")


def _about(name: str, zip_file: ZipFile) -> About:
    try:
        with zip_file.open(_ABOUT) as member:
            about = About.model_validate_json(member.read(_MAX_ABOUT_BYTES))
    except (KeyError, ValidationError):
        raise UsageError(f"{name} is not a backup in the format {FORMAT}") from None
    if about.migration > (ours := max(migrations())):
        raise UsageError(
            f"{name} holds a database at migration {about.migration}, and this release of Croupier"
            f" is at {ours}. Restore it with the release that took it, or a later one"
        )
    return about


def _check_files(zip_file: ZipFile, about: About) -> None:
    for name in about.files:
        if not is_floor_file(name):
            raise ValueError(f"{name[:100]} is not one of a floor's files")
        check_size(name, zip_file.getinfo(f"files/{name}").file_size)


def _check_whole(zip_file: ZipFile, about: About) -> None:
    names = [*(f"tables/{name}" for name in about.tables), *(f"files/{x}" for x in about.files)]
    if len(set(names)) < len(names):
        raise ValueError("it lists a part twice")
    for name in names:
        with zip_file.open(name) as member:
            # Reads to the end, which is where zipfile compares the checksum.
            while member.read(1 << 20):
                pass
