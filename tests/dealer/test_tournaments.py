"""Tournaments with the real dealer and wallet."""

import time
from contextlib import aclosing
from functools import partial
from types import SimpleNamespace

import pytest

from croupier.client.dealers import Dealers
from croupier.client.players import Players
from croupier.runtime import wall_clock
from croupier.tournaments import director
from croupier.v1 import tournament_pb2 as pb
from croupier.v1 import tournament_service_pb2 as service_pb
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SUPERVISOR
from croupier.v1.action_pb2 import Action
from croupier.v1.ledger_pb2 import LIMIT_KIND_LOSS, LIMIT_KIND_TIME, LIMIT_PERIOD_DAY
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from tests.dealer.harness import reason
from tests.dealer.tournament_event import BUY_IN, FEE, Event
from tests.support.control import write_control
from tests.support.waiting import eventually
from tests.tournaments.room import HOUR_MS, settings_of


@pytest.fixture
async def event(harness):
    async with Dealers(harness.connection.address, harness.supervisor) as dealers:
        event = Event(harness, dealers)
        yield event
    assert not await event.findings()
    assert not await event.findings(hidden_cards=False)


async def restart(harness):
    for name in "dealer", "wallet":
        await harness.stop(name)
    await harness.start("wallet", "dealer")


async def test_a_field_plays_down_to_a_winner_through_a_restart_and_is_paid(harness, event):
    await event.create(max_entries=7, seats=3, bounty_cents=2_01, progressive=True)
    await event.enter(*"abcdefg")
    listed = [(each.view.tournament_id, each.view.entries) for each in await event.pit.list_all()]
    assert listed == [("cup-1", 7), ("cup-2", 0)]
    assert not (await harness.call(harness.terminal, "ListTables", include_closed=True)).tables
    assert (await harness.wallet.books(catch_up=True)).in_tournaments_cents == 7 * 13_01
    await event.shove()
    await restart(harness)
    await eventually(event.shove)
    await restart(harness)

    results = await event.standings()
    assert results[0].place == 1 and sum(each.prize_cents for each in results) == 7 * BUY_IN
    for each in results:
        won_cents = each.prize_cents + each.bounties_won_cents
        assert await event.gain_cents(event.players[each.entry]) == won_cents - 13_01
    books = await harness.wallet.books()
    assert (books.at_tables_cents, books.accounts["house:tournament-fees"]) == (0, 7 * FEE)
    listed = await event.pit.list_all(ended=5)
    assert [(each.view.tournament_id, each.view.ended) for each in listed] == [
        ("cup-2", False),
        ("cup-1", True),
    ]
    assert not (await harness.call(harness.terminal, "ListTables", include_closed=True)).tables
    assert await event.pit.create("cup", settings_of()) == "cup-3"


async def test_a_retry_is_one_entry_and_unregistering_gives_the_loss_limit_back(harness, event):
    await event.create()
    player, poor = await harness.player("a"), await harness.player("poor", 5_00)
    own, wallet = event.under(player.token), harness.wallet_of(player)
    await wallet.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_DAY, 15_00)
    entry = await own.register(event.id, request_id="1")
    assert await own.register(event.id, request_id="1") == entry
    assert await reason(own.register(event.id)) == "ALREADY_ENTERED"
    assert await event.gain_cents(player) == -11_00
    other = await event.pit.create("other", settings_of(buy_in_cents=BUY_IN, fee_cents=0))
    assert await reason(own.register(other)) == "LOSS_LIMIT"
    await own.unregister(event.id)
    await own.register(other)
    assert await reason(event.under(poor.token).register(event.id)) == "INSUFFICIENT_FUNDS"
    fixed = harness.services.token(ROLE_PLAYER, player.player_id, fixed_table="t")
    assert await reason(event.under(fixed).register(event.id)) == "SEAT_IS_FIXED"
    assert await reason(own.register("cup-9")) == "NO_SUCH_TOURNAMENT"
    lines = (await wallet.statement_page()).movements
    assert [(each.kind, each.tournament_id) for each in lines[:3]] == [
        ("entry_bought", "other-1"),
        ("purchase_refunded", "cup-1"),
        ("entry_bought", "cup-1"),
    ]


