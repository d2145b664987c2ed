"""What the copier stores, and how it comes through trouble."""

import errno
import os
import random
import shutil
import threading
from itertools import product
from zipfile import ZipFile

import psycopg
import pytest

from croupier.durations import DAY_MS
from croupier.runtime.wall_clock import now_ms
from croupier_ops.backup.backup_key import BackupKey
from croupier_ops.errors import UsageError
from croupier_ops.mirror import changes, copier, frames, generation
from croupier_ops.mirror.choosing import start_mirroring, stop_mirroring
from croupier_ops.mirror.frames import parts_of
from croupier_ops.mirror.layout import MARKER, awaits_mirror, generations
from tests.cli.mirror.harness import ADD_PERSON
from tests.support.waiting import eventually


def sizes(mirror):
    return {f: f.stat().st_size for f in mirror.glob("*/*") if f.name != "progress.json"}


def decrypted(harness):
    """Every byte that the key's holder can get out of the mirror."""
    found = b""
    for each, after in zip(all_ := generations(harness.mirror), [*all_[1:], None], strict=True):
        with harness.read(after.base_ms - 1 if after else 0) as (backup, _):
            base: ZipFile = backup.zip_file
            assert backup.frames[0].file.parent == each.path
            found += b"".join(map(base.read, base.namelist()))
            secret = frames.mirror_secret(harness.floor.keys)
            for frame in backup.frames:
                found += b"".join(part for _, part in parts_of(frame, secret, backup.origin.keys))
    return found


def days_pass(monkeypatch, days):
    for module in (copier, generation):
        monkeypatch.setattr(module, "now_ms", lambda: now_ms() + days * DAY_MS)


async def test_every_moment_gives_back_exactly_what_the_floor_had(harness, monkeypatch):
    for module in (changes, frames):
        monkeypatch.setattr(module, "FRAME_BYTES", 500)
    monkeypatch.setattr(generation, "CHANGES_FILE_BYTES", 5_000)
    chance, folder, moments = random.Random(17), harness.floor.path, {}
    for turn in range(12):
        harness.add_entries(chance.randrange(40), chance.choice(["ledger", "tables-3", "audit"]))
        harness.add_person(f'p{turn} "\\ Ž,(')
        someone = f"p{chance.randrange(turn + 1)} %"
        harness.run(
            "UPDATE croupier.people SET failed_tries = %s WHERE id LIKE %s", (turn, someone)
        )
        with (folder / f"checkpoints/{turn // 5:012}-1.jsonl").open("a") as checkpoints:
            checkpoints.write(f"line {turn}\n")
        if turn % 3 == 1:
            harness.run(
                "DELETE FROM croupier.people WHERE id IN ('First') OR id LIKE %s", (someone,)
            )
        if turn == 4:
            harness.floor.keys.rotate()
            (folder / "checkpoints/look-1.pb").write_bytes(b"a note")
        if turn == 9:
            harness.add_person("First")
        if turn == 7:
            (folder / "checkpoints/look-1.pb").unlink()
            (folder / "keys/token.1.pub").unlink()
            await harness.restart()
        moments[await harness.copy()] = harness.state()
    assert len(harness.generations()) == 1 and len(harness.changes()) > 3
    for moment in list(moments)[::2]:
        assert await harness.restored(moment) == moments[moment]
    assert await harness.restored() == harness.state()


async def test_a_row_whose_transaction_commits_late_is_not_missed(harness):
    with psycopg.connect(harness.dsn) as slow:
        slow.execute(ADD_PERSON, ("Slow", "Slow"))
        harness.add_person("Quick")
        await harness.copy()
    await harness.copy()
    assert await harness.restored() == harness.state()


async def test_an_append_only_table_is_restored_though_a_row_came_twice(harness, monkeypatch):
    set_aside = "INSERT INTO croupier.set_aside SELECT %s, * FROM croupier.journal"
    with psycopg.connect(harness.dsn) as slow:
        slow.execute(ADD_PERSON, ("Slow", "Slow"))
        harness.run(set_aside, ("in the base and after it",))
        days_pass(monkeypatch, 7)
        await harness.copy()
    harness.run(set_aside, ("later",))
    await harness.copy()
    assert await harness.restored() == harness.state()


async def test_a_line_that_is_being_written_is_copied_once_it_is_whole(harness):
    file = harness.floor.checkpoints / "000000000001-1.jsonl"
    file.write_text("one\ntw")
    moment = await harness.copy()
    file.write_text("one\ntwo\n")
    await harness.copy()
    assert (await harness.restored(moment))[f"checkpoints/{file.name}"] == b"one\n"
    assert await harness.restored() == harness.state()


