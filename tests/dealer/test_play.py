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
async def test_a_hand_is_dealt_ranked_and_settled(room, settings):
    seats = await room.deal(settings)
    showdown = await room.finish_hand()
    nets = {result.sitting: result.net_cents for result in showdown.results}
    assert sum(nets.values()) + showdown.house_cents == 0
    assert any(result.rank for result in showdown.results)
    for seat in seats:
        await room.call(seat.token, "Leave", sitting=seat.sitting)
        balance = await room.wallet.balance(seat.player_id)
        assert balance.available_cents == balance.total_cents == BALANCE + nets[seat.sitting]


async def test_the_journalled_bytes_are_published_under_their_kinds(room, nats):
    published = []
    watching = asyncio.create_task(watch(nats.url(), published.append))

    async def is_listening():
        await room.pit("OpenTable", table_id=f"probe-{len(probes)}", settings=holdem())
        probes.append(None)
        return published

    probes = []
    await eventually(is_listening)
    await room.deal(grand_prix(), keys=["a"])
    await room.act()
    seat, fields = await room.next_action()
    await room.call(
        seat.token, "Act", **fields | {"action": Action(kind=ACTION_KIND_WITHDRAW, bet=1)}
    )
    await room.finish_hand()
    await eventually(lambda: any(message.kind == "showdown" for message in published))
    watching.cancel()
    ours = [message for message in published if message.table_id == "t"]
    stored = room.services.database.run(
        "SELECT kind, body FROM croupier.journal WHERE stream = 't' ORDER BY version"
    )
    assert [(message.kind, message.body) for message in ours] == stored
    assert {"deal", "bet", "withdraw", "showdown"} <= {message.kind for message in ours}


async def test_a_player_acts_only_in_turn_and_for_their_own_seat(room):
    seats = await room.deal(holdem())
    to_act, fields = await room.next_action()
    (other,) = [seat for seat in seats if seat != to_act]
    with unchanged(room):
        assert await reason(room.call(other.token, "Act", **fields)) == "NOT_YOUR_SITTING"
        own = fields | {"sitting": other.sitting}
        assert await reason(room.call(other.token, "Act", **own)) == "NOT_YOUR_TURN"
        for method in ("Leave", "SitOut", "SitIn", "BuyChips"):
            call = room.call(other.token, method, sitting=to_act.sitting)
            assert await reason(call) == "NOT_YOUR_SITTING"
        for decision in (0, fields["decision"] + 1, 2**64 - 1):
            call = room.call(to_act.token, "Act", **fields | {"decision": decision})
            assert await reason(call) == "DECISION_CLOSED"
        for sitting in (0, 1, 2**64 - 1):
            call = room.call(to_act.token, "Act", **fields | {"sitting": sitting})
            assert await reason(call) == "NO_SUCH_SITTING"
        for request_id in ("", "x" * 65, "a\0b"):
            call = room.call(to_act.token, "Act", request_id=request_id, **fields)
            assert await reason(call) == "BAD_FIELD"
        for cents in (-1, 2**63 - 1):
            action = Action(kind=ACTION_KIND_RAISE, amount_cents=cents)
            assert await reason(room.call(to_act.token, "Act", **fields | {"action": action}))


async def test_a_bet_after_rien_ne_va_plus_is_refused(room):
    await room.deal(grand_prix(), keys=["a"])
    seat, late = await room.next_action()
    await room.act()
    with unchanged(room):
        assert await reason(room.call(seat.token, "Act", **late)) == "DECISION_CLOSED"
    assert late["action"].kind == ACTION_KIND_PLACE_BETS


async def test_a_buy_in_needs_funds_and_a_sane_amount(room):
    await room.pit("OpenTable", settings=holdem())
    player = await room.player("poor", cents=5_000)
    sitting = (await room.call(player.token, "Sit")).receipt.sitting

    def buy(cents):
        return room.call(player.token, "BuyChips", sitting=sitting, amount_cents=cents)

    with unchanged(room):
        assert await reason(buy(-1)) == await reason(buy(2**63 - 1)) == "BAD_AMOUNT"
        assert await reason(buy(20_001)) == "BUY_IN_OUT_OF_RANGE"
    assert await reason(buy(5_001)) == "INSUFFICIENT_FUNDS"
    assert (await room.look()).view.sittings[0].stack_cents == 0
    assert (await room.wallet.balance(player.player_id)).available_cents == 5_000


async def test_only_its_player_is_sent_a_seats_cards(room):
    first, second = await room.deal(holdem())
    (mine,), (theirs,) = (await room.look(first.token)).own, (await room.look(second.token)).own
    assert (mine.sitting, theirs.sitting) == (first.sitting, second.sitting)
    assert len(set(mine.cards + theirs.cards)) == 4
    assert not (await room.look(room.supervisor)).own
    assert not (await room.look(room.terminal)).own


async def test_a_clock_that_runs_out_folds_and_sits_the_player_out(room):
    await room.deal(holdem(action_ms=100))
    await eventually(lambda: room.facts("showdown"))
    assert [acted.kind for acted in room.facts("player_acted")] == [ACTION_KIND_FOLD]
    assert sorted(s.sitting_out for s in (await room.look()).view.sittings) == [False, True]


async def test_the_hand_waits_while_the_evaluator_is_down(room):
    await room.deal(holdem())
    await room.stop("evaluator")
    await room.play_to_showdown()
    assert len((await room.look()).view.board) == 5
    assert not room.facts("showdown")
    await room.start("evaluator")
    await eventually(lambda: room.facts("showdown"))


async def test_an_excluded_player_finishes_the_hand_and_gets_no_other(room):
    leaver, _ = await room.deal(holdem())
    await room.wallet_of(leaver).self_exclude(30)
    await eventually(lambda: room.facts("leave_requested"))
    showdown = await room.finish_hand()
    assert len(showdown.board) == 5
    (net,) = [r.net_cents for r in showdown.results if r.sitting == leaver.sitting]
    assert [left.cash_out_cents for left in room.facts("player_left")] == [BUY_IN + net]
    assert await reason(room.call(leaver.token, "Sit")) == "PLAYER_BARRED"


async def test_tables_are_listed_in_pages(room):
    for table_id in ("a", "b", "c"):
        await room.pit("OpenTable", table_id=table_id, settings=holdem())
    seat = await room.join("a", cents=0, table_id="c")
    first = await room.call(seat.token, "ListTables", page_size=2)
    rest = await room.call(seat.token, "ListTables", page_token=first.next_page_token)
    listed = [(table.table_id, table.own_sitting) for table in [*first.tables, *rest.tables]]
    assert listed == [("a", 0), ("b", 0), ("c", seat.sitting)]
    assert not rest.next_page_token


async def test_posted_rules_come_from_the_live_settings(room):
    await room.pit("OpenTable", settings=grand_prix())
    rules = await room.call(room.terminal, "GetRules", language="fr")
    assert "quinte royale" in str(rules).lower()
