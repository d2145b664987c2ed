"""An administrator cannot make a second person out of themselves."""

import pytest

from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER, ROLE_SUPERVISOR
from tests.wallet.harness import refused

PASSWORD, NEW = "a long enough phrase", "another long phrase"


@pytest.fixture
def token_of(harness):
    async def token_of(username, password=PASSWORD):
        return (await harness.under("").identity.sign_in_staff(username, password)).token

    return token_of


@pytest.fixture
async def boss(harness, token_of):
    """The floor's only administrator, who has added its second approver alone."""
    await harness.identity.add_staff("boss", "Boss", ROLE_ADMINISTRATOR, PASSWORD)
    boss = harness.under(await token_of("boss"))
    await boss.identity.add_staff("pit", "Pit", ROLE_SUPERVISOR, PASSWORD)
    return boss


@pytest.mark.parametrize("role", [ROLE_SUPERVISOR, ROLE_ADMINISTRATOR])
async def test_adding_a_third_approver_takes_two_people(harness, boss, token_of, role):
    await harness.identity.add_staff("till", "Till", ROLE_CASHIER, PASSWORD)
    for token in ("", await token_of("boss"), await token_of("till"), "nonsense"):
        with refused("SECOND_PERSON_NEEDED"):
            await boss.identity.add_staff("twin", "Twin", role, PASSWORD, approver_token=token)
    with refused("BAD_CREDENTIALS"):
        await token_of("twin")

    pit = await token_of("pit")
    await boss.identity.add_staff("twin", "Twin", role, PASSWORD, approver_token=pit)

    added = harness.ledger("staff_added")[-1]
    assert (added.actor_id, added.approver_id) == ("staff:boss", "staff:pit")
    assert await token_of("twin")


async def test_resetting_an_approvers_password_takes_two_people(harness, boss, token_of):
    await harness.identity.add_staff("third", "Third", ROLE_SUPERVISOR, PASSWORD)
    with refused("SECOND_PERSON_NEEDED"):
        await boss.identity.set_password("pit", NEW)
    assert await token_of("pit")

    await boss.identity.set_password("pit", NEW, approver_token=await token_of("third"))

    assert await token_of("pit", NEW)
    assert harness.ledger("secret_changed")[-1].approver_id == "staff:third"


async def test_an_approver_changes_their_own_password_alone(boss, token_of):
    await boss.identity.set_password("boss", NEW, old_password=PASSWORD)

    assert await token_of("boss", NEW)


async def test_revoking_the_other_approver_leaves_only_the_owner_able_to_add_one(harness, boss):
    await boss.identity.revoke("staff:pit")
    with refused("SECOND_PERSON_NEEDED"):
        await boss.identity.add_staff("twin", "Twin", ROLE_SUPERVISOR, PASSWORD)

    await harness.identity.add_staff("twin", "Twin", ROLE_SUPERVISOR, PASSWORD)
    await harness.identity.set_password("twin", NEW)

    for event in harness.ledger()[-2:]:
        assert (event.actor_id, event.approver_id) == ("owner", "")


async def test_nobody_may_be_named_as_the_owner(harness):
    with refused("USERNAME_TAKEN"):
        await harness.identity.add_staff("Owner", "Owner", ROLE_ADMINISTRATOR, PASSWORD)


@pytest.mark.parametrize("by_reset", [False, True])
async def test_whoever_alone_set_a_cashiers_password_cannot_approve_for_that_cashier(
    harness, boss, token_of, by_reset
):
    player = await harness.player(5_00)
    await (harness if by_reset else boss).identity.add_staff("till", "Till", ROLE_CASHIER, PASSWORD)
    if by_reset:
        await boss.identity.set_password("till", PASSWORD)
    till = harness.under(await token_of("till"))
    await till.identity.set_password("till", NEW, old_password=PASSWORD)
    till = harness.under(await token_of("till", NEW))

    with refused("SECOND_PERSON_NEEDED"):
        await till.cage.adjust(player, 1_00, "Mine", await token_of("boss"))
    assert (await till.cage.adjust(player, 1_00, "Due", await token_of("pit"))).after_cents == 6_00

    await boss.identity.set_password("till", PASSWORD, approver_token=await token_of("pit"))
    till = harness.under(await token_of("till"))
    assert (await till.cage.adjust(player, 1_00, "Due", await token_of("boss"))).after_cents == 7_00
