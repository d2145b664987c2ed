"""The ledger keeps these digests for good, so each release must work them out alike."""

from datetime import date
from hashlib import sha256

import pytest
from argon2 import PasswordHasher

from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier.v1.ledger_pb2 import LIMIT_KIND_LOSS, LIMIT_PERIOD_WEEK
from tests.wallet.harness import PIN, refused


@pytest.fixture
def hashing():
    """At its real cost, which is part of a digest."""


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Ľubomír O’Šťastný-Łoś", "los lubomir ostastny"),
        ("Þóra Ø. Weiß", "o thora weiss"),
        ("Йосип 山田", "иосип 山田"),
    ],
)
async def test_a_person_has_the_marks_by_which_an_exclusion_knows_them(harness, name, words):
    await harness.cage.open_account(name, date(1980, 2, 29), PIN, "AB 123-456")

    [opened] = harness.ledger("account_opened")
    texts = f"person/1980-02-29/{words}", "document/ab123456"
    marks = [harness.services.keys.identity_digest(text).hex() for text in texts]
    assert opened.account_opened.marks == marks
    assert opened.digest[:32] == _digest(f"('OpenAccount', '{marks[0]}', '{marks[1]}')")


async def test_a_command_has_the_digest_by_which_its_retry_is_known(shared):
    player = await shared.player(9_00)
    await shared.cage.pay_out(player, 2_00)
    await shared.cage.adjust(player, -1_00, "Dû", shared.approver)
    await shared.wallet.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_WEEK, None, player)
    await shared.wallet.self_exclude(3, player)
    await shared.identity.add_staff("window", "Window", ROLE_CASHIER, "a long enough phrase")

    asked = [
        f"('Deposit', '{player}', 900)",
        f"('PayOut', '{player}', 200)",
        rf"('Adjust', '{player}', -100, 'D\xfb')",
        f"('SetLimit', '{player}', 2, 2, None)",
        f"('SelfExclude', '{player}', 3)",
        "('AddStaff', 'staff:window', 'Window', 3)",
    ]
    *plain, with_secret = (event.digest for event in shared.ledger()[-len(asked) :])
    assert [*plain, with_secret[:32]] == list(map(_digest, asked))


async def test_a_credit_on_top_is_another_request_than_one_that_is_not(shared):
    asked = await shared.player(), 5_00, "Goodwill", shared.approver
    first = await shared.cage.adjust(*asked, on_top=True, request_id="a")

    assert await shared.cage.adjust(*asked, on_top=True, request_id="a") == first
    with refused("REQUEST_CONFLICT"):
        await shared.cage.adjust(*asked, request_id="a")


async def test_a_secret_enters_its_requests_digest_only_keyed_and_as_its_slow_hash(shared):
    player = await shared.player()
    await shared.identity.set_pin("5555", player, request_id="b")

    digest_of = shared.services.keys.identity_digest
    slow = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1).hash(
        digest_of("secret/5555"), salt=digest_of("salt/owner/b")[:16]
    )
    [changed] = shared.ledger("secret_changed")
    fields = _digest(f"('ChangeSecret', '{player}')")
    assert changed.digest == fields + digest_of(f"request/['{slow}']")


async def test_repeating_a_request_is_no_way_to_guess_its_pin(shared):
    player = await shared.player()
    await shared.identity.set_pin("0007", player, request_id="c")

    for guess in range(10):
        with refused("REQUEST_CONFLICT"):
            await shared.identity.set_pin(f"{guess:04}", player, request_id="c")


async def test_a_change_of_ones_own_password_is_answered_again_in_the_next_session(shared):
    old, new, door = "a long enough phrase", "another long phrase", shared.under("").identity
    await shared.identity.add_staff("till", "Till", ROLE_CASHIER, old)

    for password in (old, new):
        own = shared.under((await door.sign_in_staff("till", password)).token).identity
        await own.set_password("till", new, old_password=old, request_id="a")

    with refused("REQUEST_CONFLICT"):
        await own.set_password("till", new, old_password=new, request_id="a")
    assert len(shared.ledger("secret_changed")) == 1


def _digest(text):
    return sha256(text.encode()).digest()
