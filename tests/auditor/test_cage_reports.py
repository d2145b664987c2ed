"""Drawers, the vault and large cash in reports, and what a reversal leaves of a slip."""

import json

import pytest

from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.reports_pb2 import EventFilter
from croupier_auditor.queries import reports
from tests.auditor.test_report_pages import rows, run
from tests.auditor.test_service import DAY, HOUR_MS, as_role, refusal

LAST_DAY = "2026-03-09"


class Cage:
    """Writes the cage's ledger entries. Amounts are whole units."""

    def __init__(self, builder):
        self.builder = builder
        self.post(policy_set={"cash_threshold_cents": 1_000_000})
        self.post(bank_transferred={"amount_cents": 10_000_000})

    def post(self, **fields):
        return self.builder.post(LedgerEvent(actor_id="staff:one", **fields))

    def open(self, drawer, cashier, units, handed_from=0):
        opened = {"amount_cents": units * 100, "handed_from": handed_from}
        self.post(drawer=drawer, opens_drawer_for=f"staff:{cashier}", drawer_opened=opened)

    def cash(self, kind, cents, player_id="ann", flagged=False, replaces=None, **fields):
        moved = {"amount_cents": cents, "flagged": flagged}
        if replaces:
            moved["replaces"], fields["original_ms"] = replaces.position, made_ms(replaces)
        return self.post(player_id=player_id, **{kind: moved}, **{"drawer": 1} | fields)

    def close(self, drawer, units, handed_to=0):
        count = {"counted_cents": units * 100, "handed_to": handed_to}
        count["expected_cents"] = -self.builder.balances[f"drawer:{drawer}"]
        self.post(drawer=drawer, approver_id="staff:two", reason="Compté", drawer_closed=count)

    def reverse(self, slip, **fields):
        event = LedgerEvent.FromString(slip.body)
        [cents] = [each.amount_cents for each in event.postings if each.account == slip.stream]
        reversal = {"receipt_number": slip.position, "position": slip.position, "kind": slip.kind}
        reversal |= {"amount_cents": cents, "made_ms": made_ms(slip)}
        self.post(
            player_id=event.player_id, drawer=event.drawer, receipt_reversed=reversal, **fields
        )

    def wait(self, hours):
        self.builder.now_ms += hours * HOUR_MS

    async def auditor(self, services):
        self.builder.store(services.database)
        await services.start("auditor")
        await (auditor := as_role(services)).caught_up()
        return auditor


def made_ms(entry):
    return LedgerEvent.FromString(entry.body).original_ms or entry.time_ms


def units(sheet, *figures):
    return [tuple(getattr(row, f"{name}_cents") / 100 for name in figures) for row in sheet]


@pytest.fixture
def cage(builder):
    return Cage(builder)


async def test_drawers_and_the_vault_tie_to_the_ledger(cage, services):
    cage.cash("cash_deposited", 900_000, drawer=0)
    cage.wait(25)
    cage.open(1, "amy", 20_000)
    cage.post(drawer=1, drawer_filled={"amount_cents": 500_000})
    cage.cash("cash_deposited", 320_000)
    cage.cash("cash_paid", 745_000)
    cage.close(1, 20_730, handed_to=2)
    cage.open(2, "ben", 20_730, handed_from=1)
    cage.post(drawer=2, drawer_dropped={"amount_cents": 1_000_000})
    cage.wait(24)
    cage.post(bank_transferred={"amount_cents": -3_000_000})
    cage.post(vault_counted={"counted_cents": 5_500_500, "expected_cents": 5_500_000})
    auditor = await cage.auditor(services)

    report = await auditor.report(DAY, LAST_DAY)
    assert units(report.cash, "opening", "variance", "drawers", "vault", "no_drawer") == [
        (0, 0, 0, 100_000, 9_000),
        (109_000, -20, 10_730, 85_000, 9_000),
        (104_730, 5, 10_730, 55_005, 9_000),
    ]
    assert units(report.cash, "difference") == [(0,)] * 3
    moves = "from_bank", "to_bank", "to_drawers", "from_drawers", "variance"
    assert units(report.vault, *moves)[1:] == [(0, 0, 25_000, 10_000, 0), (0, 30_000, 0, 0, 5)]
    assert units(report.days, "owed_to_players") == [(9_000,), (4_750,), (4_750,)]
    variances = [each for each in report.significant_events if "variance" in each.detail]
    assert [(each.subject, each.detail.split(",")[0]) for each in variances] == [
        ("drawer:1", "variance: -20.00"),
        ("vault", "variance: 5.00"),
    ]
    assert [each.drawer for each in (await auditor.report(LAST_DAY)).drawers] == [2]

    done = await run(services, "report", "drawers", "--day", "2026-03-08", "--json")
    closed, still_open = json.loads(done.stdout)["drawers"]
    figures = [closed[f"{name}_cents"] for name in ("expected", "counted", "variance")]
    assert (figures, closed["handed_to"]) == ([2_075_000, 2_073_000, -2_000], "staff:ben")
    assert (still_open["expected_cents"], "counted_cents" in still_open) == (1_073_000, False)
    text = (await run(services, "report", "drawers", "--day=2026-03-08", "--format=csv")).stdout
    assert text.startswith("\ufeffday,")
    closed, still_open = rows(text)
    assert (closed["reason"], closed["variance"], still_open["variance"]) == (
        "Compté",
        "-20.00",
        "",
    )
    assert closed["local_closed"] == "2026-03-08 13:00:00"


