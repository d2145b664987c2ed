"""People and requests as release 0.1.0 stored them: by digests that left vowel signs out."""

from functools import partial

import pytest

from croupier.names import first_release_words
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_TERMINAL
from croupier_wallet.identity import marks
from croupier_wallet.rpc.commands import run_command
from croupier_wallet.rpc.secret_commands import SecretCommands
from tests.wallet.harness import BORN, PIN, refused

PASSWORD = "a long enough phrase"


@pytest.fixture
def first_release(monkeypatch):
    """In this block the wallet stores the marks and digests that 0.1.0 did."""

    def words(text):
        return first_release_words(text)[0]

    async def submit_plainly(self, command, private, needs=()):
        return await run_command(self._command_loop, command, needs)

    def block(patch):
        patch.setattr(marks, "plain_words", words)
        patch.setattr(SecretCommands, "submit", submit_plainly)

    async def run(work):
        with monkeypatch.context() as patch:
            block(patch)
            return await work()

    return run


@pytest.fixture
def open_account(harness):
    return lambda name, document="", **more: harness.cage.open_account(
        name, BORN, PIN, document, **more
    )


@pytest.mark.parametrize(("one", "other"), [("राम", "रीमा"), ("ガイ", "カイ"), ("カイ", "ガイ")])
@pytest.mark.parametrize("old", [False, True])
async def test_two_people_whose_names_were_confused_each_have_one_account(
    first_release, open_account, one, other, old
):
    opening = partial(open_account, one)
    first = await (first_release(opening) if old else opening())

    second = await open_account(other)

    for name, holder in ((one, first), (other, second)):
        with refused("ACCOUNT_EXISTS") as caught:
            await open_account(name)
        assert caught.value.metadata["player_id"] == holder.player_id


async def test_a_shared_document_is_one_person_whatever_the_name(first_release, open_account):
    await first_release(lambda: open_account("राम", "कि 12"))

    with refused("ACCOUNT_EXISTS"):
        await open_account("रीमा", "कि-12")
    assert await open_account("रीमा", "की 12")


@pytest.mark.parametrize("old", [False, True])
async def test_an_erased_persons_exclusion_is_still_found(
    harness, first_release, open_account, old
):
    opening = partial(open_account, "राम कुमार")
    player_id = (await (first_release(opening) if old else opening())).player_id
    await harness.wallet.self_exclude(30, player_id)
    await harness.cage.set_policy(retention_days=0)
    await harness.cage.erase(player_id)

    with refused("PLAYER_EXCLUDED"):
        await open_account("कुमार राम")
    if not old:
        assert await open_account("रीमा कुमार", reason="His sister")


async def test_an_old_account_is_found_by_its_whole_name(harness, first_release, open_account):
    ram = await first_release(lambda: open_account("राम कुमार"))
    run = harness.services.database.run
    run("UPDATE croupier.people SET search_name = 'र म क म र', search_keys = NULL")
    rima = await open_account("रीमा कुमार")

    async def found(query):
        return [each.player_id for each in (await harness.cage.find_players(query)).players]

    assert await found("राम") == [ram.player_id]
    assert await found("रीमा") == [rima.player_id]
    assert await found("कुमार") == [ram.player_id, rima.player_id]


async def test_a_retry_of_an_old_request_gets_its_first_answer(
    harness, first_release, open_account
):
    identity = harness.identity

    async def ask(role=ROLE_CASHIER):
        card = await open_account("राम", request_id="a")
        await identity.set_pin("5555", card.player_id, request_id="b")
        await identity.add_staff("till", "Till", role, PASSWORD, request_id="c")
        await identity.set_password("till", PASSWORD, request_id="d")
        return card

    first = await first_release(ask)
    ledger = harness.ledger()

    assert await ask() == first
    assert harness.ledger() == ledger
    with refused("REQUEST_CONFLICT"):
        await ask(ROLE_TERMINAL)
