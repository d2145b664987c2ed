"""A wrong wall clock ends no exclusion, frees no limit, and leaves no trace once it is right."""

import random
from datetime import timedelta

import pytest

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.journal import CONTROL_LOG, LEDGER_LOG
from croupier.ledger import accounts
from croupier.v1.ledger_pb2 import (
    LIMIT_KIND_DEPOSIT,
    LIMIT_KIND_TIME,
    LIMIT_PERIOD_DAY,
    LedgerEvent,
)
from croupier_wallet.books import views
from croupier_wallet.books.timeline import Timeline
from croupier_wallet.engine.writer_session import WalletWriter
from tests.support.waiting import eventually
from tests.wallet.harness import BORN, PIN, refused
from tests.wallet.test_writer_session import MemoryStore

YEAR = 365 * DAY_MS
HOWS = ("running", "restart", "reboot")


@pytest.fixture
async def harness(harness):
    yield harness
    assert await harness.ledger_findings() == []


async def set_clock(harness, wrong_ms, how="running"):
    if how == "running":
        harness.wrong_ms = wrong_ms
    else:
        await harness.restart(reboot=how == "reboot", wrong_ms=wrong_ms)
    await harness.wallet.books()


class Protected:
    """One player who is excluded for ten days, and one who has spent a limit and asked for more."""

    @classmethod
    async def at(cls, harness):
        self = cls()
        self.harness, self.excluded, self.spent = (
            harness,
            await harness.player(),
            await harness.player(),
        )
        await harness.wallet.self_exclude(10, self.excluded)
        await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 100_00, self.spent)
        await harness.cage.deposit(self.spent, 100_00)
        await harness.wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 150_00, self.spent)
        return self

    async def still_hold(self):
        with refused("PLAYER_EXCLUDED"):
            await self.harness.cage.deposit(self.excluded, 1)
        with refused("DEPOSIT_LIMIT"):
            await self.harness.cage.deposit(self.spent, 1)
        await eventually(lambda: self.harness.host.control.is_barred(self.excluded))

    async def end_on_time(self):
        harness = self.harness
        until_ms = (await harness.wallet.limits(self.excluded)).excluded_until_ms
        assert abs(until_ms - harness.now_ms() - 10 * DAY_MS) < 10 * MINUTE_MS
        harness.ahead_ms += 23 * HOUR_MS
        await self.still_hold()
        harness.ahead_ms += 2 * HOUR_MS + 10 * MINUTE_MS
        receipt = await harness.cage.deposit(self.spent, 150_00)
        assert abs(receipt.time_ms - harness.now_ms()) < MINUTE_MS
        harness.ahead_ms += 9 * DAY_MS
        await harness.cage.deposit(self.excluded, 1)
        await eventually(lambda: not harness.host.control.is_barred(self.excluded))


@pytest.mark.parametrize(
    ("wrongs_ms", "how"),
    [
        ([YEAR], "running"),
        ([YEAR], "reboot"),
        ([-YEAR, -HOUR_MS], "running"),
        ([-YEAR, -HOUR_MS], "reboot"),
        pytest.param([YEAR], "restart", marks=pytest.mark.long),
        pytest.param([-YEAR, -HOUR_MS], "restart", marks=pytest.mark.long),
    ],
)
async def test_protections_from_before_and_during_a_wrong_clock_run_their_true_term(
    harness, wrongs_ms, how
):
    groups = [await Protected.at(harness)]
    for wrong_ms in wrongs_ms:
        await set_clock(harness, wrong_ms, how)
        groups.append(await Protected.at(harness))
        # After a reboot, nothing tells a year ahead from a year of being closed.
        for group in groups[1:] if (how, wrong_ms) == ("reboot", YEAR) else groups:
            await group.still_hold()

    await set_clock(harness, 0, how)

    corrected_ms = harness.ahead_ms
    for group in groups:
        await group.still_hold()
        until_ms = (await harness.wallet.limits(group.excluded)).excluded_until_ms
        assert abs(until_ms - harness.now_ms() - 10 * DAY_MS) < 10 * MINUTE_MS
    await groups[0].end_on_time()
    assert harness.ahead_ms > corrected_ms + 10 * DAY_MS
    for group in groups[1:]:
        await harness.cage.deposit(group.excluded, 1)
        await harness.cage.deposit(group.spent, 150_00)


