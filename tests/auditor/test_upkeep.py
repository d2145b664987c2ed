"""Backups and key rotations are significant events, whether the floor was running or not."""

import csv
import shutil

import httpx
import pytest

from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.audit_log_pb2 import AuditEvent, BackupTaken
from croupier_auditor.offline.upkeep_notes import leave_in_database
from croupier_console.web.cookies import Cookie, Cookies
from croupier_ops.local.supervisor import running
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier
from tests.support.waiting import eventually, wait_until
from tests.tracing.observed import logged

KINDS = ("backup_taken", "backup_key_set", "keys_rotated")
IN_WORDS = {
    "en": ("Backup taken", "Backup key set", "Keys rotated"),
    "fr": ("Sauvegarde effectuée", "Clé de sauvegarde définie", "Clés renouvelées"),
    "sk": ("Záloha vytvorená", "Kľúč záloh nastavený", "Kľúče obmenené"),
}


def reported(floor, count):
    def events():
        report = croupier("report", "events", "--format=csv", data=floor.path).stdout
        rows = [row for row in csv.DictReader(report.splitlines()) if row["kind"] in KINDS]
        return len(rows) >= count and rows

    # The log costs far less to ask than the command.
    wait_until(
        lambda: sum(len(logged(floor, "auditor", "security", kind=k)) for k in KINDS) >= count
    )
    return wait_until(events)


def test_they_are_reported_once_each_in_the_command_and_the_console(new_floor, tmp_path):
    floor = new_floor(start=False)
    with running(floor):
        croupier("backup", tmp_path / "running.backup", data=floor.path, **UNLOCKED)
        croupier("keys", "rotate", data=floor.path)
        assert {row["kind"] for row in reported(floor, 2)} == {"backup_taken", "keys_rotated"}
    croupier("keys", "rotate", data=floor.path)
    croupier("keys", "backup", "--replace", "--out", tmp_path / "new.key", data=floor.path)
    croupier("backup", tmp_path / "stopped.backup", data=floor.path)
    croupier("backup", tmp_path / "stopped.backup", data=floor.path, status=2)

    with running(floor):
        rows = reported(floor, 5)
        details = {kind: [row["detail"] for row in rows if row["kind"] == kind] for kind in KINDS}
        first, second = details["backup_taken"]
        [new_key] = details["backup_key_set"]
        assert "file: running.backup" in first and "file: stopped.backup" in second
        public_key = new_key.rpartition(" ")[2]
        assert public_key.startswith("age1") and public_key in second and public_key not in first
        assert [each.split(",")[0] for each in details["keys_rotated"]] == [
            "generation: 2",
            "generation: 3",
        ]
        assert {row["staff_id"] for row in rows} == {"owner"}
        cookie = Cookies(floor.keys, secure=False).name(Cookie.STAFF)
        for language, words in IN_WORDS.items():
            page = httpx.get(
                f"{floor.console_url.rstrip('/')}/audit/report",
                headers={"accept-language": language},
                cookies={cookie: floor.token(ROLE_AUDITOR)},
                trust_env=False,
                timeout=60,
            )
            assert all(each in page.text for each in words), language
        croupier("audit", "verify", data=floor.path)
    assert len(logged(floor, "auditor", "security", kind="backup_taken")) == 2
    assert not list(floor.checkpoints.glob("*.pb"))


def recorded(services):
    query = "SELECT body FROM croupier.journal WHERE kind = 'backup_taken' ORDER BY position"
    return [
        AuditEvent.FromString(body).backup_taken.file for (body,) in services.database.run(query)
    ]


def waiting(services):
    return [note for (note,) in services.database.run("SELECT note FROM croupier.upkeep_notes")]


@pytest.fixture
def leave_note(services):
    def leave_note(keys, file):
        event = AuditEvent(backup_taken=BackupTaken(file=file))
        assert leave_in_database(services.database.dsn(), keys, event)

    return leave_note


async def test_a_deployments_backup_is_recorded_from_a_copy_of_its_checkpoints(services, tmp_path):
    await services.stop(await services.start("auditor"))
    vault = tmp_path / "vault"
    shutil.copytree(services.keys.folder, vault / "keys")
    shutil.copytree(services.folder / "checkpoints", vault / "checkpoints")
    options = "--folder", vault, "--postgres", services.database.dsn()
    croupier("backup", tmp_path / "nightly", *options, **UNLOCKED)

    await services.start("auditor")
    assert (recorded(services), waiting(services)) == (["nightly"], [])


async def test_the_databases_owner_can_neither_forge_a_note_nor_repeat_one(
    services, leave_note, tmp_path
):
    leave_note(services.keys, "true")
    [true] = waiting(services)
    await services.start("auditor")
    leave_note(Keys.create(tmp_path / "other-keys"), "forged")
    for note in (true, true + b"\x78\x01", true.replace(b"true", b"fake"), b"\xff"):
        services.database.run("INSERT INTO croupier.upkeep_notes VALUES (%s)", (note,))
    leave_note(services.keys, "later")

    await eventually(lambda: len(waiting(services)) == 4)
    assert recorded(services) == ["true", "later"]
