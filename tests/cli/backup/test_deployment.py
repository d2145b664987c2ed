"""Backup and restore of services on their own Postgres and NATS."""

import shutil
from contextlib import ExitStack

import nats as nats_client
import pytest
from psycopg.conninfo import make_conninfo

from croupier.bus.subjects import STREAM
from croupier.journal import Head
from croupier.runtime.errors import MissingKey
from croupier.runtime.security.keys import Keys
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import new_checkpoint
from croupier_ops.backup.archive import read_backup
from croupier_ops.backup.old_database import named_database
from croupier_ops.backup.restore import RestoreRequest, restore_deployment
from croupier_ops.backup.take import take_backup
from croupier_ops.errors import UsageError
from tests.dealer.harness import BUY_IN, DealerHarness, grand_prix
from tests.support.backups import PASSPHRASE, UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.services import Services
from tests.support.waiting import eventually


@pytest.fixture
def empty(postgres):
    """Makes an empty database, with the DSN of an owner who is no superuser."""
    with ExitStack() as cleanup:

        def empty():
            database = cleanup.enter_context(postgres.database(template="template0"))
            database.run(f"CREATE ROLE {database.name} LOGIN PASSWORD 'owner'")
            database.run(f"ALTER DATABASE {database.name} OWNER TO {database.name}")
            return database, make_conninfo(database.dsn(), user=database.name, password="owner")

        yield empty


async def backup(services, file, folder=None):
    with file.open("wb") as out:
        checkpoints = services.folder / "checkpoints"
        await take_backup(services.database.dsn(), folder or services.folder, checkpoints, out)
    return file


async def restore(file, dsn, folder, nats):
    with read_backup(file) as source:
        await restore_deployment(
            RestoreRequest(source, folder, folder / "checkpoints", ""), dsn, nats.url()
        )


async def test_a_hand_that_waits_for_nobody_is_voided_and_not_paid(services, nats, empty, tmp_path):
    folder, file = services.folder, tmp_path / "backup.zip"
    shutil.copytree(services.keys.folder, folder / "keys")
    harness = DealerHarness(services)
    await harness.start("wallet", "dealer", "auditor")
    await harness.deal(grand_prix())
    # With no evaluator, the showdown is due and cannot be held.
    await harness.play_to_showdown()
    old_dsn = services.database.dsn()
    croupier("keys", "backup", "--folder", folder, input=f"{PASSPHRASE}\n")
    croupier("backup", file, "--folder", folder, CROUPIER_ADMIN_DSN=old_dsn)
    with pytest.raises(UsageError, match="is in use"):
        await named_database(old_dsn, folder, tmp_path)
    await harness.start("evaluator")
    await eventually(lambda: harness.facts("showdown"))
    for service in ("dealer", "wallet", "auditor"):
        await harness.stop(service)
    later = await backup(services, tmp_path / "later.zip")
    with pytest.raises(UsageError, match="holds a journal"):
        await restore(later, old_dsn, folder, nats)

    database, dsn = empty()
    own = "--postgres", dsn, "--folder", folder, "--nats", nats.url()
    said = croupier_json("restore", file, *own, "--old-postgres", old_dsn, **UNLOCKED)
    assert (said["voided_at"], said["carried_over"]["survived"]) == (["t"], True)
    async with await nats_client.connect(nats.url()) as client:
        assert STREAM not in [stream.config.name for stream in await client.jsm().streams_info()]

    again = Services(database, nats, services.keys, folder)
    again.addresses["evaluator"] = services.addresses["evaluator"]
    try:
        harness = DealerHarness(again)
        await harness.start("wallet", "dealer", "auditor")
        # The floor is shut, so both are cashed out.
        await eventually(lambda: len(harness.facts("player_left")) == 2)
        assert [left.cash_out_cents for left in harness.facts("player_left")] == [BUY_IN] * 2
        assert [void.cause for void in harness.facts("hand_voided")] == [VOID_CAUSE_RESTORE]
        assert not harness.facts("showdown")
    finally:
        await again.close()
    records = "--keys", folder / "keys", "--checkpoints", folder / "checkpoints"
    verdict = croupier_json("audit", "verify", "--postgres", dsn, *records)
    assert verdict["restores"][0]["restore"]["losses"]

    # A later backup turns up, in which the hand was paid after all.
    database, dsn = empty()
    await restore(later, dsn, folder, nats)
    assert len(croupier_json("audit", "verify", "--postgres", dsn, *records)["restores"]) == 2


async def test_later_checkpoints_must_be_the_floors_and_fit_the_backup(
    services, nats, empty, tmp_path
):
    shutil.copytree(services.keys.folder, tmp_path / "keys")
    await services.stop(await services.start("wallet"))
    file, (database, dsn) = await backup(services, tmp_path / "backup.zip"), empty()
    another = new_checkpoint(1, 0, {"ledger": Head(1, bytes(32))})
    forger = Keys.create(tmp_path / "forger")
    for keys, why in ((services.keys, "sign another history"), (forger, "the unknown key")):
        CheckpointFolder(tmp_path / "checkpoints").add(another, keys)
        before = sorted(tmp_path.rglob("*"))
        with pytest.raises(UsageError, match=why):
            await restore(file, dsn, tmp_path, nats)
        assert sorted(tmp_path.rglob("*")) == before
        assert database.run("SELECT count(*) FROM croupier.journal") == [(0,)]


async def test_a_backup_with_the_wrong_keys_or_too_few_is_refused(services, tmp_path):
    await services.start("wallet")
    Keys.create(tmp_path / "other/keys")
    with pytest.raises(MissingKey, match="another floor's"):
        await backup(services, tmp_path / "backup.zip", tmp_path / "other")
    (shutil.copytree(services.keys.folder, tmp_path / "keys") / "dealer-seal.1.key").unlink()
    with pytest.raises(UsageError, match=r"lacks dealer-seal\.1"):
        await backup(services, tmp_path / "backup.zip")