@pytest.mark.parametrize("is_closed", [False, True])
async def test_a_reversal_days_later_leaves_every_day_as_if_there_was_no_slip(
    cage, services, is_closed
):
    cage.open(1, "amy", 1_000)
    slip = cage.cash("cash_deposited", 500_000)
    cage.cash("cash_deposited", 600_000, flagged=True)
    adjustment = cage.post(player_id="ann", balance_adjusted={"amount_cents": 7_000})
    wrong_payout = cage.cash("cash_paid", 3_000)
    cage.wait(24)
    if is_closed:
        cage.close(1, 7_500)
    cage.wait(24)
    auditor = await cage.auditor(services)
    assert len((await auditor.report(DAY)).large_cash) == 1

    # The first replacement is a slip too.
    for cents in 5_000, 50_000:
        replacement = cage.cash("cash_deposited", cents, replaces=slip, corrects_drawer=is_closed)
        cage.reverse(slip, corrects_drawer=is_closed)
        slip = replacement
    cage.reverse(wrong_payout, corrects_drawer=is_closed)
    cage.reverse(adjustment)
    cage.builder.store(services.database)

    for report in await auditor.report(DAY), await auditor.report(DAY, LAST_DAY):
        count = len(report.days)
        money = units(report.days, "deposits", "payouts", "adjustments", "owed_to_players")
        assert money == [(6_500, 0, 0, 6_500), (0, 0, 0, 6_500), (0, 0, 0, 6_500)][:count]
        later = (0, 0 if is_closed else 7_500, 0)
        cash = units(report.cash, "variance", "drawers", "difference")
        assert cash == [(0, 7_500, 0), later, later][:count]
        assert units(
            report.drawers, "deposits", "payouts", "expected", "variance", "corrected"
        ) == [(6_500, 0, 7_500, 0, 4_470 * is_closed)]
        assert (list(report.large_cash), list(report.large_transactions)) == ([], [])
    assert sum(each.kind == "receipt_reversed" for each in report.significant_events) == 4


async def test_a_repayment_is_an_event_and_takes_back_the_houses_adjustment(cage, services):
    cage.open(1, "amy", 1_000)
    deposit, payout = cage.cash("cash_deposited", 50_000), cage.cash("cash_paid", 50_000)
    cage.post(player_id="ann", shortfall_covered={"amount_cents": 50_000})
    cage.reverse(deposit)
    cage.wait(24)
    cage.reverse(payout)
    cage.post(
        player_id="ann", shortfall_repaid={"amount_cents": 50_000, "since_ms": payout.time_ms}
    )

    report = await (await cage.auditor(services)).report(DAY, LAST_DAY)

    assert units(report.days, "adjustments")[:2] == [(500,), (-500,)]
    assert units(report.days, "owed_to_players")[1] == (0,)
    [event] = [each for each in report.significant_events if each.kind == "shortfall_repaid"]
    assert event.detail == "amount: 500.00"


async def test_a_corrected_count_is_of_the_day_of_the_close(cage, services):
    cage.open(1, "amy", 1_000)
    cage.close(1, 100)
    cage.open(2, "amy", 2_000)
    cage.close(2, 200, handed_to=3)
    cage.open(3, "ben", 200, handed_from=2)
    cage.wait(24)
    cage.post(drawer=1, count_corrected={"counted_cents": 100_000, "change_cents": 90_000})
    handed = {"counted_cents": 199_900, "change_cents": 179_900, "handed_to": 3}
    cage.post(drawer=2, count_corrected=handed)
    report = await (await cage.auditor(services)).report(DAY, "2026-03-08")
    assert units(report.drawers, "float", "variance") == [(1_000, 0), (2_000, -1), (1_999, 0)]
    assert units(report.cash, "variance", "drawers", "vault", "difference") == [
        (-1, 1_999, 98_000, 0),
        (0, 1_999, 98_000, 0),
    ]
    assert units(report.vault, "to_drawers", "from_drawers") == [(3_000, 1_000), (0, 0)]


