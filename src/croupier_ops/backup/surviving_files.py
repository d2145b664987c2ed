"""What outlived the database, and is newer than the backup: keys, settings and checkpoints."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from croupier.journal import START, Head, Journal
from croupier.runtime.security.keys import KeyName, Keys
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_auditor.checkpoints.files import BadCheckpoint, heads_of, read_line, readable
from croupier_auditor.offline.source import ENTRIES_AT
from croupier_ops.backup.archive import SETTINGS
from croupier_ops.errors import UsageError

_WAY_OUT = "To go without them, give --checkpoints an empty folder"


def carry_keys(old: Path, new: Path) -> None:
    """A rotation since the backup stands, and so does the removal of a token key."""
    saved, surviving = dict(Keys(new).ids()), dict(Keys(old).ids())
    # Every backup has the identity key, so a forged one cannot pass by sharing no key at all.
    shared = [name for name in surviving if name in saved or name.purpose == "identity"]
    if any(saved.get(name) != surviving[name] for name in shared):
        raise UsageError(f"The keys in {old} are not the backup's, so that is another floor")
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
    """Terminals know the ports and the certificates of today, not those of the backup."""
    for name in SETTINGS:
        with suppress(FileNotFoundError, ValueError):
            write_private(new / name, json.dumps(json.loads((old / name).read_bytes()), indent=2))
    if (old / "tls").is_dir():
        shutil.copytree(old / "tls", new / "tls", dirs_exist_ok=True)


async def carry_checkpoints(old: Path, new: Path, after: int, keys: Keys, journal: Journal) -> int:
    """Adds those that follow the backup's last, and gives how many there were."""
    heads, public_keys = await journal.heads(), keys.checkpoint_public_keys()
    make_private_folder(new)
    # The latest entry of each log that they sign and the backup holds.
    shared: dict[str, Head] = {}
    count, forked = 0, False
    for file, lines in _later_lines(old, after):
        for line in lines:
            try:
                checkpoint = read_line(line, public_keys)
            except BadCheckpoint as bad:
                raise UsageError(f"The checkpoints in {file} have {bad}. {_WAY_OUT}") from None
            # After another restore they may rightly sign another history.
            forked |= checkpoint.HasField("restore")
            for log, head in heads_of(checkpoint).items():
                if not forked and head.position <= heads.get(log, START).position:
                    shared[log] = head
        copy = new / file.name
        write_private(copy, b"".join([copy.read_bytes() if copy.exists() else b"", *lines]))
        count += len(lines)
    places = list(shared), [head.position for head in shared.values()]
    if shared != {entry.log: entry.head for entry in await journal.entries(ENTRIES_AT, places)}:
        raise UsageError(
            f"The checkpoints in {old} sign another history than the backup's. {_WAY_OUT}"
        )
    for note in old.glob("look-*.pb"):
        write_private(new / note.name, note.read_bytes())
    return count


def _later_lines(folder: Path, number: int) -> Iterator[tuple[Path, list[bytes]]]:
    for file in sorted(folder.glob("[0-9]*.jsonl")):
        lines = [
            line + b"\n"
            for line in file.read_bytes().split(b"\n")[:-1]
            if any(checkpoint.number > number for checkpoint in readable(iter([line])))
        ]
        if lines:
            yield file, lines
