"""The ledger keeps these digests for good, so each release must work them out alike."""

from datetime import date
from hashlib import sha256

import pytest

from croupier.v1.access_pb2 import ROLE_CASHIER
from croupier.v1.ledger_pb2 import LIMIT_KIND_LOSS, LIMIT_PERIOD_WEEK
from tests.wallet.casino import PIN


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Ľubomír O’Šťastný-Łoś", "los lubomir ostastny"),
        ("Þóra Ø. Weiß", "o thora weiss"),
        ("Йосип 山田", "иосип 山田"),
    ],
)
async def test_a_person_has_the_marks_by_which_an_exclusion_knows_them(casino, name, words):
    await casino.cage.open_account(name, date(1980, 2, 29), PIN, "AB 123-456")

    [opened] = casino.ledger("account_opened")
    texts = f"person/1980-02-29/{words}", "document/ab123456"
    marks = [casino.services.keys.identity_digest(text).hex() for text in texts]
    assert opened.account_opened.marks == marks
    assert opened.digest == _digest(f"('OpenAccount', '{marks[0]}', '{marks[1]}')")


async def test_a_command_has_the_digest_by_which_its_retry_is_known(casino):
    player = await casino.player(9_00)
    await casino.cage.pay_out(player, 2_00)
    await casino.cage.adjust(player, -1_00, "Dû", casino.approver)
    await casino.wallet.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_WEEK, None, player)
    await casino.wallet.self_exclude(3, player)
    await casino.identity.add_staff("window", "Window", ROLE_CASHIER, "a long enough phrase")

    asked = [
        f"('Deposit', '{player}', 900)",
        f"('PayOut', '{player}', 200)",
        rf"('Adjust', '{player}', -100, 'D\xfb')",
        f"('SetLimit', '{player}', 2, 2, None)",
        f"('SelfExclude', '{player}', 3)",
        "('AddStaff', 'staff:window', 'Window', 3)",
    ]
    assert [event.digest for event in casino.ledger()[-len(asked) :]] == list(map(_digest, asked))


def _digest(text):
    return sha256(text.encode()).digest()
