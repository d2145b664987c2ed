"""The console of a floor that has just been restored."""

from contextlib import asynccontextmanager

from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.harness import Person
from tests.wallet.conftest import harness, new_harness  # noqa: F401
from tests.wallet.restores import PASSWORD, backup, restore  # noqa: F401

PATH = "/floor/reopening"
SHUT = '<p id="shut">'


@asynccontextmanager
async def staff_of(restored):
    """A supervisor and a cashier."""
    services = restored.services
    url = f"http://{(await services.start('console', demo=False)).settings.http}/"
    async with Person(url) as supervisor, Person(url) as cashier:
        supervisor.carry(services.keys, services.token(ROLE_SUPERVISOR, "staff:first"))
        cashier.carry(services.keys, services.token(ROLE_CASHIER, "staff:second"))
        yield supervisor, cashier


async def test_listed_cash_is_entered_again_and_the_floor_reopened(harness, restore):  # noqa: F811
    winner, saver = await harness.player(9_000_00), await harness.player()
    saved = await backup(harness)
    paid = await harness.cage.pay_out(winner, 9_000_00)
    await harness.cage.deposit(saver, 70_00)
    await harness.cage.pay_out(saver, 20_00)
    await harness.cage.adjust(saver, -5_00, "Miscounted", harness.approver)
    restored = await restore(saved, harness)

    async with staff_of(restored) as (supervisor, cashier):
        assert SHUT in await cashier.read("/cage")
        page = await cashier.read(PATH)
        assert "Payout of 9,000.00" in page and f"{PATH}/" not in page
        assert "Adjustment of -5.00" in page and "Miscounted" in page
        assert "4 of the listed" in await supervisor.submit(PATH, "/reopen", 409)

        assert (await supervisor.submit(PATH, "/listed")).count("Entered again") == 1
        assert (await supervisor.submit(PATH, "/all")).count("Entered again") == 4
        assert "open again" in await supervisor.submit(PATH, "/reopen")

        page = await cashier.read(f"/cage/players/{winner}")
        assert SHUT not in page and f"receipt {paid.number} entered again" in page
    assert [(await restored.money(each))[0] for each in (winner, saver)] == [0, 45_00]


async def test_a_paper_receipt_is_entered_by_card_and_never_by_name(harness, restore):  # noqa: F811
    player = await harness.account()
    await harness.cage.deposit(player.player_id, 30_00)
    await harness.identity.add_staff("sue", "Sue", ROLE_SUPERVISOR, PASSWORD)
    saved = await backup(harness)
    await harness.cage.deposit(player.player_id, 70_00)
    paid = await harness.cage.pay_out(player.player_id, 100_00)
    restored = await restore(saved)
    paper = {"receipt": paid.number, "kind": "payout", "amount": "100", "cashier": "sue"}

    async with staff_of(restored) as (supervisor, _):
        assert "only the paper receipts" in await supervisor.read(PATH)
        await supervisor.submit(PATH, "/paper", 404, player=player.name, **paper)
        paper["player"] = player.card_number
        for unclear in {"cashier": ""}, {"no_drawer": "on"}:
            assert "name the cashier" in await supervisor.submit(
                PATH, "/paper", 400, **paper | unclear
            )
        assert "house must cover" in await supervisor.submit(PATH, "/paper", 403, **paper)
        signed = {"approver": "sue", "approver_password": PASSWORD}
        page = await supervisor.submit(PATH, "/paper", **paper, **signed)

        assert "The house covers" in page and "Payout of 100.00" in page
        assert "Covered by the house" in await supervisor.read(f"/cage/players/{player.player_id}")
        assert restored.ledger("cash_paid")[-1].opens_drawer_for == "staff:sue"
        last_receipt = (await restored.reopening.status()).backup_last_receipt
        assert f"holds the receipts up to number {last_receipt}." in page

        await restored.reversals.reverse(paid.number, "In no drawer", restored.approver)
        page = await supervisor.read(PATH)
        assert "Reversed" in page and "Entered again" not in page
        paper |= {"cashier": "", "no_drawer": "on"}
        page = await supervisor.submit(PATH, "/paper", **paper, **signed)
        assert "Reversed" not in page and not restored.ledger("cash_paid")[-1].drawer

        assert 'name="records_entered" required' in page
        assert "from your own records" in await supervisor.submit(PATH, "/reopen", 409)
        assert "open again" in await supervisor.submit(PATH, "/reopen", records_entered="on")
    assert (await restored.money(player.player_id))[0] == 0
