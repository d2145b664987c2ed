"""The service on a real database, over a journal that `JournalBuilder` writes."""

import asyncio
import os
import signal
from pathlib import Path

import pytest
from prometheus_client import REGISTRY

from croupier.client.auditor import Auditor
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_PLAYER, ROLE_SUPERVISOR
from croupier.v1.events_pb2 import TableEvent
from croupier_auditor.checkpoints.format import heads_of
from croupier_auditor.live import checkpoint_signer, worker_supervisor
from croupier_auditor.offline.rebuild import drop_derived_data
from croupier_cli.connect.journal import records_at, verify_records
from tests.auditor.journal_builder import BUY_IN_CENTS, GRAND_PRIX, HOLDEM, OPENING_MS
from tests.support.servers import free_address
from tests.support.waiting import eventually

DAY = "2026-03-07"
HOUR_MS = 3_600_000


@pytest.fixture(autouse=True)
def quick_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoint_signer, "INTERVAL_S", 0.2)


def as_role(services, role=ROLE_AUDITOR, subject="staff:tester"):
    return Auditor(services.connect("auditor", services.token(role, subject)))


async def verified(services):
    def verify():
        checkpoints = services.folder / "checkpoints"
        with records_at(
            services.database.dsn("auditor"), services.keys.folder, checkpoints
        ) as records:
            return verify_records(records)

    return await asyncio.to_thread(verify)


async def refusal(call):
    with pytest.raises(Refused) as refused:
        await call
    return refused.value.reason


async def replayed(auditor, **request):
    return [event async for event in auditor.replay(**request)]


