"""A wallet that cheats at a drawer, the vault or a reversal writes a sound chain, and is named."""

import pytest

from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.ledger_state import LedgerProjection
from croupier_auditor.checks.reversals import ReversalCheck

ONE, TWO = "staff:one", "staff:two"
BOTH = {"actor_id": ONE, "approver_id": TWO}


class Shift:
    """An honest shift, in which one step can be replaced by a dishonest one."""

    def __init__(self, builder, cheat_at="", change=None):
        self.builder, self._cheat_at, self._change = builder, cheat_at, change
        self._last, self.entries = {}, {}

    def step(self, name, drawer=0, **fields):
        event = LedgerEvent(drawer=drawer, drawer_previous=self._last.get(drawer), **BOTH | fields)
        if name == self._cheat_at:
            for path, value in self._change.items():
                *holders, field = path.split(".")
                setattr(getattr(event, holders[0]) if holders else event, field, value)
        entry = self.entries[name] = self.builder.post(event)
        if drawer:
            self._last[drawer] = entry.position
        return entry

    def undo(self, name, slip, cents, **fields):
        fact = {
            "receipt_number": slip.position,
            "position": slip.position,
            "kind": slip.kind,
            "amount_cents": cents,
            "made_ms": slip.time_ms,
            "steady_ms": slip.time_ms,
        }
        self.step(name, player_id="p", receipt_reversed=fact, **fields)

    def run(self):
        step, now_ms = self.step, self.builder.now_ms
        step("policy", actor_id="owner", policy_set={"cash_threshold_cents": 6_000})
        step("bank", bank_transferred={"amount_cents": 9_000}, reason="Slip 1")
        step("open", 1, opens_drawer_for=ONE, drawer_opened={"amount_cents": 2_000})
        step("fill", 1, drawer_filled={"amount_cents": 500})
        slip = step("slip", 1, player_id="p", cash_deposited={"amount_cents": 5_000})
        paid = step("pay", 1, player_id="p", cash_paid={"amount_cents": 700})
        right = {"amount_cents": 500, "replaces": slip.position}
        step("right", 1, player_id="p", original_ms=now_ms, cash_deposited=right)
        step("cover", player_id="p", shortfall_covered={"amount_cents": 200})
        self.undo("reverse", slip, 5_000, drawer=1)
        again = step("deposit", 1, player_id="p", cash_deposited={"amount_cents": 5_000})
        count = {"counted_cents": 7_280, "expected_cents": 7_300, "handed_to": 2}
        step("close", 1, drawer_closed=count, reason="Short")
        cash = {"amount_cents": 7_280, "handed_from": 1}
        step("handover", 2, opens_drawer_for=TWO, drawer_opened=cash)
        corrected = {"counted_cents": 7_300, "change_cents": 20, "handed_to": 2}
        step("recount", 1, corrects_drawer=True, count_corrected=corrected, reason="Found")
        self.undo("late", paid, -700, drawer=1, corrects_drawer=True)
        step("repay", player_id="p", shortfall_repaid={"amount_cents": 200, "since_ms": now_ms})
        self.undo("last", again, 5_000, drawer=1, corrects_drawer=True)
        step("drop", 2, drawer_dropped={"amount_cents": 100})
        step("vault", vault_counted={"counted_cents": 6_600, "expected_cents": 6_600})
        return self.builder.close().verify()


def test_an_honest_shift_audits_clean_and_no_drawer_is_owed_to_players(builder):
    verdict = Shift(builder).run()

    assert verdict.findings == []
    assert verdict.owed_to_players_cents == 500
    assert verdict.cage_cents + verdict.house_cents == -500


@pytest.mark.parametrize(
    ("step", "change", "says"),
    [
        ("close", {"drawer_closed.expected_cents": 7_280}, "drawer:1 holds 7300"),
        ("close", {"reason": ""}, "a variance of -20 with no reason"),
        ("close", {"approver_id": ONE}, "no second person"),
        ("vault", {"vault_counted.expected_cents": 6_000}, "cage:vault holds 6600"),
        ("bank", {"approver_id": ""}, "no second person"),
        ("fill", {"drawer_filled.amount_cents": -500}, "one of -500 cents"),
        ("drop", {"drawer": 1}, "drawer 1, which is closed"),
        ("drop", {"drawer": 3}, "not opened for anyone"),
        ("pay", {"drawer": 0}, "no drawer"),
        ("pay", {"actor_id": TWO}, "in the drawer of staff:one"),
        ("pay", {"drawer": 2, "opens_drawer_for": ONE}, "a second drawer"),
        ("pay", {"corrects_drawer": True}, "which is open"),
        ("pay", {"drawer_previous": 1}, "off drawer 1's list"),
        ("pay", {"original_ms": 1, "cash_paid.replaces": 9}, "not just reversed"),
        ("handover", {"drawer_opened.amount_cents": 7_000}, "not the 7280 handed"),
        ("handover", {"drawer_opened.handed_from": 0}, "other half of a handover"),
        ("recount", {"count_corrected.change_cents": 900}, "standing count"),
        ("reverse", {"approver_id": ""}, "no second person"),
        ("reverse", {"receipt_reversed.amount_cents": 4_900}, "more than the player lacked"),
        ("reverse", {"receipt_reversed.receipt_number": 1}, "in place of the reversal"),
        ("late", {"receipt_reversed.amount_cents": -7_000}, "as cash_paid of -7000"),
        ("late", {"player_id": "q"}, "for q in drawer 1"),
        ("late", {"drawer": 0, "corrects_drawer": False}, "in drawer 0"),
        ("late", {"receipt_reversed.position": 2}, "as cash_paid of -700"),
        ("late", {"receipt_reversed.steady_ms": 1}, "as cash_paid of -700"),
        ("repay", {"shortfall_repaid.amount_cents": 201}, "p has 200 to repay"),
        ("repay", {"shortfall_repaid.amount_cents": 199}, "p has 200 to repay"),
        ("repay", {"shortfall_repaid.since_ms": 1}, "from another time"),
        ("repay", {"player_id": "q"}, "q has 0 to repay"),
        ("repay", {"balance_adjusted.amount_cents": 1}, "in place of the repayment of 200"),
        (
            "last",
            {
                "shortfall_repaid.amount_cents": 1,
                "drawer": 0,
                "corrects_drawer": False,
                "drawer_previous": 0,
            },
            "p has 0 to repay",
        ),
        ("last", {"receipt_reversed.receipt_number": 8, "receipt_reversed.position": 8}, "second"),
        ("deposit", {"cash_deposited.amount_cents": 5_500}, "none"),
    ],
)
def test_a_cheat_is_named(builder, step, change, says):
    shift = Shift(builder, step, change)

    found = shift.run().findings[0]

    assert found.position == shift.entries[step].position
    assert says in found.actual


@pytest.mark.parametrize(("cents", "faults"), [(-700, 0), (-7_000, 1)])
def test_a_live_audit_looks_up_a_receipt_from_before_its_start(builder, cents, faults):
    shift, found = Shift(builder, "late", {"receipt_reversed.amount_cents": cents}), []
    shift.run()

    def entries_at(places):
        return [builder.logs[log][position - 1] for log, position in places]

    entry = shift.entries["late"]
    check = ReversalCheck(found.append, LedgerProjection(), entries_at)
    check.check(entry, LedgerEvent.FromString(entry.body), entry.kind)

    assert len(found) == faults
