"""Receipts reversed and replaced at the cage, over plain HTTP."""

from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from tests.console.cage_browser import new_player, plain_tab_of
from tests.console.harness import PASSWORD


def alerts(tab):
    return " ".join(tab.texts("ul[@class='alerts staff-only']"))


async def test_a_slip_is_found_by_its_receipt_and_replaced_by_the_right_amount(harness):
    boss, player = await harness.staff(ROLE_SUPERVISOR), await new_player(harness)
    slip = await harness.cage.deposit(player.player_id, 5_000_00)
    tab, _ = await plain_tab_of(harness, ROLE_CASHIER)
    await tab.send("number", number=str(slip.number))
    assert "5,000.00" in tab.text("receipt")
    assert "Reverse this receipt" in tab.texts("summary")

    signed = {"approver": boss, "approver_password": PASSWORD}
    asked = await tab.confirm("/reverse", reason="Typed 5000", amount="500", **signed)

    assert f"5,000.00 {player.name}" in asked and f"500.00 {player.name}" in asked
    assert tab.text("available") == "500.00"
    assert f"in place of receipt {slip.number}" in tab.text("receipt")
    assert "5,500.00" not in tab.text("receipt")
    await tab.follow(str(slip.number))
    assert "reversed by receipt" in tab.text("receipt")
    assert "Reverse this receipt" not in tab.texts("summary")


async def test_cash_booked_to_the_wrong_player_goes_to_the_right_one(tab, harness):
    wrong, right = await new_player(harness), await new_player(harness)
    slip = await harness.cage.deposit(wrong.player_id, 300_00)
    await harness.cage.pay_out(wrong.player_id, 120_00)
    await tab.goto(f"/cage/receipts?number={slip.number}")
    typed = {"reason": "Wrong card", "amount": "300"}
    assert "No player has that card" in await tab.refusal("/reverse", **typed, card="0000")

    asked = await tab.confirm("/reverse", **typed, card=f";{right.card_number}?")

    assert wrong.name in asked and right.name in asked
    assert tab.texts("h1") == [right.name]
    assert tab.text("available") == "300.00"
    assert "already spent 120.00" in alerts(tab)


async def test_a_reversal_shows_what_it_repaid_to_the_house(tab, harness):
    player = await new_player(harness)
    deposit = await harness.cage.deposit(player.player_id, 300_00)
    payout = await harness.cage.pay_out(player.player_id, 120_00)
    for slip in deposit, payout:
        await tab.goto(f"/cage/receipts?number={slip.number}")
        assert player.name in await tab.confirm("/reverse", reason="Wrong card")
        assert "120.00" in alerts(tab)

    assert "120.00 went back to house:errors" in alerts(tab)
    assert tab.text("available") == "0.00"
    for part in "receipt", "statement":
        assert "Repaid to the house" in tab.text(part)