async def test_what_a_reboot_into_next_year_ended_comes_back_with_the_true_date(harness):
    protected = await Protected.at(harness)
    await set_clock(harness, YEAR, "reboot")
    await eventually(lambda: not harness.host.control.is_barred(protected.excluded))
    await harness.wallet.self_exclude(1, protected.excluded)
    await harness.cage.deposit(protected.spent, 20_00)

    await set_clock(harness, 0)

    [limit] = (await harness.wallet.limits(protected.spent)).limits
    assert (limit.most, limit.used, limit.pending.most) == (100_00, 120_00, 150_00)
    await protected.end_on_time()


async def test_an_erased_persons_exclusion_follows_them_to_an_account_opened_too_soon(harness):
    first = (await harness.cage.open_account("Ada Byron", BORN, PIN)).player_id
    await harness.wallet.self_exclude(10, first)
    await harness.cage.set_policy(retention_days=0)
    await harness.cage.erase(first)
    await set_clock(harness, YEAR, "reboot")
    second = (await harness.cage.open_account("Ada Byron", BORN, PIN)).player_id

    await set_clock(harness, 0)

    with refused("PLAYER_EXCLUDED"):
        await harness.cage.deposit(second, 1)
    await eventually(lambda: harness.host.control.is_barred(second))


@pytest.mark.parametrize("reboot", [False, True])
async def test_time_passes_while_the_wallet_is_down(harness, reboot):
    protected = await Protected.at(harness)

    await harness.restart(reboot=reboot, down_ms=11 * DAY_MS)

    assert await harness.cage.deposit(protected.excluded, 1)
    assert await harness.cage.deposit(protected.spent, 150_00)
    assert harness.ledger("clock_stepped") == []


@pytest.mark.parametrize("how", HOWS)
async def test_time_at_a_table_is_not_counted_by_the_wall_clock(harness, how):
    player, table = await harness.player(500_00), harness.table()
    await harness.wallet.set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_DAY, 2 * HOUR_MS, player)
    sitting = await table.join(player, 100_00)
    harness.ahead_ms += HOUR_MS
    await harness.cage.deposit(player, 1)
    await set_clock(harness, YEAR, how)
    table.leave(sitting, 100_00)
    await harness.money(player)

    await set_clock(harness, 0, how)

    [limit] = (await harness.wallet.limits(player)).limits
    assert HOUR_MS <= limit.used < HOUR_MS + 5 * MINUTE_MS
    assert harness.ledger("time_limit_reached") == []


async def test_a_break_lasts_its_hour_whatever_the_clock_says(harness):
    player, table = await harness.player(500_00), harness.table()
    await harness.wallet.set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_DAY, HOUR_MS, player)
    sitting = await table.join(player, 100_00)
    await set_clock(harness, -YEAR)
    harness.ahead_ms += HOUR_MS
    await eventually(lambda: harness.host.control.is_barred(player))
    table.leave(sitting, 100_00)
    await harness.money(player)

    harness.ahead_ms += 50 * MINUTE_MS
    await set_clock(harness, 0)
    assert harness.host.control.is_barred(player)

    harness.ahead_ms += 11 * MINUTE_MS
    await eventually(lambda: not harness.host.control.is_barred(player))


@pytest.mark.parametrize("wrong_ms", [YEAR, -YEAR])
async def test_flags_retention_and_codes_go_by_the_time_that_has_passed(harness, wrong_ms):
    player, idle = await harness.player(6_000_00), await harness.player()
    await harness.cage.set_policy(retention_days=2)
    await set_clock(harness, wrong_ms)
    assert (await harness.cage.deposit(player, 4_000_00)).flagged
    with refused("RETENTION_RUNNING"):
        await harness.cage.erase(idle)
    fresh, stale = [await harness.identity.add_terminal(name) for name in ("One", "Two")]

    await set_clock(harness, 0)

    assert await harness.under("").identity.enrol(fresh.code)
    harness.ahead_ms += 2 * DAY_MS + MINUTE_MS
    with refused("BAD_ENROLMENT_CODE"):
        await harness.under("").identity.enrol(stale.code)
    assert not (await harness.cage.deposit(player, 9_000_00)).flagged
    await harness.cage.erase(idle)


async def test_a_slow_clock_does_not_change_the_calendar_of_days_that_are_over(
    harness, monkeypatch
):
    today = (await harness.wallet.calendar()).day_of(harness.now_ms())
    monkeypatch.setenv("CROUPIER_DAY_CUT_OFF", "04:00")
    for _ in range(2):
        await set_clock(harness, -YEAR, "reboot")

    [_, changed] = (await harness.wallet.calendar()).periods
    assert today < changed.first_day <= today + timedelta(2)


