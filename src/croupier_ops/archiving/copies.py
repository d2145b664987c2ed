"""Copying an archive file to a bucket, so that history never rests on one volume alone."""

import hashlib
import shutil
from pathlib import Path

from croupier_ops.errors import UsageError


def copy_to_bucket(url: str, file: Path) -> None:
    """Returns once the copy has been read back. `url` is like s3://BUCKET/FOLDER."""
    # Imported here, since it is slow to load and most floors have no bucket.
    from pyarrow.fs import FileSystem

    with file.open("rb") as original:
        digest = hashlib.file_digest(original, "sha256").digest()
        original.seek(0)
        try:
            store, folder = FileSystem.from_uri(url)
            name = f"{folder}/{file.name}"
            with store.open_output_stream(name) as copy:
                shutil.copyfileobj(original, copy)
            with store.open_input_stream(name) as copy:
                copied_digest = hashlib.file_digest(copy, "sha256").digest()
        except (OSError, ValueError) as error:
            raise UsageError(f"{file.name} could not be copied to the bucket: {error}") from None
    if copied_digest != digest:
        raise UsageError(f"The bucket's copy of {file.name} differs from the file")
