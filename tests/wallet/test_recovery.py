import json

import psycopg
import pytest

from croupier.cards.card import parse_cards
from croupier.client.connection import Unanswered
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR
from croupier.v1.ledger_pb2 import LIMIT_KIND_TIME, LIMIT_PERIOD_WEEK
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.engine.store import PostgresStore
from tests.support.servers import free_address
from tests.support.waiting import eventually
from tests.wallet.harness import HOUR, Desk, refused, seeded


async def _a_day_of_everything(casino):
    one, two, gone = [await casino.player(cents) for cents in (500_00, 500_00, 0)]
    await casino.wallet.set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_WEEK, 9 * HOUR, one)
    await casino.wallet.self_exclude(5, gone)
    await casino.cage.set_policy(retention_days=0)
    await casino.cage.erase(gone)
    await casino.identity.add_staff("books", "Books", ROLE_AUDITOR, "a long enough phrase")
    await casino.identity.revoke((await casino.identity.add_terminal("Spare")).terminal_id)
    prix, holdem = casino.table("prix", seeded("grand-prix-5")), casino.table("holdem")
    sitting = await prix.join(one, 100_00)
    prix.grand_prix(sitting, parse_cards("As Ks Qs Js Ts"), 5_00, net=10_000_00, held=5_000_00)
    first, second = await holdem.join(one, 100_00), await holdem.join(two, 100_00)
    casino.ahead_ms = 3 * HOUR
    holdem.holdem({first: 9, second: -10}, rake=1)
    holdem.leave(second, 99_90)
    holdem.holdem({first: 1})
    holdem.leave(first, 100_10)
    await casino.flush()
    await casino.cage.pay_out(two, 400_00)


def _saved(casino):
    rows = dict(casino.services.database.run("SELECT key, record FROM croupier.wallet_books"))
    floor = json.loads(rows.pop("floor"))
    # Each start adds an entry of its own.
    del floor["position"], floor["hash"], floor["cursors"]
    return floor, rows


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM croupier.wallet_books",
        "DELETE FROM croupier.wallet_books WHERE key = 'floor'",
        "UPDATE croupier.wallet_books SET record = 'of another release'",
    ],
)
async def test_the_books_are_rebuilt_the_same(casino, monkeypatch, loss):
    monkeypatch.setattr("croupier_wallet.engine.store._SPAN", 7)
    monkeypatch.setattr("croupier_wallet.engine.writer_session._SAVE_ENTRIES", 10)
    monkeypatch.setattr("croupier_wallet.books.state._MOST_IN_MEMORY", 1)
    await _a_day_of_everything(casino)
    await casino.stop()
    await casino.start()
    before, entries = _saved(casino), casino.ledger()
    await casino.stop()

    casino.services.database.run(loss)
    await casino.start()
    await casino.wallet.books()

    assert _saved(casino) == before
    assert casino.ledger() == entries


async def test_books_dropped_under_a_running_wallet_are_rebuilt(casino):
    player = await casino.player(7_00)
    await casino.stop()
    await casino.start()

    casino.services.database.run("TRUNCATE croupier.wallet_books")

    assert await casino.money(player) == (7_00, 0, 0)


async def test_a_fault_in_one_call_that_changed_nothing_fails_only_that_call(casino, monkeypatch):
    player = await casino.player(7_00)
    monkeypatch.delattr("croupier_wallet.books.views.limits")

    with pytest.raises(Unanswered, match="INTERNAL"):
        await casino.wallet.limits(player)

    assert await casino.money(player) == (7_00, 0, 0)


async def test_the_auditors_views_show_the_balances_at_a_ledger_position(casino):
    player = await casino.player(7_00)
    position = (await casino.wallet.books()).ledger_position
    await casino.stop()

    with psycopg.connect(casino.services.database.dsn("auditor")) as auditor:
        assert auditor.execute("TABLE croupier.wallet_position").fetchall() == [(position,)]
        balances = dict(auditor.execute("TABLE croupier.wallet_balances"))
    assert balances == {f"player:{player}": 7_00, "cage:cash": -7_00}
    await casino.start()


async def test_a_start_after_a_clean_stop_replays_nothing(casino, monkeypatch):
    player = await casino.player(7_00)
    await casino.stop()
    monkeypatch.delattr(LedgerWriter, "replay")

    await casino.start()

    assert await casino.money(player) == (7_00, 0, 0)


@pytest.mark.parametrize("committed", [True, False])
async def test_a_doubtful_commit_moves_money_once(casino, monkeypatch, committed):
    player, table = await casino.player(100_00), casino.table()
    sitting = await table.join(player, 100_00)
    commit, doubted = PostgresStore.commit, set()

    async def lose_the_reply(store, entries, filings):
        first_time = entries[0].kind not in doubted
        doubted.add(entries[0].kind)
        if committed or not first_time:
            await commit(store, entries, filings)
        if first_time:
            raise psycopg.OperationalError("the reply was lost")

    monkeypatch.setattr(PostgresStore, "commit", lose_the_reply)
    await casino.cage.deposit(player, 5_00)
    table.holdem({sitting: -1_00}, rake=1_00)

    assert await casino.money(player) == (5_00, 99_00, 0)
    assert doubted == {"cash_deposited", "hand_settled"}


async def test_the_wallet_outlives_a_database_outage(new_casino):
    await new_casino.start()
    player = await new_casino.player(7_00)

    with new_casino.services.database.out_of_reach():
        await eventually(lambda: not new_casino.host.ready)

    assert (await new_casino.cage.deposit(player, 1_00)).after_cents == 8_00


async def test_a_standby_refuses_calls_until_it_takes_over(new_casino):
    casino, services, address = new_casino, new_casino.services, free_address()
    await casino.start()
    player = await casino.player()
    receipt = await casino.cage.deposit(player, 7_00, request_id="once")
    standby = await services.start("wallet", wait=False, grpc=address)
    services.addresses["wallet"] = address
    token = services.token(ROLE_ADMINISTRATOR, "owner")
    with refused("NOT_READY"):
        await Desk(services.connect("wallet", token, patience_s=1)).wallet.balance(player)

    await casino.stop()
    await eventually(lambda: standby.ready)

    cage = Desk(services.connect("wallet", token)).cage
    assert await cage.deposit(player, 7_00, request_id="once") == receipt


async def test_a_full_queue_is_refused(casino, monkeypatch):
    with monkeypatch.context() as patch, refused("OVERLOADED"):
        patch.setattr("croupier_wallet.engine.command_loop.MAX_WAITING", 0)
        await casino.cage.deposit("anyone", 1)