def worker_pids():
    children = "".join(path.read_text() for path in Path("/proc/self/task").glob("*/children"))
    return [
        int(pid)
        for pid in children.split()
        if b"croupier_auditor.live.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]


async def test_hands_are_found_replayed_and_seen_as_they_were(builder, services):
    holdem, prix = builder.open(HOLDEM).play(25), builder.open(GRAND_PRIX).play(3)
    builder.settle()
    then_ms, balances = builder.now_ms, dict(builder.balances)
    stacks = [sitting.stack_cents for sitting in holdem.table.seated]
    holdem.play(20)
    prix.play(2)
    events = [TableEvent.FromString(entry.body) for entry in holdem.entries]
    builder.settle()
    builder.store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    assert (await auditor.caught_up()).finding_count == 0

    first = await auditor.find_hands(table_id=HOLDEM, page_size=30)
    rest = await auditor.find_hands(table_id=HOLDEM, page_token=first.next_page_token)
    hands = [*first.hands, *rest.hands]
    assert ([hand.hand for hand in hands], rest.next_page_token) == (list(range(45, 0, -1)), "")
    largest = max(hands, key=lambda hand: hand.size_cents)
    assert largest in (await auditor.find_hands(min_size_cents=largest.size_cents)).hands
    assert len((await auditor.find_hands(from_ms=then_ms + 1)).hands) == 22
    own = (await auditor.find_hands(player_id=f"{GRAND_PRIX}-0")).hands
    assert sum(hand.net_cents for hand in own) == prix.table.seated[0].stack_cents - sum(
        bought.chips_bought.amount_cents
        for bought in await replayed(auditor, table_id=GRAND_PRIX)
        if bought.sitting == prix.table.seated[0].id
    )
    assert await refusal(auditor.find_hands(page_token="'; --")) == "BAD_FIELD"

    assert await replayed(auditor, table_id=HOLDEM) == events
    assert await replayed(auditor, table_id=HOLDEM, after_version=100) == events[100:]
    assert await replayed(auditor, table_id=HOLDEM, from_ms=then_ms) == [
        event for event in events if event.time_ms >= then_ms
    ]
    for number in (1, 20, 21, 45):
        of_hand = [event for event in events if event.hand == number]
        assert await replayed(auditor, table_id=HOLDEM, hand=number) == of_hand
        recalled = await auditor.hand(HOLDEM, number)
        assert [step.event for step in recalled.steps] == of_hand
        assert sum(player.net_cents for player in recalled.players) == -recalled.summary.house_cents
    assert await refusal(auditor.hand(HOLDEM, 46)) == "HAND_NOT_FOUND"
    assert await refusal(auditor.hand("nowhere", 1)) == "NO_SUCH_TABLE"

    past = await auditor.past_table(HOLDEM, at_ms=then_ms)
    assert (past.view.hand, [each.stack_cents for each in past.view.sittings]) == (25, stacks)
    money = await auditor.past_balance(f"{HOLDEM}-0", then_ms)
    assert (money.available_cents, money.at_tables_cents) == (
        balances[f"player:{HOLDEM}-0"],
        stacks[0],
    )
    assert (await auditor.past_balance(f"{HOLDEM}-0", OPENING_MS - 1)).available_cents == 0

    live = auditor.replay(table_id=HOLDEM, after_version=len(events) - 1, follow=True)
    of_player = auditor.replay(player_id=f"{HOLDEM}-1", from_ms=events[-1].time_ms, follow=True)
    assert (await anext(live)).version == len(events)
    assert (await anext(of_player)).hand == 45
    holdem.play(1)
    builder.store(services.database)
    assert (await anext(live)).version == len(events) + 1
    while (await anext(of_player)).hand != 46:
        pass
    await live.aclose()
    await of_player.aclose()


async def test_each_caller_sees_only_the_cards_that_are_theirs_to_see(builder, services):
    table, dealt = builder.open(HOLDEM).play(1), {}
    builder.open(GRAND_PRIX).play(1)
    table.begin()
    for sitting in table.table.seated:
        dealt[sitting.id] = table.table.hand.cards(sitting.id, table.deck.cards(table.table.hand))
    while table.table.hand:
        table.act(next(iter(table.table.hand.waiting_for)), "ACTION_KIND_FOLD")
    table.begin()
    builder.store(services.database)
    await services.start("auditor")
    own = table.table.seated[0]
    player, auditor = as_role(services, ROLE_PLAYER, own.player_id), as_role(services)
    supervisor = as_role(services, ROLE_SUPERVISOR)

    recalled = await player.hand(HOLDEM, 2)
    assert dict(recalled.steps[0].cards) == {}
    assert dict(recalled.steps[-1].cards) == {own.id: dealt[own.id]}
    assert sorted(each.player_id for each in recalled.players) == ["", "", own.player_id]
    assert list(recalled.summary.player_ids) == [own.player_id]
    for staff in (supervisor, auditor):
        assert not any(step.cards for step in (await staff.hand(HOLDEM, 2)).steps)
    for other in (player, supervisor):
        assert await refusal(other.hand(HOLDEM, 2, reveal=True, reason="why")) == "ONLY_AUDITORS"
    assert await refusal(auditor.hand(HOLDEM, 2, reveal=True)) == "BAD_FIELD"
    assert await refusal(auditor.hand(HOLDEM, 3, reveal=True, reason="why")) == "HAND_IN_PLAY"
    for call in (
        player.hand(GRAND_PRIX, 1),
        player.find_hands(player_id=f"{HOLDEM}-1"),
        player.past_balance(f"{HOLDEM}-1", 1),
        replayed(player, table_id=HOLDEM),
    ):
        assert await refusal(call) == "NOT_YOUR_HISTORY"

    revealed = await auditor.hand(HOLDEM, 2, reveal=True, reason="a dispute")
    assert dict(revealed.steps[-1].cards) == dealt
    await auditor.caught_up()
    assert {hand.table_id for hand in (await player.find_hands()).hands} == {HOLDEM}
    [noted] = [e for e in (await auditor.report()).significant_events if e.kind == "cards_revealed"]
    assert (noted.staff_id, noted.subject, noted.detail) == (
        "staff:tester",
        HOLDEM,
        "hand: 2, reason: a dispute",
    )


async def test_a_withheld_secret_or_a_damaged_note_does_not_upset_the_auditor(builder, services):
    builder.dealer_cheat = lambda _, fact: fact.private and fact.private.ClearField("sealed_secret")
    builder.open(HOLDEM).play(1)
    builder.close().store(services.database)
    (note := builder.checkpoints.path / "look-1.pb").write_bytes(b"\xff")
    await services.start("auditor")
    auditor = as_role(services)
    assert await refusal(auditor.hand(HOLDEM, 1, reveal=True, reason="why")) == "SECRET_LOST"
    await eventually(lambda: not note.exists())
    assert services.database.run("SELECT 1 FROM croupier.journal WHERE kind = 'cards_revealed'")


async def test_a_hand_number_that_no_column_holds_is_still_a_finding(builder, services):
    def misnumber(_, fact):
        fact.event.hand = 2**64 - 1

    table = builder.open(HOLDEM).play(1)
    builder.dealer_cheat = misnumber
    table.play(1)
    builder.store(services.database)
    await services.start("auditor")
    assert [found.check for found in (await as_role(services).caught_up()).findings] == ["rules"]


async def test_reports_go_by_gaming_day_and_come_back_the_same_after_a_rebuild(builder, services):
    holdem, prix = builder.open(HOLDEM).play(6), builder.open(GRAND_PRIX).play(8)
    bets = sum(TableEvent.FromString(entry.body).HasField("bets_placed") for entry in prix.entries)
    prix.begin()
    prix.move()
    prix.void()
    builder.settle()
    first_day = dict(builder.balances)
    # Montréal's clocks went forward in the night, so 06:00 comes an hour sooner, at 10:00 UTC.
    builder.now_ms = OPENING_MS + 22 * HOUR_MS - 1
    builder.deposit("late", 2_000_000, flagged=True)
    builder.now_ms += 1
    builder.deposit("early", 700)
    holdem.play(2)
    builder.settle()
    builder.store(services.database)
    host = await services.start("auditor")
    auditor = as_role(services)
    await auditor.caught_up()
    report = await auditor.report(DAY, "2026-03-09", time_zone="America/Montreal")

    first, second, third = report.days
    assert (first.hands, first.voids, second.hands, third.hands) == (14, 1, 2, 0)
    assert (first.deposits_cents, second.deposits_cents) == (6 * 10**9 + 2_000_000, 700)
    assert (first.win_cents, first.rake_cents) == (
        first_day["house:grand-prix"],
        first_day["house:rake"],
    )
    assert first.owed_to_players_cents == first.deposits_cents - first.win_cents - first.rake_cents
    assert third.owed_to_players_cents == (await verified(services)).owed_to_players_cents
    at_prix = report.tables[0]
    assert at_prix.drop_cents >= 3 * BUY_IN_CENTS
    assert first.hold == at_prix.hold == at_prix.win_cents / at_prix.drop_cents
    assert [(each.day, each.player_id) for each in report.large_transactions] == [(DAY, "late")]
    assert "hand_voided" in {event.kind for event in report.significant_events}
    main = next(each for each in report.returns if each.pay_table == "1000/200/50/11/8/5/3/2/1")
    assert (main.bets, round(main.theoretical_return, 6), main.outside_band) == (
        bets,
        0.964943,
        False,
    )
    assert -sum(each.players_net_cents for each in report.returns) == first.win_cents
    assert sum(each.dealt for each in report.frequencies) == 8
    assert sum(each.expected for each in report.frequencies) == pytest.approx(8)

    await services.stop(host)
    drop_derived_data(services.database.dsn())
    await services.start("auditor")
    await auditor.caught_up()
    assert await auditor.report(DAY, "2026-03-09", time_zone="America/Montreal") == report


async def test_a_restart_goes_on_mid_hand_and_journals_a_finding_once(builder, services):
    table = builder.open(HOLDEM).play(22)
    builder.settle()
    table.play(1)
    table.begin()
    table.move()
    builder.store(services.database)
    host, auditor = await services.start("auditor"), as_role(services)
    await auditor.caught_up()
    await services.stop(host)
    assert (await verified(services)).unsigned_events == 0

    table.play(1)
    table.buy(table.table.seated[0].id, 25)

    def overpay(_, fact):
        for result in fact.event.showdown.results[:1]:
            result.net_cents += 25
            fact.event.showdown.house_cents -= 25

    builder.dealer_cheat = overpay
    table.play(1)
    builder.settle()
    builder.store(services.database)
    rows = services.database.run("SELECT number, hand FROM croupier.audit_hands")
    host = await services.start("auditor")
    [found] = (await auditor.caught_up()).findings
    assert (found.check, found.table_id, found.hand) == ("rules", HOLDEM, 25)
    assert REGISTRY.get_sample_value("croupier_audit_findings") == 1
    assert set(rows) < set(services.database.run("SELECT number, hand FROM croupier.audit_hands"))
    assert (await verified(services)).findings == [found]

    await services.stop(host)
    drop_derived_data(services.database.dsn())
    await services.start("auditor")
    assert list((await auditor.caught_up()).findings) == [found]


@pytest.mark.plain_starts
async def test_checkpoints_go_on_while_replay_gets_no_cpu_at_all(builder, services, monkeypatch):
    monkeypatch.setattr(worker_supervisor, "STARVED_S", 1_000)
    table = builder.open(HOLDEM).play(1)
    builder.store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    await auditor.caught_up()
    [worker] = worker_pids()
    await eventually(lambda: os.getpriority(os.PRIO_PROCESS, worker) == 19)
    os.kill(worker, signal.SIGSTOP)
    table.play(2)
    end = builder.heads[table.log]
    builder.store(services.database)
    await eventually(lambda: heads_of(builder.checkpoints.last()).get(table.log) == end)
    assert (await auditor.status()).lag_events > 10
    assert (await auditor.hand(HOLDEM, 3)).summary.hand == 3
    assert (await auditor.find_hands()).behind

    os.kill(worker, signal.SIGKILL)
    assert (await auditor.caught_up()).finding_count == 0
    assert len((await auditor.find_hands()).hands) == 3


@pytest.mark.plain_starts
async def test_someone_who_waits_is_served_though_replay_gets_no_cpu(
    builder, services, monkeypatch
):
    monkeypatch.setattr(worker_supervisor, "STARVED_S", 0.1)
    table = builder.open(HOLDEM).play(1)
    builder.store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    await auditor.caught_up()
    [starved] = worker_pids()
    os.kill(starved, signal.SIGSTOP)
    table.play(2)
    builder.store(services.database)
    await auditor.caught_up()
    found = await auditor.find_hands()
    assert [hand.hand for hand in found.hands] == [3, 2, 1]
    await eventually(lambda: starved not in worker_pids())


async def test_a_standby_takes_over_and_finds_a_tail_that_was_cut_meanwhile(builder, services):
    table = builder.open(HOLDEM).play(2)
    end = builder.heads[table.log].position
    builder.store(services.database)
    first = await services.start("auditor")
    address = free_address()
    standby = await services.start("auditor", wait=False, grpc=address)
    await as_role(services).caught_up()
    assert not standby.ready
    await services.stop(first)
    await eventually(lambda: standby.ready)
    assert (await verified(services)).findings == []

    services.database.run(
        "ALTER TABLE croupier.journal DISABLE TRIGGER append_only;"
        f"DELETE FROM croupier.journal WHERE log = '{table.log}' AND position = {end}"
    )
    services.addresses["auditor"] = address
    auditor = as_role(services)

    async def findings():
        # The cut took the log's only voucher with it, which is a finding too.
        return [found for found in (await auditor.status()).findings if found.check != "voucher"]

    [found] = await eventually(findings)
    assert (found.check, found.log, found.position) == ("checkpoint", table.log, end)
    assert (await verified(services)).findings[0].position == end


async def test_deleted_checkpoints_still_show_after_the_auditor_has_signed_new_ones(
    builder, services
):
    builder.store(services.database)
    await services.stop(await services.start("auditor"))
    for file in builder.checkpoints.path.iterdir():
        file.unlink()
    await services.start("auditor")
    assert (await as_role(services).status()).finding_count == 1
    assert (await verified(services)).findings[0].actual == "missing from the checkpoint files"


async def test_an_old_checkpoint_added_again_does_not_unbind_the_later_ones(builder, services):
    builder.sign()
    [file] = builder.checkpoints.path.iterdir()
    first = file.read_bytes()
    table = builder.open(HOLDEM)
    builder.add(table.log, "refusal", TableEvent())
    cut = builder.close().logs[table.log].pop()
    builder.store(services.database)
    (builder.checkpoints.path / "9.jsonl").write_bytes(first)
    assert [found.position for found in (await verified(services)).findings] == [cut.position]


async def test_the_auditor_goes_on_after_the_database_was_out_of_reach(builder, services):
    table = builder.open(HOLDEM).play(1)
    builder.store(services.database)
    host = await services.start("auditor")
    with services.database.out_of_reach():
        await eventually(lambda: not host.ready)
    table.play(1)
    builder.store(services.database)
    await eventually(lambda: host.ready)
    assert (await as_role(services).caught_up()).finding_count == 0
    assert (await verified(services)).findings == []
