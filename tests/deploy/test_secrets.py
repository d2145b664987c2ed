import json
from types import SimpleNamespace

import pytest

from croupier.runtime.security.keys import Keys
from croupier_ops.deployment import recover_vault, write_secrets
from croupier_ops.errors import UsageError
from croupier_ops.local.certificates import certified_hosts
from tests.deploy.deployment import HOST, read_tree
from tests.support.commands import croupier


def test_a_second_run_renews_certificates_and_keeps_the_rest(tmp_path):
    write_secrets(tmp_path, HOST)
    first = read_tree(tmp_path)
    write_secrets(tmp_path, HOST)
    second = read_tree(tmp_path)
    changed = {name for name in first["wallet"] if first["wallet"][name] != second["wallet"][name]}
    assert changed == {"server.pem", "server.key"}
    assert all(first[name] == second[name] for name in first if name.endswith(".env"))


def test_no_password_is_shared_by_two_floors_or_two_users(tmp_path):
    write_secrets(tmp_path / "one", HOST)
    write_secrets(tmp_path / "two", HOST)
    files = list(tmp_path.glob("*/vault/*-passwords.json"))
    passwords = [each for file in files for each in json.loads(file.read_text()).values()]
    assert len(files) == 6
    assert len(set(passwords)) == len(passwords)


def test_a_container_can_read_its_mount_but_other_users_cannot_reach_it(tmp_path):
    write_secrets(tmp_path / "secrets", HOST)
    paths = ("secrets", "secrets/dealer", "secrets/dealer/dealer-seal.1.key")
    assert [(tmp_path / path).stat().st_mode & 0o777 for path in paths] == [0o700, 0o755, 0o644]


def test_keys_added_to_or_taken_from_the_vault_reach_the_services(tmp_path):
    write_secrets(tmp_path, HOST)
    Keys(tmp_path / "vault/keys").rotate()
    for file in (tmp_path / "vault/keys").glob("token.1.*"):
        file.unlink()
    write_secrets(tmp_path, HOST)
    assert {file.name for file in tmp_path.glob("dealer/token.*")} == {"token.2.pub"}
    assert len(list(tmp_path.glob("dealer/dealer-seal.*.key"))) == 2


def test_a_floor_may_be_known_by_its_address(tmp_path):
    write_secrets(tmp_path, "192.0.2.10")
    assert "192.0.2.10" in certified_hosts(tmp_path / "dealer")


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "grafana").mkdir()
    with pytest.raises(UsageError, match="holds other files"):
        write_secrets(tmp_path, HOST)
    assert read_tree(tmp_path) == {"grafana": {}}


def test_a_lost_vault_is_not_replaced_by_new_keys(tmp_path):
    write_secrets(tmp_path / "secrets", HOST)
    (tmp_path / "secrets/vault").rename(tmp_path / "safe")
    with pytest.raises(UsageError, match="no vault"):
        write_secrets(tmp_path / "secrets", HOST)


def test_a_backup_never_replaces_a_vault_and_must_hold_one(tmp_path):
    of_up = SimpleNamespace(about=SimpleNamespace(files=["floor.json"]))
    with pytest.raises(UsageError, match="has no vault"):
        recover_vault(tmp_path, of_up)
    (tmp_path / "vault").mkdir()
    with pytest.raises(UsageError, match="is not empty"):
        recover_vault(tmp_path, of_up)


def test_a_password_file_that_lacks_a_service_is_a_clear_error(tmp_path):
    (tmp_path / "passwords.json").write_text('{"dealer": "secret"}')
    done = croupier("deploy", "migrate", tmp_path / "passwords.json", "--postgres=none", status=2)
    assert "a password for evaluator" in done.stderr
