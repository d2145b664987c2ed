"""What outlived the database, and is newer than the backup: keys, settings and checkpoints."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from croupier.journal import START, ArchiveError, Head, Journal
from croupier.journal.archive.records import SUFFIX
from croupier.runtime.security.key_files import KeyName
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import (
    make_private_folder,
    private_draft,
    write_private,
)
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import BadCheckpoint, heads_of, read_line
from croupier_auditor.offline.reveal_notes import note_files
from croupier_ops.backup.archive import SETTINGS
from croupier_ops.errors import UsageError

_ADVICE = "To go without them, give --checkpoints an empty folder"


def carry_keys(old: Path, new: Path) -> None:
    """Copies the surviving keys, so that later rotations and removals of token keys stand."""
    saved, surviving = dict(Keys(new).ids()), dict(Keys(old).ids())
    # Every backup has the identity key, so a forged one cannot pass by sharing no key at all.
    shared = [name for name in surviving if name in saved or name.purpose == "identity"]
    if any(saved.get(name) != surviving[name] for name in shared):
        raise UsageError(
            f"The keys in {old} are not the backup's, so that is another floor. If `up` made it"
            " by mistake, move its folder away. Or restore into a new folder, with --data"
        )
    if _newest_token(surviving) < _newest_token(saved):
        return
    oldest = min((name for name in surviving if name.purpose == "token"), default=None)
    for name in saved:
        if oldest and name.purpose == "token" and name < oldest:
            for file in new.glob(f"{name}.*"):
                file.unlink()
    for file in old.glob("[!.]*"):
        if file.is_file():
            write_private(new / file.name, file.read_bytes())


def _newest_token(names: Iterable[KeyName]) -> int:
    return max((name.generation for name in names if name.purpose == "token"), default=0)


def carry_settings(old: Path, new: Path) -> None:
    """Copies the surviving settings, since terminals know today's ports and certificates."""
    for name in SETTINGS:
        with suppress(FileNotFoundError, ValueError):
            write_private(new / name, json.dumps(json.loads((old / name).read_bytes()), indent=2))
    if (old / "tls").is_dir():
        shutil.copytree(old / "tls", new / "tls", dirs_exist_ok=True)


def gather_archives(folders: Iterable[Path], links: Path) -> None:
    """Links the files of several archives into one folder, for reading any old database.

    A file's name is unique to its content. Of two copies, that of the earlier folder is taken.
    """
    links.mkdir(exist_ok=True)
    for file in (file for folder in folders for file in folder.glob(f"*{SUFFIX}")):
        if not (links / file.name).is_symlink():
            (links / file.name).symlink_to(file.absolute())


async def carry_archive(journal: Journal, folder: Path) -> None:
    """Copies the listed files that a backup or a mirror lacked, if sound ones have survived."""
    for listed in await journal.files():
        if not (folder / listed.name).exists():
            with suppress(ArchiveError):
                (file := journal.archive.open(listed)).check()
                make_private_folder(folder)
                with file.path.open("rb") as source, private_draft(folder / listed.name) as out:
                    shutil.copyfileobj(source, out)


async def carry_checkpoints(old: Path, new: Path, after: int, keys: Keys, journal: Journal) -> int:
    """Copies the checkpoints that follow the backup's last, and gives how many there were."""
    heads, public_keys = await journal.heads(), keys.checkpoint_public_keys()
    make_private_folder(new)
    # The latest entry of each log that they sign and the backup holds.
    shared: dict[str, Head] = {}
    count, forked = 0, False
    for file, lines in CheckpointFolder(old).lines_after(after):
        for line in lines:
            try:
                checkpoint = read_line(line, public_keys)
            except BadCheckpoint as bad:
                raise UsageError(f"The checkpoints in {file} have {bad}. {_ADVICE}") from None
            # Stops comparing at a restore, after which they may rightly sign another history.
            forked |= checkpoint.HasField("restore")
            for log, head in heads_of(checkpoint).items():
                if not forked and head.position <= heads.get(log, START).position:
                    shared[log] = head
        copy = new / file.name
        write_private(copy, b"".join([copy.read_bytes() if copy.exists() else b"", *lines]))
        count += len(lines)
    places = [(log, head.position) for log, head in shared.items()]
    if shared != {entry.log: entry.head for entry in await journal.unchecked().at(places)}:
        raise UsageError(
            f"The checkpoints in {old} sign another history than the backup's. {_ADVICE}"
        )
    for note in note_files(old):
        write_private(new / note.name, note.read_bytes())
    return count
