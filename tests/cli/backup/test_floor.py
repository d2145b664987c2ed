"""Backup and restore of a floor of `croupier up`, with play after the backup."""

import asyncio
import io
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import nats
import psycopg
import pytest

from croupier.bus.subjects import STREAM
from croupier.client.auditor import Auditor
from croupier.refusals import Refused
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_cli.connect.journal import verify_floor
from croupier_ops.backup.archive import read_backup
from croupier_ops.backup.backup_key import PASSPHRASE_VARIABLE
from croupier_ops.backup.opening import opened
from croupier_ops.backup.restore import RestoreRequest, restore_floor
from croupier_ops.errors import UsageError
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import database, running
from tests.dealer.harness import BALANCE, grand_prix, holdem
from tests.support.backups import PASSPHRASE, UNLOCKED, rewritten
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on
from tests.support.partial_floors import PLAY, running_only
from tests.support.waiting import eventually

TABLES = {"holdem": holdem(between_hands_ms=0), "prix": grand_prix(between_hands_ms=0)}


async def play_past_a_backup(floor, file):
    async with harness_on(floor) as harness:
        for table_id, settings in TABLES.items():
            await harness.deal(settings, keys=(f"{table_id}-a", f"{table_id}-b"), table_id=table_id)
            await harness.act(table_id)
        croupier("backup", file, data=floor.path, **UNLOCKED)
        saved = {table_id: harness.events(table_id) for table_id in TABLES}
        await play_a_hand_at_each(harness)
        for place in (("--data", floor.path), ("--data", f"{file}.new", "--old-data", floor.path)):
            assert "is running" in croupier("restore", file, *place, status=2, **UNLOCKED).stderr
        return harness.seats, saved, harness.facts("showdown", "prix")[0].secret


async def play_a_hand_at_each(harness):
    for table_id in TABLES:
        while not harness.facts("showdown", table_id):
            if (await harness.look(table_id=table_id)).turns:
                await harness.act(table_id)


@pytest.fixture(scope="module")
def mid_play(tmp_path_factory):
    """A stopped floor, and a backup from the middle of its first hands."""
    folder = tmp_path_factory.mktemp("night")
    floor, file = DataFolder.create(folder / "floor", demo=True), folder / "backup.zip"
    with running_only(floor, *PLAY, "auditor"):
        seats, saved, revealed = asyncio.run(play_past_a_backup(floor, file))
    yield SimpleNamespace(floor=floor, file=file, seats=seats, saved=saved, revealed=revealed)
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def passphrase(monkeypatch):
    monkeypatch.setenv(PASSPHRASE_VARIABLE, PASSPHRASE)


@pytest.fixture
def plain(mid_play, passphrase):
    """The ZIP file inside the backup."""
    with opened(mid_play.file, None, None) as (_, file, _):
        file.seek(0)
        return io.BytesIO(file.read())


@pytest.fixture
def copy(mid_play, tmp_path):
    return shutil.copytree(mid_play.floor.path, tmp_path / "floor")


def heads(floor):
    with database(floor) as dsn, psycopg.connect(dsn) as connection:
        return dict(
            connection.execute("SELECT log, max(position) FROM croupier.journal GROUP BY 1")
        )


def restore(file, folder):
    with read_backup(file) as backup:
        order = RestoreRequest(backup, folder, folder / "checkpoints", "")
        return asyncio.run(restore_floor(order))


async def sit_down_again(harness, table_id):
    async def seated(key):
        # The dealer hears of the reopening a moment after the wallet has answered.
        with suppress(Refused):
            return await harness.join(f"{table_id}-{key}", table_id=table_id)

    await harness.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_PAUSED)
    await eventually(lambda: seated("a"))
    assert await seated("b")
    await harness.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_OPEN)


async def play_on(floor, mid_play):
    async with harness_on(floor) as harness:
        # The floor is shut, so everyone is cashed out.
        await eventually(lambda: all(len(harness.facts("player_left", x)) == 2 for x in TABLES))
        for table_id, saved in mid_play.saved.items():
            *before, void = harness.events(table_id)[: len(saved) + 1]
            assert (before, void.hand_voided.cause) == (saved, VOID_CAUSE_RESTORE)
        for seat in mid_play.seats.values():
            assert (await harness.wallet.balance(seat.player_id)).total_cents == BALANCE
        croupier("reopen", "floor", data=floor.path)
        for table_id in TABLES:
            await sit_down_again(harness, table_id)
        await play_a_hand_at_each(harness)
        assert harness.facts("hand_voided", "prix")[0].secret == mid_play.revealed
        assert harness.facts("showdown", "prix")[0].secret != mid_play.revealed

        async with await nats.connect(floor.nats.url()) as client:

            async def on_the_bus():
                info = await client.jsm().stream_info(STREAM, "croupier.table.*.showdown")
                return info.state.subjects if len(info.state.subjects or ()) == 2 else None

            assert set((await eventually(on_the_bus)).values()) == {1}
        auditor = Auditor(harness.services.connect("auditor", floor.token(ROLE_AUDITOR)))
        assert not (await auditor.caught_up()).findings
        assert len((await auditor.find_hands()).hands) == 4


