"""A cashier's drawer from its float to its count, and the vault."""

import pytest

from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_SUPERVISOR
from tests.wallet.harness import refused
from tests.wallet.windows import hire, office, seen_by_the_office, window_of


@pytest.fixture(autouse=True)
async def audited(harness):
    yield
    assert await harness.ledger_findings() == []


async def test_a_shift_that_ends_20_short(harness):
    ann, player, second = (
        window_of(harness, "ann"),
        await harness.player(9_000_00),
        harness.approver,
    )
    opened = await ann.drawers.open(20_000_00)
    await ann.drawers.fill(5_000_00, second)
    taken = await ann.cage.deposit(player, 3_200_00)
    await ann.cage.pay_out(player, 7_450_00)

    closed = await ann.drawers.close(20_730_00, "Not found", second)

    figures = closed.expected_cents, closed.counted_cents, closed.variance_cents
    assert figures == (20_750_00, 20_730_00, -20_00)
    assert (closed.open, closed.approver_id) == (False, "staff:second")
    accounts = (await harness.wallet.books()).accounts
    assert accounts["cage:cash"] == -(9_000_00 + 3_200_00 - 7_450_00)
    assert (accounts["house:variances"], accounts["cage:variances"]) == (-20_00, 20_00)
    for rebuild in (False, True):
        if rebuild:
            await harness.stop()
            harness.services.database.run("DELETE FROM croupier.wallet_books")
            await harness.start(demo=False)
        else:
            await harness.restart()
        reader = office(harness).drawers
        first = await reader.drawer(opened.number, size=3)
        rest = await reader.drawer(opened.number, token=first.next_page_token)
        assert first.drawer == closed
        assert [line.amount_cents for line in (*first.lines, *rest.lines)] == [
            *(-20_730_00, -7_450_00, 3_200_00, 5_000_00, 20_000_00)
        ]
        assert (first.lines[2].receipt_number, rest.next_page_token) == (taken.number, "")


async def test_a_drawer_opens_by_itself_and_pays_more_than_it_holds(harness):
    ann, player = window_of(harness, "ann"), await harness.player(500_00)
    assert not (await ann.drawers.drawer()).HasField("drawer")
    with refused("INSUFFICIENT_FUNDS"):
        await ann.cage.pay_out(player, 501_00)
    assert not (await ann.drawers.drawer()).HasField("drawer")

    await ann.cage.pay_out(player, 200_00)

    drawer = await seen_by_the_office(harness, await ann.number())
    assert (drawer.cashier_id, drawer.float_cents) == ("staff:ann", 0)
    assert drawer.expected_cents == -200_00
    with refused("DRAWER_ALREADY_OPEN"):
        await ann.drawers.open(100_00)


@pytest.mark.parametrize("role", [None, ROLE_SUPERVISOR])
async def test_nothing_tells_the_counter_what_is_expected(harness, role):
    ann, second = window_of(harness, "ann", *filter(None, [role])), harness.approver
    told = [await ann.drawers.open(700_00), await ann.drawers.fill(77_00, second)]
    told += [await ann.drawers.drawer(), await ann.wallet.books()]
    if role:
        told += [await ann.drawers.drawers(), await ann.drawers.vault()]

    # With no second person, the right figure is refused as any other is.
    for cents in (777_00, 1):
        with refused("SECOND_PERSON_NEEDED"):
            await ann.drawers.close(cents, "", "")
    with refused("COUNT_DIFFERS") as differs:
        await ann.drawers.close(770_00, " ", second, request_id="first")
    with refused("COUNT_DIFFERS"):
        await ann.drawers.close(770_00, " ", second, request_id="first")
    told.append(await ann.drawers.drawer())

    assert "777" not in "".join(
        line for each in told for line in str(each).splitlines() if "_ms" not in line
    )
    assert not any(map(str.isdigit, f"{differs.value} {differs.value.metadata}"))
    closed = await ann.drawers.close(777_00, "", second)
    assert (closed.variance_cents, closed.earlier_counts_cents) == (0, [770_00])