async def test_a_refusal_gives_its_time_in_the_floors_zone(new_harness, monkeypatch):
    monkeypatch.setenv("CROUPIER_TIME_ZONE", "Asia/Tokyo")
    await new_harness.start(demo=False)
    player = await new_harness.player()
    until_ms = await new_harness.wallet.self_exclude(1, player)

    with refused("PLAYER_EXCLUDED") as caught:
        await new_harness.cage.deposit(player, 1)

    hour = (until_ms // HOUR_MS + 9) % 24
    assert caught.value.message.endswith(f" {hour:02}:{until_ms // MINUTE_MS % 60:02} JST")


async def test_a_ledger_of_0_1_0_that_is_stuck_in_next_year_comes_back_with_its_exclusions():
    store, now_ms = MemoryStore(), 50 * YEAR

    async def begin():
        writer = await WalletWriter.begin(store, store.chain(LEDGER_LOG), store.chain(CONTROL_LOG))
        await writer.look_up(map(accounts.player, ["ada", "bob"]), [])
        return writer

    writer = await begin()
    for time_ms, player_id, days in ((now_ms - DAY_MS, "bob", 1), (now_ms, "ada", 10)):
        writer.ledger_writer.begin(time_ms)
        writer.ledger_writer.record(LedgerEvent(player_id=player_id, account_opened={}))
        stopped = {"until_ms": time_ms + days * DAY_MS}
        writer.ledger_writer.record(LedgerEvent(player_id=player_id, self_excluded=stopped))
        await writer.commit()
    writer.ledger_writer.begin(now_ms + YEAR)
    writer.ledger_writer.record(LedgerEvent(signed_out={}))
    await writer.commit()
    await store.drop_records()

    writer = await begin()
    batch = await writer.begin_batch(lambda: now_ms + DAY_MS)
    await writer.settle()

    assert {entry.time_ms for entry in batch.entries} == {now_ms + DAY_MS}
    limits = views.limits(writer.ledger_writer.books, "ada", now_ms + DAY_MS)
    assert limits.excluded_until_ms == now_ms + 10 * DAY_MS
    lifted = [
        entry for entry in batch.entries if (entry.log, entry.kind) == ("ledger", "bar_lifted")
    ]
    assert [LedgerEvent.FromString(entry.body).player_id for entry in lifted] == ["bob"]


@pytest.mark.parametrize("seed", range(50))
def test_within_one_boot_every_moment_keeps_its_true_age(seed):
    chance, timeline, true_ms, wrong_ms, last_ms, moments = (
        random.Random(seed),
        Timeline(),
        0,
        0,
        0,
        [],
    )
    for _ in range(40):
        true_ms += chance.choice([1, MINUTE_MS, DAY_MS, 40 * DAY_MS])
        wrong_ms = chance.choice([wrong_ms, 0, HOUR_MS, -HOUR_MS, YEAR, -YEAR])
        now_ms = 50 * YEAR + true_ms + wrong_ms
        if reading := timeline.reading(last_ms, now_ms, "boot", true_ms):
            timeline.follow(reading, now_ms)
        last_ms = now_ms
        moments.append((true_ms, timeline.steady(now_ms)))
        for then_ms, steady_ms in moments:
            assert now_ms - timeline.wall(steady_ms) == true_ms - then_ms


@pytest.mark.parametrize("wrong_ms", [HOUR_MS, -HOUR_MS, YEAR, -YEAR])
@pytest.mark.parametrize("put_right_by_reboot", [False, True])
def test_a_floor_that_is_off_each_night_recovers_from_a_morning_with_a_wrong_clock(
    wrong_ms, put_right_by_reboot
):
    timeline, last_ms, moments = Timeline(), 0, []

    def read(true_ms, error_ms, boot):
        nonlocal last_ms
        now_ms = 50 * YEAR + true_ms + error_ms
        if reading := timeline.reading(last_ms, now_ms, boot, true_ms):
            timeline.follow(reading, now_ms)
        last_ms = now_ms
        moments.append((true_ms, timeline.steady(now_ms)))

    for day in range(20):
        read(day * DAY_MS, wrong_ms if day == 5 else 0, f"{day}")
        boot = f"{day}, again" if put_right_by_reboot and day == 5 else f"{day}"
        read(day * DAY_MS + MINUTE_MS, 0, boot)
        read(day * DAY_MS + 12 * HOUR_MS, 0, boot)

    # At worst, the night before the wrong morning is not counted.
    for then_ms, steady_ms in moments:
        late_ms = timeline.wall(steady_ms) - (50 * YEAR + then_ms)
        assert 0 <= late_ms <= 12 * HOUR_MS + MINUTE_MS or then_ms == 5 * DAY_MS
