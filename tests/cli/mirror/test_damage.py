"""What a restore makes of a mirror that is damaged or forged."""

import os
import re
import shutil
from itertools import product

import pytest

from croupier_ops.backup.backup_key import BackupKey
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.mirror import generation
from croupier_ops.mirror.choosing import start_mirroring
from croupier_ops.mirror.frames import FrameWriter, first_tag, mirror_secret
from croupier_ops.mirror.progress import Progress
from tests.cli.mirror.harness import MirrorHarness


@pytest.fixture
async def states(harness, monkeypatch):
    """What each of four files of changes ends with."""
    monkeypatch.setattr(generation, "CHANGES_FILE_BYTES", 1)
    found = [harness.state()]
    for _ in range(3):
        harness.add_entries(2)
        await harness.copy()
        found.append(harness.state())
    assert len(harness.changes()) == 4
    return found


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def cut_short(file):
    os.truncate(file, file.stat().st_size - 2)


def swap_for_the_first(file):
    shutil.copy(file.with_name("changes-000001"), file)


def refusal(harness, moment_ms=0):
    with pytest.raises(UsageError) as refused, harness.read(moment_ms):
        pass
    return str(refused.value)


def advised_moment(said):
    return int(re.search(r"--at (\d+)", said)[1])


async def test_damage_is_refused_with_the_moment_that_still_restores(harness, states):
    for number, harm in product((1, 3), (os.unlink, flip_a_bit, cut_short, swap_for_the_first)):
        sound = (file := harness.changes()[number]).read_bytes()
        harm(file)
        said = refusal(harness)
        assert f"{file} is missing, cut short or altered" in said, harm
        assert refusal(harness, advised_moment(said) + 1) == said, harm
        assert await harness.restored(advised_moment(said)) == states[number - 1], harm
        file.write_bytes(sound)
    assert await harness.restored() == states[-1]


async def test_without_its_record_of_progress_the_end_is_not_taken_on_trust(harness, states):
    last, path = harness.changes()[-1], harness.generations()[0]
    last.unlink()
    progress = Progress.read(path)
    progress.changes_bytes.pop()
    (path / "progress.json").write_text(progress.model_dump_json())
    assert "progress.json is missing, cut short or altered" in refusal(harness)
    (path / "progress.json").unlink()
    assert await harness.restored(advised_moment(refusal(harness))) == states[2]


@pytest.mark.parametrize("harm", [os.unlink, flip_a_bit])
async def test_a_damaged_base_leads_to_the_generation_before(harness, harm):
    before = harness.state()
    (harness.generations()[0] / "changes-000001").rename(kept := harness.mirror / "kept")
    await harness.copy()
    older, newer = harness.generations()
    kept.rename(older / "changes-000001")
    harm(newer / "base.age")
    assert await harness.restored(advised_moment(refusal(harness))) == before


async def test_a_frame_made_with_only_the_public_key_is_not_applied(harness):
    progress = Progress.read(harness.generations()[0])
    with harness.changes()[-1].open("ab") as out:
        forged = FrameWriter(out, progress.public_key, b"a guess", bytes.fromhex(progress.last_tag))
        forged.add("keys/people", b"[]")
        forged.finish(progress.copied_ms + 1)
    assert await harness.restored() == harness.state()


async def test_a_generation_made_with_only_the_public_key_is_refused(harness, tmp_path):
    other = DataFolder.create(tmp_path / "other")
    BackupKey.read(harness.floor.path).save(other.path)
    start_mirroring(other, tmp_path / "forged")
    forger = MirrorHarness(other, harness.dsn, tmp_path / "forged", None)
    await forger.copy()
    await forger.close()
    [forged] = forger.generations()
    forged.rename(harness.mirror / forged.name)
    with pytest.raises(UsageError, match="not of the floor that its key was made for"):
        await harness.restored()


async def test_an_old_generation_cannot_pass_for_a_new_one(harness):
    [old] = harness.generations()
    shutil.copytree(old, old.with_name(old.name.replace("000001-", "000002-")))
    assert "is missing, cut short or altered" in refusal(harness)


@pytest.mark.parametrize("name", ["postgres/data/postgresql.conf", "keys/../../outside"])
async def test_no_frame_writes_outside_the_floors_files(harness, name):
    path, secret = harness.generations()[0], mirror_secret(harness.floor.keys)
    progress = Progress.read(path)
    with harness.changes()[0].open("wb") as out:
        frames = FrameWriter(out, progress.public_key, secret, first_tag(secret, path.name))
        frames.add(f"file/{name}", os.urandom(progress.changes_bytes[0]))
        frames.finish(progress.copied_ms)
    with pytest.raises(UsageError, match="not one of a floor's files"):
        await harness.restored()