async def test_a_cashier_reaches_only_their_own_drawer(harness):
    ann, bo, second = window_of(harness, "ann"), window_of(harness, "bo"), harness.approver
    number = (await ann.drawers.open(100_00)).number

    for call in (
        bo.drawers.drawer(number),
        bo.drawers.drop(1, second, drawer=number),
        bo.drawers.close(100_00, "", second, drawer=number),
    ):
        with refused("NOT_YOUR_DRAWER"):
            await call
    with refused("NO_OPEN_DRAWER"):
        await bo.drawers.fill(1, second)
    with refused("NO_SUCH_DRAWER"):
        await bo.drawers.drawer(2**64 - 1)
    with refused("SECOND_PERSON_NEEDED"):
        await ann.drawers.drop(1, "")
    for call in (ann.drawers.drop(0, second), ann.drawers.close(-1, "Odd", second)):
        with refused("BAD_AMOUNT"):
            await call
    await bo.drawers.open(5_00)
    with_anns_token = await bo.drawers.drawer(token=str(len(harness.ledger())))
    assert all(line.drawer != number for line in with_anns_token.lines)

    assert not (await office(harness).drawers.close(100_00, "", second, drawer=number)).open
    with refused("NO_OPEN_DRAWER"):
        await ann.drawers.fill(1, second, drawer=number)
    listed = await office(harness).drawers.drawers(size=1)
    older = await office(harness).drawers.drawers(token=listed.next_page_token)
    assert [each.cashier_id for each in (*listed.drawers, *older.drawers)] == [
        *("staff:bo", "staff:ann")
    ]


async def test_a_handover_opens_the_next_drawer_with_what_was_counted(harness):
    ann, bo, second = await hire(harness, "ann"), await hire(harness, "bo"), harness.approver
    await hire(harness, "ida", ROLE_AUDITOR)
    await ann.drawers.open(1_000_00)
    for username, reason in {
        "ida": "NO_SUCH_STAFF",
        "x": "NO_SUCH_STAFF",
        "ann": "BAD_FIELD",
    }.items():
        with refused(reason):
            await ann.drawers.close(1_000_00, "", second, hand_to=username)
    with refused("COUNT_DIFFERS"):
        await ann.drawers.close(99_00, "", second, hand_to="bo")
    assert not (await bo.drawers.drawer()).HasField("drawer")

    closed = await ann.drawers.close(99_00, "Short", second, hand_to="Bo", request_id="over")
    await ann.drawers.correct_count(closed.number, 990_00, "A 0 was left out", second)

    handed = (await bo.drawers.drawer()).drawer
    assert (handed.handed_from, handed.number) == (closed.number, closed.handed_to)
    assert handed.float_cents == 990_00
    assert (await seen_by_the_office(harness, closed.number)).variance_cents == -10_00
    assert await ann.drawers.close(99_00, "Short", "", hand_to="Bo", request_id="over") == closed
    await ann.drawers.open(0)
    with refused("DRAWER_ALREADY_OPEN"):
        await ann.drawers.close(0, "", second, hand_to="bo")
    assert (await bo.drawers.close(990_00, "", second)).variance_cents == 0
    with refused("COUNTED_SINCE"):
        await ann.drawers.correct_count(closed.number, 1_000_00, "Found", second)


async def test_the_vault_is_banked_and_counted(harness):
    vault, ann, second = office(harness).drawers, window_of(harness, "ann"), harness.approver
    await vault.transfer_with_bank(50_000_00, "Slip 1", second)
    number = (await ann.drawers.open(20_000_00)).number
    await ann.drawers.drop(4_000_00, second)
    with refused("DRAWER_STILL_OPEN"):
        await ann.drawers.correct_count(number, 1, "Early", second)
    await ann.drawers.close(1_600_00, "Short", second)
    await ann.drawers.correct_count(number, 16_000_00, "Mistyped", second)
    await vault.transfer_with_bank(-10_000_00, "Slip 2", second)

    with refused("COUNT_DIFFERS"):
        await vault.count_vault(40_005_00, "", second)
    assert (await vault.count_vault(40_005_00, "Over", second)).variance_cents == 5_00
    assert (await vault.count_vault(40_005_00, "", second)).variance_cents == 0

    with refused("COUNTED_SINCE"):
        await ann.drawers.correct_count(number, 16_005_00, "Found", second)
    first = await vault.vault(size=4)
    lines = [*first.lines, *(await vault.vault(token=first.next_page_token)).lines]
    assert [line.amount_cents // 100 for line in lines] == [
        *(0, 0, 0, -10_000, 14_400, 1_600, 4_000, -20_000, 50_000)
    ]
    books = await harness.wallet.books()
    assert (books.accounts["cage:cash"], books.available_cents) == (0, 0)