async def test_large_cash_has_the_total_and_every_part(cage, services, monkeypatch):
    cage.open(1, "amy", 0)
    for cents in 600_000, 399_999, 1:
        cage.cash("cash_deposited", cents, flagged=cents == 1)
    cage.cash("cash_paid", 999_999)
    cage.cash("cash_deposited", 700_000, "bob")
    too_small = cage.cash("cash_deposited", 50_000, "cyd")
    cage.wait(23)
    cage.cash("cash_deposited", 300_000, "bob", flagged=True)
    cage.cash("cash_deposited", 600_000, "cyd")
    cage.cash("cash_deposited", 500_000, "cyd", flagged=True, replaces=too_small)
    cage.reverse(too_small)
    auditor = await cage.auditor(services)

    report = await auditor.report(DAY, LAST_DAY)
    found = [
        (
            row.day,
            row.player_id,
            row.total_cents,
            row.rolling_cents,
            *(part.amount_cents for part in row.parts),
        )
        for row in report.large_cash
    ]
    assert found == [
        (DAY, "ann", 1_000_000, 1_000_000, 600_000, 399_999, 1),
        ("2026-03-08", "bob", 300_000, 1_000_000, 700_000, 300_000),
        (DAY, "cyd", 500_000, 1_100_000, 500_000, 600_000),
    ]
    flags = units(report.large_transactions, "amount", "total")
    assert flags == [(0.01, 10_000), (5_000, 11_000), (3_000, 10_000)]
    # Each day by itself says the same.
    assert list((await auditor.report(DAY)).large_cash) == report.large_cash[::2]
    assert list((await auditor.report("2026-03-08")).large_cash) == report.large_cash[1:2]
    text = (await run(services, "report", "large", "--day", DAY)).stdout
    assert "ann deposited 10,000.00" in text
    assert "3,999.99" in text
    parts = rows((await run(services, "report", "large-cash", "--day", DAY, "--format=csv")).stdout)
    assert [row["amount"] for row in parts[:3]] == ["6000.00", "3999.99", "0.01"]
    monkeypatch.setattr(reports, "PAGE_NOTES", 1)
    assert len((await auditor.report_page(DAY, LAST_DAY)).large_cash) == 1
    assert (await auditor.report(DAY, LAST_DAY)).large_cash == report.large_cash


async def test_events_are_filtered_and_paged_with_routine_ones_hidden(cage, services):
    cage.post(player_id="ann", limit_set={"kind": "LIMIT_KIND_DEPOSIT", "most": 20_000})
    cage.post(player_id="ann", limit_set={"kind": "LIMIT_KIND_TIME", "most": 3 * HOUR_MS})
    for number in range(5):
        cage.post(player_id="bob", reason=f"ÉCART {number}", balance_adjusted={"amount_cents": 1})
    auditor = await cage.auditor(services)

    async def details(**wanted):
        found = await auditor.find_events(DAY, filter=EventFilter(**wanted))
        return [each.detail for each in found.events]

    assert await details(kinds=["limit_set"], hide_routine=True) == [
        "kind: time, most: 3 h",
        "kind: deposit, most: 200.00",
    ]
    assert await details(text="écart 3", staff_id="One") == ["reason: ÉCART 3, amount: 0.01"]
    assert await details(text="%") == await details(subject="bob", staff_id="two") == []
    hidden = await auditor.find_events(DAY, filter=EventFilter(subject="ann", hide_routine=True))
    assert (hidden.total, hidden.hidden, "balance_adjusted" in hidden.kinds) == (0, 2, True)
    seen, token = [], ""
    for _ in range(3):
        wanted = EventFilter(subject="bob")
        page = await auditor.find_events(DAY, filter=wanted, page_size=2, page_token=token)
        seen, token = [*seen, *(each.detail[14] for each in page.events)], page.next_page_token
    assert ("".join(seen), token, page.total) == ("43210", "", 5)
    assert await refusal(auditor.find_events(DAY, page_token="x")) == "BAD_FIELD"
    assert await refusal(auditor.find_events(DAY, page_size=1_001)) == "BAD_FIELD"
    assert await refusal(auditor.find_events(DAY, filter=EventFilter(text="\0"))) == "BAD_FIELD"

    text = (await run(services, "report", "events", "--day", DAY)).stdout
    assert ("ÉCART 4" in text, "limit_set" in text, "--routine" in text) == (True, False, True)
