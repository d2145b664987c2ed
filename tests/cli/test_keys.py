from croupier.runtime.security.identity import Tokens
from croupier.v1.access_pb2 import ROLE_CASHIER
from tests.support.commands import croupier


def test_the_owners_token_is_good_after_a_rotation(new_floor):
    floor = new_floor(start=False)
    token = croupier("keys", "token", "Cashier", data=floor.path).stdout.strip()
    assert "generation 2" in croupier("keys", "rotate", "--keys", floor.keys.folder).stdout
    caller = Tokens(floor.keys.token_public_keys, lambda caller: False).verify(token)
    assert (caller.subject, caller.role) == ("owner", ROLE_CASHIER)


def test_a_folder_with_no_keys_is_not_rotated(tmp_path):
    assert "has no token" in croupier("keys", "rotate", "--keys", tmp_path, status=2).stderr
    assert not any(tmp_path.iterdir())