async def test_play_goes_on_with_the_wallet_down_and_prizes_are_paid_later(harness, event):
    await event.create(max_entries=2, guarantee_cents=50_00)
    await event.enter("a", "b")
    await harness.stop("wallet")
    await eventually(event.shove)
    await harness.start("wallet")
    assert await event.gain_cents(event.players[(await event.standings())[0].entry]) == 39_00
    assert (await harness.wallet.books()).accounts["house:overlays"] == -30_00


async def test_a_watch_names_the_players_own_table_and_nobody_elses_id(harness, event):
    await event.create(max_entries=2)
    [first] = await event.enter("a")
    async with aclosing(event.under(first.token).watch(event.id)) as updates:
        assert (await anext(updates)).own.may_unregister
        await event.enter("b")
        async for summary in updates:
            if summary.own.standing.table_id:
                break
        assert summary.own.standing.table_id == "cup-1_1"
        await restart(harness)
        await eventually(event.shove)
        assert [each async for each in updates][-1].own.standing.place
    standings = (await event.under(first.token).get(event.id, standings=9)).standings
    assert {each.player_id for each in standings} == {first.player_id, ""}


async def test_a_barred_or_disqualified_player_is_blinded_off(harness, event):
    await event.create(between_hands_ms=HOUR_MS)
    banned, removed, _ = await event.enter("a", "b", "c")
    staff = harness.services.connect("wallet", harness.supervisor)
    await Players(staff).ban(banned.player_id, "Collusion")
    await harness.hosts["dealer"].control.catch_up()
    update = await harness.look(banned.token, "cup-1_1")
    [own] = [s for s in update.view.sittings if s.sitting == update.own[0].sitting]
    assert own.sitting_out and own.stack_cents == 1_000_00
    sit_in = harness.call(banned.token, "SitIn", table_id="cup-1_1", sitting=own.sitting)
    assert await reason(sit_in) == "PLAYER_BANNED"

    await event.pit.disqualify(event.id, removed.player_id, "Abuse")
    last = (await event.standings())[-1]
    assert (last.player_id, last.place, last.disqualified) == (removed.player_id, 3, True)


async def test_time_in_a_tournament_counts_against_a_time_limit(harness, event):
    await event.create(max_entries=2, between_hands_ms=HOUR_MS)
    [player] = await event.enter("a")
    await harness.wallet_of(player).set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_DAY, 200)
    await event.enter("b")

    async def is_blinded_off():
        return any(s.sitting_out for s in (await harness.look(table_id="cup-1_1")).view.sittings)

    await eventually(is_blinded_off)


async def test_two_people_cancel_in_mid_hand_and_everyone_is_refunded(harness, event):
    await event.create(guarantee_cents=100_00)
    players = await event.enter("a", "b", "c")
    await eventually(lambda: harness.facts("cards_dealt", "cup-1_1"))
    cancel = partial(event.pit.cancel, event.id, pb.CANCEL_MODE_ROLL_BACK, "Fire")
    assert await reason(cancel(harness.supervisor)) == "SECOND_PERSON_NEEDED"
    await cancel(harness.services.token(ROLE_SUPERVISOR, "staff:two"))
    assert [await event.gain_cents(each) for each in players] == [0, 0, 0]
    assert (await harness.wallet.books()).accounts["house:overlays"] == 0
    assert (await event.view()).ended and harness.facts("hand_voided", "cup-1_1")
    harness.check_replay("cup-1_1")


async def test_a_floors_pause_stops_the_clock_and_its_resume_leaves_an_own_pause(harness, event):
    await event.create()
    await event.enter("a", "b", "c")
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_PAUSED)
    paused = await event.view()
    assert (await harness.look(table_id="cup-1_1")).view.status == TABLE_STATUS_PAUSED
    await event.pit.set_paused(event.id, paused=True)
    await restart(harness)
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_OPEN)
    view = await event.view()
    assert view.status == service_pb.TOURNAMENT_STATUS_PAUSED
    assert view.time_left_ms == paused.time_left_ms
    await event.pit.set_paused(event.id, paused=False)
    await eventually(event.shove)


