"""The archive's files in a mirror. They never change, so each is copied once."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pyrage.x25519 import Identity

from croupier.runtime.security.private_files import private_draft, sync_folder
from croupier.runtime.wall_clock import now_ms
from croupier_ops.backup.archive import ARCHIVE
from croupier_ops.mirror.frames import FRAME_BYTES, FrameWriter, first_tag, parts_of, sound_frames
from croupier_ops.mirror.layout import archive_folder


def uncopied(folder: Path, mirror: Path, public_key: str) -> list[Path]:
    """The files of a data folder's archive that the mirror lacks."""
    copied = {file.name for file in archive_folder(mirror, public_key).glob("*")}
    return sorted(file for file in (folder / ARCHIVE).glob("[!.]*") if file.name not in copied)


def copy_files(files: Iterable[Path], mirror: Path, public_key: str, secret: bytes) -> None:
    copies = archive_folder(mirror, public_key)
    for file in files:
        for folder in (copies.parent, copies):
            # Makes no parents, since a mirror that is gone must not reappear under its mount point.
            folder.mkdir(mode=0o700, exist_ok=True)
            sync_folder(folder.parent)
        with file.open("rb") as source, private_draft(copies / file.name) as out:
            frames = FrameWriter(out, public_key, secret, first_tag(secret, file.name))
            while chunk := source.read(FRAME_BYTES):
                frames.add("", chunk)
            frames.finish(now_ms())


def restore_file(copy: Path, file: Path, secret: bytes, keys: Sequence[Identity]) -> bool:
    """Decrypts a copy into the file, unless it is missing or damaged. Says whether it did."""
    frames = list(sound_frames(copy, secret, first_tag(secret, copy.name))) if copy.exists() else []
    if not (frames and frames[-1].time_ms):
        return False
    with private_draft(file) as out:
        for frame in frames:
            out.writelines(chunk for _, chunk in parts_of(frame, secret, keys))
    return True