def test_a_restore_voids_open_hands_signs_the_loss_and_play_goes_on(mid_play, copy):
    assert stat.S_IMODE(mid_play.file.stat().st_mode) == 0o600
    croupier("keys", "rotate", data=copy)
    for file in copy.glob("keys/token.1.*"):
        file.unlink()

    said = croupier_json("restore", mid_play.file, "--reason", "disk fire", data=copy)
    floor, kept = DataFolder(copy), DataFolder(Path(said["kept"]))
    assert sorted(said["voided_at"]) == sorted(TABLES)
    lost = {loss["log"]: loss["last_position"] for loss in said["losses"]}
    assert {"ledger", "audit"} < lost.keys()
    assert lost.items() <= heads(kept).items()
    assert sorted(file.name for file in copy.glob("keys/token.*")) == ["token.2.key", "token.2.pub"]

    assert floor.is_demo
    with running(floor):
        asyncio.run(play_on(floor, mid_play))
        verdict = croupier("audit", "verify", data=copy).stdout
        assert "(disk fire; backup of " in verdict
        assert f"to {lost['ledger']}" in verdict
        # The same database, with no signed record of the restore.
        unsigned = croupier(
            "audit", "verify", "--checkpoints", kept.checkpoints, data=copy, status=1
        )
        assert "[checkpoint]" in unsigned.stdout


def test_a_stopped_floor_moves_to_a_new_folder_and_loses_nothing(mid_play, copy, tmp_path):
    croupier("backup", tmp_path / "last.zip", data=copy)
    said = croupier("restore", tmp_path / "last.zip", data=tmp_path / "new").stdout
    assert "No later checkpoint was found" in said
    assert "If the old database survives" in said and "must be entered again" in said
    verdict = verify_floor(DataFolder(tmp_path / "new"))
    assert (verdict.findings, list(verdict.restores[0].restore.losses)) == ([], [])
    assert "Lost: unknown" in croupier("audit", "verify", data=tmp_path / "new").stdout
    assert verdict.owed_to_players_cents == verify_floor(mid_play.floor).owed_to_players_cents


def test_a_newer_database_is_refused_by_up_and_by_backup(copy, tmp_path):
    with database(DataFolder(copy)) as dsn, psycopg.connect(dsn) as connection:
        connection.execute("INSERT INTO croupier.migrations VALUES (999)")
    for command in (["up"], ["backup", tmp_path / "backup.zip"]):
        assert "Run the newer release" in croupier(*command, data=copy, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["floor"]


def misdescribe(file, out, old, new):
    def change(members):
        members["about.json"] = members["about.json"].replace(old, new)

    rewritten(file, out, change)


def test_a_damaged_or_foreign_file_is_refused_before_anything_is_made(plain, tmp_path):
    whole, bad = plain.getvalue(), tmp_path / "bad.zip"

    def refused(why):
        with pytest.raises(UsageError, match=why):
            restore(bad, tmp_path / "new")
        assert list(tmp_path.iterdir()) == [bad]

    with ZipFile(plain) as backup:
        at = backup.getinfo("tables/journal").header_offset + 1_000
    for content in (b"", b"text", whole[:-100], whole[:at] + bytes(16) + whole[at + 16 :]):
        bad.write_bytes(content)
        refused("is damaged, or is not a backup")
    for why, old, new in [
        ("is not a backup in the format", b"backup/1", b"journal/1"),
        ("is not a backup in the format", b'"floor.json"', b'"../floor.json"'),
        ("the release that took it", b'"migration": ', b'"migration": 99'),
        ("is damaged", b'"people"', b'"absent"'),
    ]:
        misdescribe(plain, bad, old, new)
        refused(why)


def test_nothing_is_restored_over_another_floor_or_other_files(mid_play, tmp_path):
    other = DataFolder.create(tmp_path / "other")
    before = other.keys.ids()
    with pytest.raises(UsageError, match="are not the backup's"):
        restore(mid_play.file, other.path)
    assert Keys(other.keys.folder).ids() == before
    with pytest.raises(UsageError, match="holds other files"):
        restore(mid_play.file, tmp_path)


def test_a_backup_that_shares_no_key_with_the_floor_does_not_replace_it(plain, tmp_path):
    def renumber(members):
        members["about.json"] = members["about.json"].replace(b".1.", b".2.")
        members |= {name.replace(".1.", ".2."): content for name, content in members.items()}

    other = DataFolder.create(tmp_path / "other")
    with pytest.raises(UsageError, match="are not the backup's"):
        restore(rewritten(plain, tmp_path / "forged", renumber), other.path)


def test_a_backup_replaces_no_file(mid_play):
    assert "exists" in croupier("backup", mid_play.file, data=mid_play.floor.path, status=2).stderr
