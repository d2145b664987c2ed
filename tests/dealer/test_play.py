"""Hands dealt through the unary calls."""

import asyncio

import pytest

from croupier.bus import watch
from croupier.v1.action_pb2 import (
    ACTION_KIND_FOLD,
    ACTION_KIND_PLACE_BETS,
    ACTION_KIND_RAISE,
    ACTION_KIND_WITHDRAW,
    Action,
)
from tests.dealer.harness import BALANCE, BUY_IN, grand_prix, holdem, reason, unchanged
from tests.support.waiting import eventually


@pytest.mark.parametrize("settings", [holdem(), grand_prix()], ids=["holdem", "grand prix"])
async def test_a_hand_is_dealt_ranked_and_settled(shared, settings):
    seats = await shared.deal(settings)
    showdown = await shared.finish_hand()
    nets = {result.sitting: result.net_cents for result in showdown.results}
    assert sum(nets.values()) + showdown.house_cents == 0
    assert any(result.rank for result in showdown.results)
    for seat in seats:
        await shared.call(seat.token, "Leave", sitting=seat.sitting)
        balance = await shared.wallet.balance(seat.player_id)
        assert balance.available_cents == balance.total_cents == BALANCE + nets[seat.sitting]


async def test_the_journalled_bytes_are_published_under_their_kinds(harness, nats):
    published = []
    watching = asyncio.create_task(watch(nats.url(), published.append))

    async def is_listening():
        await harness.pit("OpenTable", table_id=f"probe-{len(probes)}", settings=holdem())
        probes.append(None)
        return published

    probes = []
    await eventually(is_listening)
    await harness.deal(grand_prix(), keys=["a"])
    await harness.act()
    seat, fields = await harness.next_action()
    await harness.call(
        seat.token, "Act", **fields | {"action": Action(kind=ACTION_KIND_WITHDRAW, bet=1)}
    )
    await harness.finish_hand()
    await eventually(lambda: any(message.kind == "showdown" for message in published))
    watching.cancel()
    ours = [message for message in published if message.table_id == "t"]
    stored = harness.services.database.run(
        "SELECT kind, body FROM croupier.journal WHERE stream = 't' ORDER BY version"
    )
    assert [(message.kind, message.body) for message in ours] == stored
    assert {"deal", "bet", "withdraw", "showdown"} <= {message.kind for message in ours}


async def test_a_player_acts_only_in_turn_and_for_their_own_seat(shared):
    seats = await shared.deal(holdem())
    to_act, fields = await shared.next_action()
    (other,) = [seat for seat in seats if seat != to_act]
    with unchanged(shared):
        assert await reason(shared.call(other.token, "Act", **fields)) == "NOT_YOUR_SITTING"
        own = fields | {"sitting": other.sitting}
        assert await reason(shared.call(other.token, "Act", **own)) == "NOT_YOUR_TURN"
        for method in ("Leave", "SitOut", "SitIn", "BuyChips"):
            call = shared.call(other.token, method, sitting=to_act.sitting)
            assert await reason(call) == "NOT_YOUR_SITTING"
        for decision in (0, fields["decision"] + 1, 2**64 - 1):
            call = shared.call(to_act.token, "Act", **fields | {"decision": decision})
            assert await reason(call) == "DECISION_CLOSED"
        for sitting in (0, 1, 2**64 - 1):
            call = shared.call(to_act.token, "Act", **fields | {"sitting": sitting})
            assert await reason(call) == "NO_SUCH_SITTING"
        for request_id in ("", "x" * 65, "a\0b"):
            call = shared.call(to_act.token, "Act", request_id=request_id, **fields)
            assert await reason(call) == "BAD_FIELD"
        for cents in (-1, 2**63 - 1):
            action = Action(kind=ACTION_KIND_RAISE, amount_cents=cents)
            assert await reason(shared.call(to_act.token, "Act", **fields | {"action": action}))


