"""What a dishonest service leaves unread, unwritten or unchanged: bans, flags and secrets."""

import pytest

from croupier.client.auditor import Auditor
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.action_pb2 import ACTION_KIND_FOLD
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks import commitments
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.state import Books
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM

MINUTE_MS, DAY_MS = 60_000, 86_400_000

BAR = {"player_barred": {"player_id": f"{HOLDEM}-1", "until_ms": 2**50}}
FREEZE = {"table_frozen": {"table_id": HOLDEM}}


@pytest.fixture
def table_ignoring_bans(builder):
    """Its dealer never reads the control log."""
    table = builder.open(HOLDEM)
    table.seen_control = lambda: 0
    return table


def play_for(table, minutes):
    for _ in range(minutes):
        table.builder.now_ms += MINUTE_MS - table.builder.now_ms % MINUTE_MS
        table.play(2)
        table.builder.settle()


def faults(builder, **options):
    return builder.close().verify(**options).findings


@pytest.mark.parametrize("ban", [BAR, FREEZE])
def test_hands_that_go_against_an_unread_ban_are_named_from_the_tenth_minute(
    builder, table_ignoring_bans, ban
):
    play_for(table_ignoring_bans, 10)
    builder.now_ms += MINUTE_MS
    builder.control(**ban)
    builder.sign()
    play_for(table_ignoring_bans, 9)
    assert faults(builder) == []
    play_for(table_ignoring_bans, 1)
    found = faults(builder)
    assert [(each.check, each.hand) for each in found] == [("control", 39), ("control", 40)]
    assert "control position 1. It cites position 0" in found[0].actual


def test_a_dealer_that_wakes_a_day_after_a_bar_and_deals_once_more_is_not_blamed(
    builder, table_ignoring_bans
):
    builder.control(**BAR)
    builder.sign()
    builder.now_ms += DAY_MS
    table_ignoring_bans.play(1)
    assert faults(builder) == []


def test_hands_that_a_fast_clock_puts_after_a_bar_are_no_fault(builder, table_ignoring_bans):
    wallets_ms = builder.now_ms
    for _ in range(12):
        wallets_ms += MINUTE_MS
        builder.now_ms = wallets_ms + DAY_MS
        table_ignoring_bans.play(1)
        builder.now_ms = wallets_ms
        builder.settle()
    builder.now_ms += 1
    builder.control(**BAR)
    assert faults(builder) == []


def test_hands_dealt_while_the_wallet_stalls_with_a_bar_uncommitted_are_no_fault(builder):
    table = builder.open(HOLDEM)
    # Nobody runs out of chips, which would need the wallet.
    table.move = lambda: table.act(next(iter(table.table.hand.waiting_for)), ACTION_KIND_FOLD)
    table.seen_control = lambda: 0
    builder.control(**BAR)
    builder.sign()
    for _ in range(12):
        builder.now_ms += MINUTE_MS
        table.play(1)
    assert faults(builder) == []


def test_an_old_position_is_no_fault_while_no_ban_is_in_force_at_the_table(
    builder, table_ignoring_bans
):
    builder.control(player_barred={"player_id": "elsewhere", "until_ms": 2**50})
    builder.control(player_barred={"player_id": f"{HOLDEM}-1", "until_ms": builder.now_ms + 1})
    builder.control(**FREEZE)
    builder.control(table_released={"table_id": HOLDEM})
    builder.sign()
    play_for(table_ignoring_bans, 12)
    assert faults(builder) == []


@pytest.mark.parametrize("fact", ["self_excluded", "time_limit_reached"])
def test_a_bar_that_is_left_out_of_the_control_log_is_named(builder, fact):
    ledger_writer = LedgerWriter(Books(), builder.chains["ledger"], builder.chains["control"])
    ledger_writer.books.load(["player:ann"], {})
    batch = ledger_writer.begin(builder.now_ms)
    ledger_writer.record(LedgerEvent(player_id="ann", account_opened={}))
    ledger_writer.record(LedgerEvent(player_id="ann", **{fact: {"until_ms": 2**50}}))
    for entry in batch.entries:
        builder.logs[entry.log].append(entry)
    assert faults(builder) == []

    entry = builder.post(LedgerEvent(player_id="bob", **{fact: {"until_ms": 2**50}}))
    [found] = faults(builder)
    assert (found.check, found.log, found.position) == ("control", "ledger", entry.position)
    assert found.expected == "a bar of bob in the control log"


