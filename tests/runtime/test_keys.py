import shutil
import stat

import pytest

from croupier.runtime.errors import MissingKey
from croupier.runtime.security import seals
from croupier.runtime.security.identity import Tokens
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.seals import BrokenSeal
from croupier.runtime.security.signatures import verify_checkpoint
from croupier.v1.access_pb2 import ROLE_PLAYER

SECRET = bytes(range(32))
SEALS = pytest.mark.parametrize("seal_of", [Keys.dealer_seal, Keys.auditor_seal])


def only(keys, folder, *patterns):
    folder.mkdir()
    for file in (file for pattern in patterns for file in keys.folder.glob(pattern)):
        shutil.copy(file, folder)
    return Keys(folder)


def test_keys_are_their_owners_alone_and_are_made_once(tmp_path):
    folder = Keys.create(tmp_path / "keys").folder
    before = {file: file.read_bytes() for file in folder.iterdir()}
    Keys.create(folder)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in before} == {0o600}


@SEALS
def test_a_seal_opens_only_unchanged_and_in_its_context(keys, seal_of):
    sealed = seal_of(keys).seal(SECRET, b"hand 1")
    opener = seal_of(Keys(keys.folder))
    assert SECRET not in sealed
    assert opener.open(sealed, b"hand 1") == SECRET
    with pytest.raises(BrokenSeal):
        opener.open(sealed, b"hand 2")
    for at in range(len(sealed)):
        for damaged in (sealed[:at], sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]):
            with pytest.raises((BrokenSeal, MissingKey)):
                opener.open(damaged, b"hand 1")


@SEALS
def test_another_floors_seal_names_the_key_that_it_needs(keys, seal_of, tmp_path):
    sealed = seal_of(Keys.create(tmp_path)).seal(SECRET, b"")
    with pytest.raises(MissingKey, match=f"{sealed[:4].hex()}.*another floor"):
        seal_of(keys).open(sealed, b"")


def test_the_auditors_seal_agrees_afresh_before_a_nonce_would_repeat(keys, monkeypatch):
    monkeypatch.setattr(seals, "_SEALS_PER_AGREEMENT", 3)
    seal = keys.auditor_seal()
    sealed = [seal.seal(SECRET, b"") for _ in range(7)]
    assert (len({each[:36] for each in sealed}), len({each[:38] for each in sealed})) == (3, 7)
    assert {seal.open(each, b"") for each in sealed} == {SECRET}


def test_a_path_that_does_not_exist_is_not_taken_for_an_empty_folder(tmp_path):
    with pytest.raises(MissingKey, match="does not exist"):
        Keys(tmp_path / "checkpoint.1.pub").checkpoint_public_keys()


def test_the_dealers_files_seal_for_the_auditor_but_cannot_open_or_sign(keys, tmp_path):
    dealer = only(keys, tmp_path / "dealer", "*.pub", "dealer*")
    sealed = dealer.auditor_seal().seal(SECRET, b"")
    assert keys.auditor_seal().open(sealed, b"") == SECRET
    with pytest.raises(MissingKey, match=r"auditor-seal\.\*\.key"):
        dealer.auditor_seal().open(sealed, b"")
    with pytest.raises(MissingKey, match=r"token\.\*\.key"):
        dealer.token_issuer()


def test_public_keys_alone_verify_a_checkpoint(keys, tmp_path):
    key_id, signature = keys.sign_checkpoint(b"heads")
    public = only(keys, tmp_path / "outsider", "checkpoint.*.pub").checkpoint_public_keys()
    assert verify_checkpoint(public, key_id, b"heads", signature)
    assert not verify_checkpoint(public, key_id, b"other", signature)
    assert not verify_checkpoint(public, "unknown", b"heads", signature)


def test_old_and_new_generations_work_side_by_side(tmp_path):
    keys = Keys.create(tmp_path)
    running = [keys.dealer_seal(), keys.auditor_seal()]
    tokens = Tokens(keys.token_public_keys, lambda caller: False)
    sealed = [seal.seal(SECRET, b"") for seal in running]
    signer, signature = keys.sign_checkpoint(b"heads")
    old_token, digest = keys.service_token("dealer"), keys.identity_digest("Ann")

    assert [Keys(tmp_path).rotate() for _ in range(10)][-1] == 11

    restarted = Keys(tmp_path)
    for seal, old_seal, old in zip(
        [restarted.dealer_seal(), restarted.auditor_seal()], running, sealed, strict=True
    ):
        new = seal.seal(SECRET, b"")
        assert new[:4] != old[:4]
        assert seal.open(old, b"") == old_seal.open(new, b"") == SECRET
    assert restarted.sign_checkpoint(b"heads")[0] != signer
    assert verify_checkpoint(restarted.checkpoint_public_keys(), signer, b"heads", signature)
    assert tokens.verify(restarted.token_issuer().issue("p1", ROLE_PLAYER, 60_000)).subject == "p1"
    assert tokens.verify(old_token).subject == "dealer"
    assert restarted.identity_digest("Ann") == digest != restarted.identity_digest("Anne")


@pytest.mark.parametrize("content", [b"", b"\xff", None], ids=["empty", "junk", "another kind"])
def test_a_damaged_key_is_named(tmp_path, content):
    keys = Keys.create(tmp_path)
    other_kind = (tmp_path / "auditor-seal.1.key").read_bytes()
    for name, use in [("token", keys.token_issuer), ("dealer-seal", keys.dealer_seal)]:
        (tmp_path / f"{name}.1.key").write_bytes(other_kind if content is None else content)
        with pytest.raises(MissingKey, match=f"{name}.1.key is damaged"):
            use()
