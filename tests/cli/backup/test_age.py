import errno
import io
import os
import random
from types import SimpleNamespace

import pyrage
import pytest
from pyrage.x25519 import Identity

from croupier_ops.backup import age, scratch

KEY = Identity.generate()
PUBLIC_KEY = str(KEY.to_public())


@pytest.mark.parametrize("size", [0, 1, 65_536, 1_000_000])
def test_a_file_with_a_further_stanza_is_an_age_file_for_one_key(size):
    content, out = random.Random(size).randbytes(size), io.BytesIO()
    with age.encrypting(out, PUBLIC_KEY, b"-> note hello\n\n") as plain:
        plain.write(content)
    assert pyrage.decrypt(out.getvalue(), [KEY]) == content
    assert age.stanza_argument(out.getvalue(), b"note") == b"hello"
    assert out.getvalue().count(b"\n-> X25519 ") == 1


def test_what_a_failure_leaves_in_a_pipe_never_decrypts():
    out = io.BytesIO()
    with pytest.raises(KeyboardInterrupt), age.encrypting(out, PUBLIC_KEY) as plain:
        plain.write(bytes(1_000_000))
        raise KeyboardInterrupt
    with pytest.raises(age.Damaged):
        age.decrypt(out.getvalue(), io.BytesIO(), len, [KEY])


@pytest.mark.parametrize(
    ("size", "free_bytes"), [(10, 0), (1_000_000, 500_000), (100_000, 100_000)]
)
def test_a_full_disk_is_reported_as_such_however_late_it_fills(size, free_bytes):
    def write(data):
        nonlocal free_bytes
        if (free_bytes := free_bytes - len(data)) < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    out = SimpleNamespace(write=write)
    with pytest.raises(OSError, match="No space"), age.encrypting(out, PUBLIC_KEY) as plain:
        plain.write(bytes(size))
    with pytest.raises(OSError, match="No space"):
        age.decrypt(pyrage.encrypt(b"text", [KEY.to_public()]), io.BytesIO(), write, [KEY])


def test_a_passphrase_costs_the_same_on_every_machine_and_a_file_cannot_ask_for_any_cost():
    locked = age.lock(b"key", "passphrase")
    assert age.stanza_argument(locked, b"scrypt") == b"18"
    assert age.unlock(locked, "passphrase") == b"key"
    with pytest.raises(age.Damaged, match="memory"):
        age.unlock(locked.replace(b" 18\n", b" 24\n", 1), "passphrase")


def test_a_scratch_file_reads_from_anywhere_and_has_nothing_clear_on_disk(tmp_path, monkeypatch):
    disk, content = tmp_path / "disk", b"".join(b"secret %d" % n for n in range(100_000))
    monkeypatch.setattr(scratch, "TemporaryFile", lambda **_: disk.open("w+b", buffering=0))
    with scratch.scratch_file(tmp_path) as file:
        file.write(content[:7])
        file.flush()
        file.write(content[7:])
        for place in (1_000_003, 17, 500_000, 0):
            file.seek(place)
            assert file.read(70_001) == content[place : place + 70_001]
    assert disk.stat().st_size == len(content)
    assert b"secret" not in disk.read_bytes()
