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
async def test_a_hand_goes_on_with_the_same_cards_and_turn(harness, settings):
    seats = await harness.deal(settings)
    for _ in range(3):
        await harness.act()
    before = [await harness.look(seat.token) for seat in seats]
    await restart(harness)
    for seat, was in zip(seats, before, strict=True):
        now = await harness.look(seat.token)
        assert was.own[0].cards
        assert (now.own, now.view, turns(now)) == (was.own, was.view, turns(was))
    showdown = await harness.finish_hand()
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


async def test_every_command_sent_again_gets_its_first_answer(harness):
    await harness.pit("OpenTable", settings=holdem())
    await harness.join("other")
    player, sent = await harness.player("a"), []

    async def send(method, **fields):
        fields["request_id"] = f"request-{len(sent)}"
        sent.append((method, fields, await harness.call(player.token, method, **fields)))
        return sent[-1][2].receipt

    sitting = (await send("Sit")).sitting
    await send("BuyChips", sitting=sitting, amount_cents=BUY_IN)
    harness.seats["t", sitting] = None
    while (await harness.look()).turns:
        seat, fields = await harness.next_action()
        await (harness.act() if seat else send("Act", **fields))
    await harness.finish_hand()
    await send("SitOut", sitting=sitting)
    await send("SitIn", sitting=sitting)
    await send("Leave", sitting=sitting)
    for _ in ("before a restart", "after it"):
        with unchanged(harness):
            for method, fields, first in sent:
                assert await harness.call(player.token, method, **fields) == first
        await restart(harness)


async def test_copies_sent_at_once_act_once(harness):
    await harness.pit("OpenTable", settings=holdem())
    seat = await harness.join("a", cents=0)
    fields = {"request_id": "same", "sitting": seat.sitting, "amount_cents": BUY_IN}
    answers = await asyncio.gather(
        *(harness.call(seat.token, "BuyChips", **fields) for _ in range(8))
    )
    assert all(answer == answers[0] for answer in answers)
    assert (await harness.wallet.balance(seat.player_id)).available_cents == BALANCE - BUY_IN
    other_amount = harness.call(seat.token, "BuyChips", **fields | {"amount_cents": 1})
    assert await reason(other_amount) == "REQUEST_CONFLICT"


async def test_a_refused_buy_in_is_the_answer_for_good(harness):
    await harness.pit("OpenTable", settings=holdem())
    player = await harness.player("a", cents=1)
    sitting = (await harness.call(player.token, "Sit")).receipt.sitting

    def buy(request_id, cents):
        fields = {"request_id": request_id, "sitting": sitting, "amount_cents": cents}
        return reason(harness.call(player.token, "BuyChips", **fields))

    refusals = ("INSUFFICIENT_FUNDS", "BUY_IN_OUT_OF_RANGE")
    assert (await buy("dear", BUY_IN), await buy("large", 50_000)) == refusals
    await harness.pit("ChangeSettings", settings=holdem(max_buy_in_cents=50_000))
    await harness.player("a", cents=BALANCE)
    await restart(harness)
    assert (await buy("dear", BUY_IN), await buy("large", 50_000)) == refusals


async def test_a_buy_in_outlives_the_wallet_the_dealer_and_the_player(harness):
    await harness.pit("OpenTable", settings=holdem())
    seat = await harness.join("a", cents=0)
    await harness.stop("wallet")
    buying = asyncio.create_task(
        harness.call(seat.token, "BuyChips", sitting=seat.sitting, amount_cents=BUY_IN)
    )
    await eventually(lambda: harness.facts("buy_in_requested"))
    buying.cancel()
    await harness.call(seat.token, "Leave", sitting=seat.sitting)
    await restart(harness)
    await harness.start("wallet")
    await eventually(lambda: harness.facts("player_left"))
    assert [left.cash_out_cents for left in harness.facts("player_left")] == [BUY_IN]
    assert (await harness.wallet.balance(seat.player_id)).available_cents == BALANCE


@pytest.mark.parametrize("stored", [True, False], ids=["reply lost", "commit lost"])
async def test_an_action_whose_commit_is_in_doubt_acts_once(harness, monkeypatch, stored):
    await harness.deal(holdem())
    append = Writer.append

    async def fail_once(writer, entries, *rest):
        if entries[0].kind != "bet":
            return await append(writer, entries, *rest)
        monkeypatch.undo()
        if stored:
            await append(writer, entries, *rest)
        raise psycopg.OperationalError("the connection was lost")

    monkeypatch.setattr(Writer, "append", fail_once)
    receipt = await harness.act()
    assert harness.facts("clocks_restarted")
    assert [event.version for event in harness.events() if event.decision] == [receipt.version]