async def test_only_what_is_new_is_copied(harness):
    harness.add_entries(200, size=1_000)
    harness.run(
        "INSERT INTO croupier.people (id, name, secret_hash, birth_date, document)"
        " SELECT n, md5(n::text), '', '', '' FROM generate_series(1, 500) AS n"
    )
    await harness.copy()
    before = sizes(harness.mirror)
    await harness.copy()
    assert sizes(harness.mirror) == before
    harness.add_entries(1)
    harness.run("UPDATE croupier.people SET failed_tries = 1 WHERE id = '7'")
    harness.run("DELETE FROM croupier.people WHERE id = '8'")
    await harness.copy()
    assert 0 < sum(sizes(harness.mirror).values()) - sum(before.values()) < 1_000
    await harness.restart()
    await harness.copy()
    assert sizes(harness.mirror).keys() == before.keys()


async def test_nothing_in_the_mirror_is_in_clear_or_open_to_others(harness):
    harness.add_person("Wilma Winner")
    await harness.copy()
    files = [file for file in harness.mirror.rglob("*") if file.is_file()]
    stored = b"".join(file.read_bytes() for file in files)
    identity_key = (harness.floor.keys.folder / "identity.1.key").read_bytes()
    for secret in (
        b"Wilma Winner",
        identity_key,
        harness.floor.postgres.passwords["wallet"].encode(),
    ):
        assert secret in decrypted(harness) and secret not in stored
    assert {path.stat().st_mode & 0o077 for path in harness.mirror.rglob("*")} == {0}


@pytest.mark.parametrize("failing_sync", range(3))
async def test_a_full_disk_is_reported_and_caught_up_after(harness, monkeypatch, failing_sync):
    before, syncs, real_sync = harness.state(), iter(range(99)), os.fsync

    def sync(descriptor):
        if next(syncs) >= failing_sync:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real_sync(descriptor)

    copied_ms = await harness.copy()
    harness.add_entries(5)
    harness.run("DELETE FROM croupier.people")
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", sync)
        await harness.copier.step()
    assert harness.copier.status.trouble == "No space left on device"
    assert harness.copier.status.copied_ms == copied_ms
    assert await harness.restored() in (before, harness.state())
    harness.add_entries(5)
    await harness.copy()
    assert await harness.restored() == harness.state()
    assert len(harness.generations()) == 1


async def test_a_kill_at_any_byte_of_a_copy_loses_only_that_copy(harness, monkeypatch):
    for module in (changes, frames):
        monkeypatch.setattr(module, "FRAME_BYTES", 200)
    [file], progress = harness.changes(), harness.generations()[0] / "progress.json"
    before, recorded, start = harness.state(), progress.read_bytes(), file.stat().st_size
    with harness.read() as (backup, _):
        whole = backup.frames
    harness.add_entries(8)
    await harness.copy()
    written = file.read_bytes()
    progress.write_bytes(recorded)
    for end in range(start, len(written), 29):
        file.write_bytes(written[:end])
        with harness.read() as (backup, _):
            assert backup.frames == whole
    assert await harness.restored() == before
    await harness.restart()
    await harness.copy()
    assert await harness.restored() == harness.state()
    assert len(harness.generations()) == 1


async def test_a_disk_that_is_unmounted_is_not_written_to_and_is_caught_up_after(harness):
    away = harness.mirror.rename(harness.mirror.with_name("away"))
    harness.add_entries(5)
    for has_mount_point in (False, True):
        if has_mount_point:
            harness.mirror.mkdir()
        await harness.copier.step()
        assert "is missing or empty. Mount its disk" in harness.copier.status.trouble
        assert harness.mirror.exists() == has_mount_point and not any(harness.mirror.glob("*"))
    away.replace(harness.mirror)
    await harness.copy()
    assert await harness.restored() == harness.state()
    assert len(harness.generations()) == 1


async def test_a_new_disk_is_taken_when_the_mirror_is_named_again(harness):
    shutil.rmtree(harness.mirror)
    await harness.copier.step()
    start_mirroring(harness.floor, harness.mirror)
    await harness.copy()
    assert await harness.restored() == harness.state()


async def test_another_floors_disk_is_left_alone(harness):
    (harness.mirror / MARKER).write_text('{"floor": "another"}')
    before = sizes(harness.mirror)
    harness.add_entries(1)
    await harness.copier.step()
    assert "is the mirror of another floor" in harness.copier.status.trouble
    assert sizes(harness.mirror) == before


async def test_two_copiers_never_share_a_mirror(harness):
    second = harness.new_copier()
    await second.step()
    assert "Another floor with the same keys" in second.status.trouble


async def test_a_file_that_is_lost_from_the_mirror_brings_a_new_base(harness):
    harms = os.unlink, lambda file: os.truncate(file, 100)
    for name, harm in product(("base.age", "changes-000001", "progress.json"), harms):
        before = harness.generations()
        harm(before[-1] / name)
        await harness.restart()
        await harness.copy()
        assert harness.generations()[:-1] == before, (name, harm)
        assert await harness.restored() == harness.state(), (name, harm)


