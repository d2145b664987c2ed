import jwt
import pytest

from croupier.durations import DAY_MS
from croupier.refusals import CallReason, Refused
from croupier.runtime import limits
from croupier.runtime.security import identity
from croupier.runtime.security.identity import Caller, Origin, Tokens
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER, ROLE_PLAYER, ROLE_SUPERVISOR


@pytest.fixture
def revoked():
    return set()


@pytest.fixture
def tokens(keys, revoked):
    refusal = Refused(CallReason.TOKEN_REVOKED)
    return Tokens(keys.token_public_keys, lambda who: refusal if who.subject in revoked else None)


@pytest.fixture
def issuer(keys):
    return keys.token_issuer()


def reason_of(check, *arguments):
    with pytest.raises(Refused) as caught:
        check(*arguments)
    return caught.value.reason


def test_a_token_gives_back_its_caller_to_the_millisecond(tokens, issuer):
    for issued in range(now := now_ms(), now + 20):
        caller = Caller("p1", ROLE_PLAYER, "Žofia", "s1", "t1", issued, issued + DAY_MS)
        assert tokens.verify(issuer.sign(caller)) == caller


def test_a_known_token_is_still_checked_for_expiry_and_revocation(tokens, issuer, revoked):
    token = issuer.issue("p1", ROLE_PLAYER, DAY_MS)
    tokens.verify(token)
    revoked.add("p1")
    assert reason_of(tokens.verify, token) == CallReason.TOKEN_REVOKED
    expired = issuer.issue("p2", ROLE_PLAYER, -1)
    assert {reason_of(tokens.verify, expired) for _ in range(2)} == {CallReason.TOKEN_EXPIRED}


def test_only_a_token_signed_by_the_floor_is_believed(tokens, issuer):
    header, _, signature = issuer.issue("p1", ROLE_PLAYER, DAY_MS).split(".")
    promoted = issuer.issue("p1", ROLE_ADMINISTRATOR, DAY_MS)
    claims = jwt.decode(promoted, options={"verify_signature": False})
    key_id = {"kid": jwt.get_unverified_header(promoted)["kid"]}
    for token in [
        f"{header}.{promoted.split('.')[1]}.{signature}",
        jwt.encode(claims, None, "none", key_id),
        jwt.encode(claims, "k" * 32, "HS256", key_id),
        jwt.encode(claims, "k" * 32, "HS256"),
        "..",
        "č",
        promoted + "=" * limits.MAX_TOKEN_CHARS,
    ]:
        assert reason_of(tokens.verify, token) == CallReason.BAD_TOKEN


@pytest.mark.parametrize(("limit", "value"), [("_TOKENS_PER_PERIOD", 2), ("_CACHE_PERIOD_S", 0)])
def test_tokens_are_forgotten_unless_they_are_still_in_use(keys, issuer, monkeypatch, limit, value):
    monkeypatch.setattr(identity, limit, value)
    tokens = Tokens(keys.token_public_keys, lambda caller: False)
    in_use, *renewed = (issuer.issue(f"p{number}", ROLE_PLAYER, DAY_MS) for number in range(9))
    for token in renewed:
        tokens.verify(in_use)
        tokens.verify(token)
        assert tokens.knows(in_use)
    assert not any(map(tokens.knows, renewed[:4]))
    assert tokens.verify(renewed[0]).subject == "p1"


def test_a_token_keeps_its_origin_and_who_set_the_password(tokens, issuer):
    origin = Origin("ab12", 7, -3_600_000, 5)
    caller = Caller("staff:a", ROLE_CASHIER, "A", "s1", "", 1, 2 * now_ms(), origin, "staff:b")
    assert tokens.verify(issuer.sign(caller)) == caller


def test_an_approver_is_another_person_with_authority(tokens, issuer, revoked):
    caller = Caller("asker", ROLE_SUPERVISOR)
    revoked.add("dismissed")
    for role in (ROLE_SUPERVISOR, ROLE_ADMINISTRATOR):
        assert tokens.approver(issuer.issue("other", role, DAY_MS), caller).subject == "other"
    for token in [
        "",
        "nonsense",
        issuer.issue("asker", ROLE_ADMINISTRATOR, DAY_MS),
        issuer.issue("other", ROLE_CASHIER, DAY_MS),
        issuer.issue("dismissed", ROLE_SUPERVISOR, DAY_MS),
    ]:
        assert reason_of(tokens.approver, token, caller) == CallReason.SECOND_PERSON_NEEDED
