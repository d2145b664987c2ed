"""Retries act once and hands go on, whatever stops in between."""

import asyncio

import psycopg
import pytest
from prometheus_client import REGISTRY

from croupier.games.table.snapshot import dump_table, load_table
from croupier.journal import Writer
from croupier_dealer.tables import live_table
from tests.dealer.harness import BALANCE, BUY_IN, grand_prix, holdem, reason, unchanged
from tests.support.waiting import eventually


async def restart(harness):
    await harness.stop("dealer")
    await harness.start("dealer")


def turns(update):
    return [(turn.sitting, turn.decision, list(turn.legal_actions)) for turn in update.turns]


@pytest.mark.parametrize("settings", [holdem(), grand_prix()], ids=["holdem", "grand prix"])
async def test_a_hand_goes_on_with_the_same_cards_and_turn(shared, settings):
    seats = await shared.deal(settings)
    for _ in range(3):
        await shared.act()
    before = [await shared.look(seat.token) for seat in seats]
    await restart(shared)
    for seat, was in zip(seats, before, strict=True):
        now = await shared.look(seat.token)
        assert was.own[0].cards
        assert (now.own, now.view, turns(now)) == (was.own, was.view, turns(was))
    showdown = await shared.finish_hand()
    assert {r.cards for r in showdown.results if r.cards} <= {was.own[0].cards for was in before}


async def test_a_table_comes_back_the_same_from_a_snapshot_or_without(
    harness, database, monkeypatch
):
    monkeypatch.setattr(live_table, "SNAPSHOT_EVERY", 5)
    await harness.deal(holdem(between_hands_ms=0), keys="abc")
    while len(harness.facts("showdown")) < 2:
        await harness.act()
        await eventually(harness.has_turn)
    await eventually(
        lambda: database.run("SELECT 1 FROM croupier.table_snapshots WHERE version > 30")
    )
    view = (await harness.look()).view
    for damage in ("SET layout = layout", "SET state = 'junk'", "SET hash = ''"):
        await harness.stop("dealer")
        database.run(f"UPDATE croupier.table_snapshots {damage}")
        await harness.start("dealer")
        assert (await harness.look()).view == view


async def test_a_forged_snapshot_gives_nobody_chips(harness, database, monkeypatch):
    def forgeries():
        return REGISTRY.get_sample_value("croupier_forged_records_total", {"kind": "snapshots"})

    monkeypatch.setattr(live_table, "SNAPSHOT_EVERY", 1)
    await harness.pit("OpenTable", settings=holdem())
    seat = await harness.join("a")
    query = "SELECT state FROM croupier.table_snapshots WHERE version = %s"
    before, update = forgeries(), await harness.look()
    [(state,)] = await eventually(lambda: database.run(query, (update.version,)))
    await harness.stop("dealer")
    table = load_table(state)
    table.sittings[seat.sitting].stack_cents *= 2
    database.run("UPDATE croupier.table_snapshots SET state = %s", (dump_table(table),))
    await harness.start("dealer")
    assert [each.stack_cents for each in (await harness.look()).view.sittings] == [BUY_IN]
    assert forgeries() == before + 1


async def test_every_command_sent_again_gets_its_first_answer(shared):
    await shared.pit("OpenTable", settings=holdem())
    await shared.join("other")
    player, sent = await shared.player("a"), []

    async def send(method, **fields):
        fields["request_id"] = f"request-{len(sent)}"
        sent.append((method, fields, await shared.call(player.token, method, **fields)))
        return sent[-1][2].receipt

    sitting = (await send("Sit")).sitting
    await send("BuyChips", sitting=sitting, amount_cents=BUY_IN)
    shared.seats[shared.table_id, sitting] = None
    while (await shared.look()).turns:
        seat, fields = await shared.next_action()
        await (shared.act() if seat else send("Act", **fields))
    await shared.finish_hand()
    await send("SitOut", sitting=sitting)
    await send("SitIn", sitting=sitting)
    await send("Leave", sitting=sitting)
    for _ in ("before a restart", "after it"):
        with unchanged(shared):
            for method, fields, first in sent:
                assert await shared.call(player.token, method, **fields) == first
        await restart(shared)


async def test_copies_sent_at_once_act_once(shared):
    await shared.pit("OpenTable", settings=holdem())
    seat = await shared.join("a", cents=0)
    fields = {"request_id": "same", "sitting": seat.sitting, "amount_cents": BUY_IN}
    answers = await asyncio.gather(
        *(shared.call(seat.token, "BuyChips", **fields) for _ in range(8))
    )
    assert all(answer == answers[0] for answer in answers)
    assert (await shared.wallet.balance(seat.player_id)).available_cents == BALANCE - BUY_IN
    other_amount = shared.call(seat.token, "BuyChips", **fields | {"amount_cents": 1})
    assert await reason(other_amount) == "REQUEST_CONFLICT"


async def test_a_refused_buy_in_is_the_answer_for_good(shared):
    await shared.pit("OpenTable", settings=holdem())
    player = await shared.player("a", cents=1)
    sitting = (await shared.call(player.token, "Sit")).receipt.sitting

    def buy(request_id, cents):
        fields = {"request_id": request_id, "sitting": sitting, "amount_cents": cents}
        return reason(shared.call(player.token, "BuyChips", **fields))

    refusals = ("INSUFFICIENT_FUNDS", "BUY_IN_OUT_OF_RANGE")
    assert (await buy("dear", BUY_IN), await buy("large", 50_000)) == refusals
    await shared.pit("ChangeSettings", settings=holdem(max_buy_in_cents=50_000))
    await shared.player("a", cents=BALANCE)
    await restart(shared)
    assert (await buy("dear", BUY_IN), await buy("large", 50_000)) == refusals


async def test_a_buy_in_outlives_the_wallet_the_dealer_and_the_player(shared):
    await shared.pit("OpenTable", settings=holdem())
    seat = await shared.join("a", cents=0)
    await shared.stop("wallet")
    buying = asyncio.create_task(
        shared.call(seat.token, "BuyChips", sitting=seat.sitting, amount_cents=BUY_IN)
    )
    await eventually(lambda: shared.facts("buy_in_requested"))
    buying.cancel()
    await shared.call(seat.token, "Leave", sitting=seat.sitting)
    await restart(shared)
    await shared.start("wallet")
    await eventually(lambda: shared.facts("player_left"))
    assert [left.cash_out_cents for left in shared.facts("player_left")] == [BUY_IN]
    assert (await shared.wallet.balance(seat.player_id)).available_cents == BALANCE


@pytest.mark.parametrize("stored", [True, False], ids=["reply lost", "commit lost"])
async def test_an_action_whose_commit_is_in_doubt_acts_once(shared, monkeypatch, stored):
    await shared.deal(holdem())
    append = Writer.append

    async def fail_once(writer, entries, *rest):
        if entries[0].kind != "bet":
            return await append(writer, entries, *rest)
        monkeypatch.undo()
        if stored:
            await append(writer, entries, *rest)
        raise psycopg.OperationalError("the connection was lost")

    monkeypatch.setattr(Writer, "append", fail_once)
    receipt = await shared.act()
    assert shared.facts("clocks_restarted")
    assert [event.version for event in shared.events() if event.decision] == [receipt.version]