@pytest.mark.parametrize("deleted", [(3, 5), (4, 4)], ids=["copied", "not copied"])
async def test_entries_that_leave_the_database_bring_a_new_base(harness, deleted):
    harness.add_entries(2)
    harness.run("ALTER TABLE croupier.journal RENAME TO full_journal")
    harness.run("CREATE TABLE croupier.journal (LIKE croupier.full_journal INCLUDING ALL)")
    harness.run(
        "INSERT INTO croupier.journal SELECT * FROM croupier.full_journal"
        " WHERE position NOT BETWEEN %s AND %s",
        deleted,
    )
    harness.run("DROP TABLE croupier.full_journal CASCADE")
    await harness.copy()
    assert len(harness.generations()) == 2
    assert await harness.restored() == harness.state()


@pytest.mark.parametrize("is_in_a_base", [False, True])
async def test_a_forged_entry_hides_no_true_one_and_clashes_with_none(
    harness, monkeypatch, is_in_a_base
):
    harness.forge(8)
    days_pass(monkeypatch, 7 * is_in_a_base)
    await harness.copy()
    harness.add_entries(2)
    await harness.copy()
    true = {row for row in harness.state()["journal"] if not row.startswith("(ledger,8,")}
    assert len(true) == 5 and true <= set((await harness.restored())["journal"])

    harness.run("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
    harness.run("DELETE FROM croupier.journal WHERE position = 8")
    harness.add_entries(5)
    await harness.copy()
    assert await harness.restored() == harness.state()
    assert len(harness.generations()) == (3 if is_in_a_base else 1)


async def test_changes_are_copied_while_a_base_is_being_written(harness, monkeypatch):
    go_on, real_add = threading.Event(), generation.add_floor

    async def slow_add(*arguments):
        go_on.wait(60)
        await real_add(*arguments)

    monkeypatch.setattr(generation, "add_floor", slow_add)
    days_pass(monkeypatch, 7)
    await harness.copier.step()
    harness.add_entries(4)
    harness.add_person("Meanwhile")
    await harness.copier.step()
    assert len(harness.generations()) == 1
    assert await harness.restored() == harness.state()
    go_on.set()
    await harness.copy()
    assert len(harness.generations()) == 2
    assert await harness.restored() == harness.state()


async def test_a_base_that_fails_leaves_no_draft_and_the_old_generation_goes_on(
    harness, monkeypatch
):
    async def no_room(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    days_pass(monkeypatch, 7)
    with monkeypatch.context() as full:
        full.setattr(generation, "add_floor", no_room)
        harness.add_entries(4)
        await harness.copier.catch_up()
    assert harness.copier.status.trouble == "No space left on device"
    assert not any(harness.mirror.glob(".*"))
    assert await harness.restored() == harness.state()

    async def has_a_new_base():
        await harness.copier.step()
        return len(harness.generations()) == 2

    await eventually(has_a_new_base)
    assert not harness.copier.status.trouble


async def test_an_erased_person_leaves_the_mirror_within_two_weeks(harness, monkeypatch):
    harness.add_person("Erin Erased")
    early = await harness.copy()
    harness.run("DELETE FROM croupier.people WHERE id = 'Erin Erased'")
    await harness.copy()
    assert "Erin" not in str((await harness.restored())["people"])
    for days, count in ((6, 1), (7, 2), (13, 2)):
        days_pass(monkeypatch, days)
        await harness.copy()
        assert len(harness.generations()) == count and b"Erin Erased" in decrypted(harness)
    days_pass(monkeypatch, 14)
    await harness.copy()
    assert len(harness.generations()) == 2 and b"Erin Erased" not in decrypted(harness)
    assert await harness.restored() == harness.state()
    with pytest.raises(UsageError, match="goes back only to"), harness.read(early):
        pass


async def test_a_new_backup_key_opens_the_end_and_the_old_one_earlier_moments(harness, tmp_path):
    early, before, old_key = await harness.copy(), harness.state(), harness.key
    harness.key = tmp_path / "new-key"
    BackupKey.with_private_key_in(harness.key, harness.floor.keys).save(harness.floor.path)
    await harness.copy()
    assert await harness.restored() == harness.state()
    harness.key = old_key
    assert await harness.restored(early) == before
    with pytest.raises(UsageError, match="That key does not open"), harness.read():
        pass


async def test_a_file_of_the_archive_waits_for_the_mirror_and_is_copied_once(harness, monkeypatch):
    floor = harness.floor
    floor.archive.mkdir()
    (file := floor.archive / "00000001-abc.archive").write_bytes(os.urandom(1_000))
    (floor.archive / ".draft").write_bytes(b"half")
    assert awaits_mirror(floor, file)
    await harness.copy()
    assert not awaits_mirror(floor, file)
    [copy] = harness.mirror.glob("archive/*/*")
    stored = copy.read_bytes()
    days_pass(monkeypatch, 7)
    await harness.copy()
    assert len(harness.generations()) == 2 and copy.read_bytes() == stored
    shutil.rmtree(harness.mirror)
    assert awaits_mirror(floor, file)
    stop_mirroring(floor)
    assert not awaits_mirror(floor, file)
