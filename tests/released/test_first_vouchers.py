"""The upgrade vouches for what release 0.1.0 stored, and nobody can have that done again."""

import json
from pathlib import Path

import pytest

from croupier.runtime.security.keys import Keys
from croupier_ops.local.supervisor import database
from tests.released.test_stored_floors import load_database, unpack
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier, croupier_json
from tests.support.forging import change, forge
from tests.support.servers import Database

RELEASE = Path(__file__).parent / "0.1.0"
HAS_VOUCHERS = "SELECT FROM croupier.migrations WHERE number = 10"


@pytest.fixture
def floor(tmp_path):
    floor = unpack(RELEASE, tmp_path / "floor")
    load_database(floor)
    return floor


def verified(floor, dsn, keys, status=0):
    records = "--postgres", dsn, "--keys", keys, "--checkpoints", floor.checkpoints
    return croupier_json("audit", "verify", *records, status=status)


def test_a_deployment_is_vouched_for_by_one_migration_with_the_vaults_keys(floor, tmp_path):
    secrets = tmp_path / "secrets"
    (vault := secrets / "vault").mkdir(parents=True)
    with database(floor) as dsn:
        floor.keys.folder.rename(vault / "keys")
        superuser = Database("croupier", dsn, {})
        assert "--keys" in croupier("deploy", "secrets", "floor.test", "--out", secrets).stdout
        own = {file.name for file in secrets.glob("dealer/*-voucher.*.key")}
        assert own == {"dealer-voucher.1.key"}
        migrate = "deploy", "migrate", secrets / "migrate/passwords.json", "--postgres", dsn

        assert "once with --keys" in croupier(*migrate, status=2).stderr
        assert "has no identity" in croupier(*migrate, "--keys", secrets, status=2).stderr
        assert not superuser.run(HAS_VOUCHERS)
        croupier(*migrate, "--keys", vault / "keys")
        assert verified(floor, dsn, vault / "keys")["vouched"] is True

        forged = forge(superuser, "ledger", "cash_deposited")
        assert "--keys" not in croupier("deploy", "secrets", "floor.test", "--out", secrets).stdout
        croupier(*migrate, "--keys", vault / "keys")
        [found] = verified(floor, dsn, vault / "keys", status=1)["findings"]
        assert (found["check"], int(found["position"])) == ("voucher", forged.position)


def test_deleting_the_vouchers_or_the_migration_has_nothing_vouched_for_again(floor, tmp_path):
    with database(floor) as dsn:
        superuser, prepare = (
            Database("croupier", dsn, {}),
            ("prepare", floor.path, "--postgres", dsn),
        )
        croupier(*prepare)
        assert verified(floor, dsn, floor.keys.folder)["vouched"] is True

        forge(superuser, "ledger", "cash_deposited")
        change(superuser, "UPDATE croupier.journal SET voucher = ''")
        croupier(*prepare)
        assert not superuser.run("SELECT FROM croupier.journal WHERE voucher <> ''")

        # The whole schema goes back to 0.1.0's, with the forged entry in it.
        [forged] = superuser.run(
            "SELECT * FROM croupier.journal WHERE body = '' AND log = 'ledger'"
        )
        superuser.run("DROP SCHEMA croupier CASCADE")
        superuser.run((floor.path / "database.sql").read_bytes())
        superuser.run(
            f"INSERT INTO croupier.journal VALUES ({', '.join(['%s'] * 10)})", forged[:10]
        )
        assert "will not vouch for it" in croupier(*prepare, status=2).stderr

    # Nor does a backup of that database pass for one of 0.1.0.
    croupier("backup", tmp_path / "backup", data=floor.path, **UNLOCKED)
    refusal = croupier("restore", tmp_path / "backup", data=tmp_path / "new", status=2, **UNLOCKED)
    assert "No writer vouched for" in refusal.stderr


def test_keys_that_are_rotated_before_the_upgrade_still_vouch(floor):
    Keys(floor.keys.folder).rotate()
    with database(floor) as dsn:
        croupier("prepare", floor.path, "--postgres", dsn)
        verdict = verified(floor, dsn, floor.keys.folder)
    assert verdict["vouched"]
    known = json.loads((RELEASE / "known.json").read_text())
    assert verdict["owed_to_players_cents"] == sum(known["night"]["balances"].values())