async def test_a_bet_after_rien_ne_va_plus_is_refused(shared):
    await shared.deal(grand_prix(), keys=["a"])
    seat, late = await shared.next_action()
    await shared.act()
    with unchanged(shared):
        assert await reason(shared.call(seat.token, "Act", **late)) == "DECISION_CLOSED"
    assert late["action"].kind == ACTION_KIND_PLACE_BETS


async def test_a_buy_in_needs_funds_and_a_sane_amount(shared):
    await shared.pit("OpenTable", settings=holdem())
    player = await shared.player("poor", cents=5_000)
    sitting = (await shared.call(player.token, "Sit")).receipt.sitting

    def buy(cents):
        return shared.call(player.token, "BuyChips", sitting=sitting, amount_cents=cents)

    with unchanged(shared):
        assert await reason(buy(-1)) == await reason(buy(2**63 - 1)) == "BAD_AMOUNT"
        assert await reason(buy(20_001)) == "BUY_IN_OUT_OF_RANGE"
    assert await reason(buy(5_001)) == "INSUFFICIENT_FUNDS"
    assert (await shared.look()).view.sittings[0].stack_cents == 0
    assert (await shared.wallet.balance(player.player_id)).available_cents == 5_000


async def test_only_its_player_is_sent_a_seats_cards(shared):
    first, second = await shared.deal(holdem())
    (mine,), (theirs,) = (
        (await shared.look(first.token)).own,
        (await shared.look(second.token)).own,
    )
    assert (mine.sitting, theirs.sitting) == (first.sitting, second.sitting)
    assert len(set(mine.cards + theirs.cards)) == 4
    assert not (await shared.look(shared.supervisor)).own
    assert not (await shared.look(shared.terminal)).own


async def test_a_clock_that_runs_out_folds_and_sits_the_player_out(shared):
    await shared.deal(holdem(action_ms=100))
    await eventually(lambda: shared.facts("showdown"))
    assert [acted.kind for acted in shared.facts("player_acted")] == [ACTION_KIND_FOLD]
    assert sorted(s.sitting_out for s in (await shared.look()).view.sittings) == [False, True]


async def test_the_hand_waits_while_the_evaluator_is_down(shared):
    await shared.deal(holdem())
    await shared.stop("evaluator")
    await shared.play_to_showdown()
    assert len((await shared.look()).view.board) == 5
    assert not shared.facts("showdown")
    await shared.start("evaluator")
    await eventually(lambda: shared.facts("showdown"))


async def test_an_excluded_player_finishes_the_hand_and_gets_no_other(shared):
    leaver, _ = await shared.deal(holdem())
    await shared.wallet_of(leaver).self_exclude(30)
    await eventually(lambda: shared.facts("leave_requested"))
    showdown = await shared.finish_hand()
    assert len(showdown.board) == 5
    (net,) = [r.net_cents for r in showdown.results if r.sitting == leaver.sitting]
    assert [left.cash_out_cents for left in shared.facts("player_left")] == [BUY_IN + net]
    assert await reason(shared.call(leaver.token, "Sit")) == "PLAYER_BARRED"


async def test_tables_are_listed_in_pages(harness):
    for table_id in ("a", "b", "c"):
        await harness.pit("OpenTable", table_id=table_id, settings=holdem())
    seat = await harness.join("a", cents=0, table_id="c")
    first = await harness.call(seat.token, "ListTables", page_size=2)
    rest = await harness.call(seat.token, "ListTables", page_token=first.next_page_token)
    listed = [(table.table_id, table.own_sitting) for table in [*first.tables, *rest.tables]]
    assert listed == [("a", 0), ("b", 0), ("c", seat.sitting)]
    assert not rest.next_page_token


async def test_posted_rules_come_from_the_live_settings(shared):
    await shared.pit("OpenTable", settings=grand_prix())
    rules = await shared.call(shared.terminal, "GetRules", language="fr")
    assert "quinte royale" in str(rules).lower()