@pytest.mark.parametrize(("until_ms", "late_ms"), [(2**50 - 1, 0), (2**50, 1)])
def test_a_bar_that_is_cut_short_or_written_late_is_named(builder, until_ms, late_ms):
    entry = builder.post(LedgerEvent(player_id="ann", self_excluded={"until_ms": 2**50}))
    builder.now_ms += late_ms
    builder.control(player_barred={"player_id": "ann", "until_ms": until_ms})
    assert [(each.check, each.position) for each in faults(builder)] == [
        ("control", entry.position)
    ]


def set_threshold(builder, cents):
    builder.post(LedgerEvent(policy_set={"cash_threshold_cents": cents}))


@pytest.mark.parametrize("kind", ["cash_deposited", "cash_paid"])
@pytest.mark.parametrize(
    ("later_ms", "cents", "flagged", "is_named"),
    [
        (DAY_MS - 1, 400, False, True),
        (DAY_MS - 1, 400, True, False),
        (DAY_MS - 1, 399, False, False),
        (DAY_MS, 400, False, False),
        (DAY_MS, 400, True, False),
        (DAY_MS, 1_000, False, True),
    ],
)
def test_cash_that_reaches_the_threshold_in_a_day_must_be_flagged(
    builder, kind, later_ms, cents, flagged, is_named
):
    def move(**moved):
        return builder.post(LedgerEvent(player_id="ann", **{kind: moved}))

    builder.deposit("ann", 5_000)
    builder.now_ms += DAY_MS
    set_threshold(builder, 1_000)
    move(amount_cents=600)
    builder.now_ms += later_ms
    builder.deposit("bob", 999)
    entry = move(amount_cents=cents, flagged=flagged)
    named = [(each.check, each.position) for each in faults(builder)]
    assert named == [("cash", entry.position)] * is_named


def test_deposits_and_payouts_are_counted_apart(builder):
    set_threshold(builder, 1_000)
    builder.deposit("ann", 600)
    builder.post(LedgerEvent(player_id="ann", cash_paid={"amount_cents": 600}))
    assert faults(builder) == []


def play_one_with(table, secret):
    table.random.randbytes = lambda count: secret
    table.play(1)
    del table.random.randbytes


@pytest.mark.parametrize("options", [{}, {"hidden_cards": False}, {"processes": 2}], ids=str)
def test_each_later_use_of_a_secret_is_named_whichever_log_it_is_in(builder, options):
    tables = [builder.open(HOLDEM).play(2), builder.open(GRAND_PRIX).play(2)]
    low, high = sorted(tables, key=lambda table: table.log)
    assert low.log != high.log
    for table in (high, low, high):
        play_one_with(table, bytes(range(32)))
    assert [(f.check, f.table_id, f.hand, f.actual) for f in faults(builder, **options)] == [
        ("secret", low.id, 3, f"that of hand 3 at {high.id}"),
        ("secret", high.id, 4, f"that of hand 3 at {high.id}"),
    ]


def test_commitments_that_only_begin_alike_are_no_fault(played, monkeypatch):
    monkeypatch.setattr(commitments, "_prefix", lambda commitment: 7)
    assert played.verify().findings == []


async def test_the_service_counts_minutes_and_cash_across_a_restart(
    builder, table_ignoring_bans, services
):
    async def findings_after_a_start():
        builder.settle()
        builder.store(services.database)
        host = await services.start("auditor")
        auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
        status = await auditor.caught_up()
        await services.stop(host)
        return sorted((found.check, found.hand) for found in status.findings)

    set_threshold(builder, 10**10)
    builder.deposit("bob", 10**10 - 1)
    builder.now_ms += DAY_MS
    builder.deposit("ann", 10**10 - 1)
    builder.control(**BAR)
    assert await findings_after_a_start() == []
    play_for(table_ignoring_bans, 9)
    assert await findings_after_a_start() == []
    builder.deposit("ann", 1)
    builder.deposit("bob", 1)
    play_for(table_ignoring_bans, 1)
    assert await findings_after_a_start() == [("cash", 0), ("control", 19), ("control", 20)]
