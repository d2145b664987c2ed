"""Retries act once and hands go on, whatever stops in between."""

import asyncio

import psycopg
import pytest

from croupier.journal import Writer
from croupier_dealer.tables import live_table
from tests.dealer.harness import BALANCE, BUY_IN, grand_prix, holdem, reason, unchanged
from tests.support.waiting import eventually


async def restart(room):
    await room.stop("dealer")
    await room.start("dealer")


def turns(update):
    return [(turn.sitting, turn.decision, list(turn.legal_actions)) for turn in update.turns]


@pytest.mark.parametrize("settings", [holdem(), grand_prix()], ids=["holdem", "grand prix"])
async def test_a_hand_goes_on_with_the_same_cards_and_turn(room, settings):
    seats = await room.deal(settings)
    for _ in range(3):
        await room.act()
    before = [await room.look(seat.token) for seat in seats]
    await restart(room)
    for seat, was in zip(seats, before, strict=True):
        now = await room.look(seat.token)
        assert was.own[0].cards
        assert (now.own, now.view, turns(now)) == (was.own, was.view, turns(was))
    showdown = await room.finish_hand()
    assert {r.cards for r in showdown.results if r.cards} <= {was.own[0].cards for was in before}


async def test_a_table_comes_back_the_same_from_a_snapshot_or_without(room, database, monkeypatch):
    monkeypatch.setattr(live_table, "_SNAPSHOT_EVERY", 5)
    await room.deal(holdem(between_hands_ms=0), keys="abc")
    while len(room.facts("showdown")) < 2:
        await room.act()
        await eventually(room.has_turn)
    await eventually(
        lambda: database.run("SELECT 1 FROM croupier.table_snapshots WHERE version > 30")
    )
    view = (await room.look()).view
    for damage in ("SET layout = layout", "SET state = 'junk'", "SET hash = ''"):
        await room.stop("dealer")
        database.run(f"UPDATE croupier.table_snapshots {damage}")
        await room.start("dealer")
        assert (await room.look()).view == view


async def test_every_command_sent_again_gets_its_first_answer(room):
    await room.pit("OpenTable", settings=holdem())
    await room.join("other")
    player, sent = await room.player("a"), []

    async def send(method, **fields):
        fields["request_id"] = f"request-{len(sent)}"
        sent.append((method, fields, await room.call(player.token, method, **fields)))
        return sent[-1][2].receipt

    sitting = (await send("Sit")).sitting
    await send("BuyChips", sitting=sitting, amount_cents=BUY_IN)
    room.seats["t", sitting] = None
    while (await room.look()).turns:
        seat, fields = await room.next_action()
        await (room.act() if seat else send("Act", **fields))
    await room.finish_hand()
    await send("SitOut", sitting=sitting)
    await send("SitIn", sitting=sitting)
    await send("Leave", sitting=sitting)
    for _ in ("before a restart", "after it"):
        with unchanged(room):
            for method, fields, first in sent:
                assert await room.call(player.token, method, **fields) == first
        await restart(room)


async def test_copies_sent_at_once_act_once(room):
    await room.pit("OpenTable", settings=holdem())
    seat = await room.join("a", cents=0)
    fields = {"request_id": "same", "sitting": seat.sitting, "amount_cents": BUY_IN}
    answers = await asyncio.gather(*(room.call(seat.token, "BuyChips", **fields) for _ in range(8)))
    assert all(answer == answers[0] for answer in answers)
    assert (await room.wallet.balance(seat.player_id)).available_cents == BALANCE - BUY_IN
    other_amount = room.call(seat.token, "BuyChips", **fields | {"amount_cents": 1})
    assert await reason(other_amount) == "REQUEST_CONFLICT"


async def test_a_refused_buy_in_is_the_answer_for_good(room):
    await room.pit("OpenTable", settings=holdem())
    player = await room.player("a", cents=1)
    sitting = (await room.call(player.token, "Sit")).receipt.sitting

    def buy(request_id, cents):
        fields = {"request_id": request_id, "sitting": sitting, "amount_cents": cents}
        return reason(room.call(player.token, "BuyChips", **fields))

    refusals = ("INSUFFICIENT_FUNDS", "BUY_IN_OUT_OF_RANGE")
    assert (await buy("dear", BUY_IN), await buy("large", 50_000)) == refusals
    await room.pit("ChangeSettings", settings=holdem(max_buy_in_cents=50_000))
    await room.player("a", cents=BALANCE)
    await restart(room)
    assert (await buy("dear", BUY_IN), await buy("large", 50_000)) == refusals


async def test_a_buy_in_outlives_the_wallet_the_dealer_and_the_player(room):
    await room.pit("OpenTable", settings=holdem())
    seat = await room.join("a", cents=0)
    await room.stop("wallet")
    buying = asyncio.create_task(
        room.call(seat.token, "BuyChips", sitting=seat.sitting, amount_cents=BUY_IN)
    )
    await eventually(lambda: room.facts("buy_in_requested"))
    buying.cancel()
    await room.call(seat.token, "Leave", sitting=seat.sitting)
    await restart(room)
    await room.start("wallet")
    await eventually(lambda: room.facts("player_left"))
    assert [left.cash_out_cents for left in room.facts("player_left")] == [BUY_IN]
    assert (await room.wallet.balance(seat.player_id)).available_cents == BALANCE


@pytest.mark.parametrize("stored", [True, False], ids=["reply lost", "commit lost"])
async def test_an_action_whose_commit_is_in_doubt_acts_once(room, monkeypatch, stored):
    await room.deal(holdem())
    append = Writer.append

    async def fail_once(writer, entries, *rest):
        if entries[0].kind != "bet":
            return await append(writer, entries, *rest)
        monkeypatch.undo()
        if stored:
            await append(writer, entries, *rest)
        raise psycopg.OperationalError("the connection was lost")

    monkeypatch.setattr(Writer, "append", fail_once)
    receipt = await room.act()
    assert room.facts("clocks_restarted")
    assert [event.version for event in room.events() if event.decision] == [receipt.version]