async def test_a_scheduled_event_with_too_few_is_refunded_and_the_next_opens(dealer_clock, event):
    starts_ms = time.time_ns() // 1_000_000 + HOUR_MS
    assert await reason(event.create(starts_ms=1, min_entries=2)) == "BAD_SETTINGS"
    await event.create(starts_ms=starts_ms, min_entries=2, repeat_days=1)
    [player] = await event.enter("a")
    assert await event.gain_cents(player) == -11_00
    dealer_clock.error_ms = HOUR_MS
    assert (await event.view()).status == service_pb.TOURNAMENT_STATUS_CANCELLED
    assert await event.gain_cents(player) == 0
    [following] = await event.pit.list_all()
    assert following.view.settings.starts_ms == starts_ms + 24 * HOUR_MS


async def test_an_error_stops_one_tournament_until_a_supervisor_resumes_it(
    harness, event, monkeypatch
):
    await event.create()
    await event.enter("a", "b", "c")
    await eventually(lambda: harness.facts("cards_dealt", "cup-1_1"))
    with monkeypatch.context() as patch:
        patch.setattr(director, "next_step", lambda *_: 1 / 0)
        assert await reason(event.view()) == "TOURNAMENT_QUARANTINED"
    # Its table finishes the hand meanwhile.
    while (update := await harness.look(table_id="cup-1_1")).turns:
        [turn] = update.turns
        [entry] = [s.entry for s in update.view.sittings if s.sitting == turn.sitting]
        fold = {"decision": turn.decision, "action": Action(kind=turn.legal_actions[0].kind)}
        token = event.players[entry].token
        await harness.call(token, "Act", table_id="cup-1_1", sitting=turn.sitting, **fold)
    await event.pit.set_paused(event.id, paused=False)
    assert [each.chips for each in await event.standings()] == [1_005, 1_000, 995]
    await eventually(event.shove)


async def test_a_restore_pauses_it_even_if_no_dealer_saw_the_floor_shut(harness, event):
    await event.create(between_hands_ms=HOUR_MS)
    await event.enter("a", "b", "c")
    for name in "dealer", "wallet":
        await harness.stop(name)
    await write_control(harness.services.database, {"floor_shut": {}}, {"floor_reopened": {}})
    await harness.start("wallet", "dealer")
    event.pit = event.under(harness.services.token(ROLE_SUPERVISOR))
    assert (await event.view()).status == service_pb.TOURNAMENT_STATUS_PAUSED
    await event.pit.set_paused(event.id, paused=False)
    await restart(harness)
    assert (await event.view()).status == service_pb.TOURNAMENT_STATUS_PLAYING


@pytest.mark.parametrize(("entrants", "dealer_sees_it_shut"), [("a", True), ("ab", False)])
async def test_after_a_restore_a_scheduled_event_waits_for_the_pit(
    monkeypatch, harness, event, entrants, dealer_sees_it_shut
):
    async def restart_after(*facts):
        for name in "dealer", "wallet":
            await harness.stop(name)
        monkeypatch.setattr(wall_clock, "time", past_the_start)
        await write_control(harness.services.database, *facts)
        await harness.start("wallet", "dealer")
        event.pit = event.under(harness.services.token(ROLE_SUPERVISOR))
        view = await event.view()
        assert (view.status, view.level) == (service_pb.TOURNAMENT_STATUS_PAUSED, 0)

    starts_ms = wall_clock.now_ms() + 300_000
    past_the_start = SimpleNamespace(time_ns=lambda: time.time_ns() + 301 * 10**9)
    await event.create(starts_ms=starts_ms, min_entries=2, max_entries=6, between_hands_ms=HOUR_MS)
    await event.enter(*entrants)
    if dealer_sees_it_shut:
        await restart_after({"floor_shut": {}})
        assert await reason(event.pit.set_paused(event.id, paused=False)) == "FLOOR_SHUT"
        await restart_after({"floor_reopened": {}})
    else:
        await restart_after({"floor_shut": {}}, {"floor_reopened": {}})

    await event.enter("c", "d")
    leaver = harness.services.token(ROLE_PLAYER, next(iter(event.players.values())).player_id)
    await event.under(leaver).unregister(event.id)
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_OPEN)
    view = await event.view()
    assert (view.status, view.entries) == (service_pb.TOURNAMENT_STATUS_PLAYING, len(entrants) + 1)
