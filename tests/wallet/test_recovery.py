import json

import psycopg
import pytest

from croupier.cards.card import parse_cards
from croupier.client.connection import Unanswered
from croupier.durations import HOUR_MS
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR
from croupier.v1.ledger_pb2 import LIMIT_KIND_TIME, LIMIT_PERIOD_WEEK
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.engine.store import PostgresStore
from tests.support.servers import free_address
from tests.support.waiting import eventually
from tests.wallet.harness import Clients, refused, seeded


async def _a_day_of_everything(harness):
    one, two, gone = [await harness.player(cents) for cents in (500_00, 500_00, 0)]
    await harness.wallet.set_limit(LIMIT_KIND_TIME, LIMIT_PERIOD_WEEK, 9 * HOUR_MS, one)
    await harness.wallet.self_exclude(5, gone)
    await harness.cage.set_policy(retention_days=0)
    await harness.cage.erase(gone)
    await harness.identity.add_staff("books", "Books", ROLE_AUDITOR, "a long enough phrase")
    await harness.identity.revoke((await harness.identity.add_terminal("Spare")).terminal_id)
    prix, holdem = harness.table("prix", seeded("grand-prix-5")), harness.table("holdem")
    sitting = await prix.join(one, 100_00)
    prix.grand_prix(sitting, parse_cards("As Ks Qs Js Ts"), 5_00, net=10_000_00, held=5_000_00)
    first, second = await holdem.join(one, 100_00), await holdem.join(two, 100_00)
    harness.ahead_ms = 3 * HOUR_MS
    holdem.holdem({first: 9, second: -10}, rake=1)
    holdem.leave(second, 99_90)
    holdem.holdem({first: 1})
    holdem.leave(first, 100_10)
    await harness.flush()
    await harness.cage.pay_out(two, 400_00)


def _saved(harness):
    rows = dict(harness.services.database.run("SELECT key, record FROM croupier.wallet_books"))
    floor = json.loads(rows.pop("floor"))
    # Each start adds an entry of its own.
    del floor["position"], floor["hash"], floor["cursors"]
    # The digests cover that too.
    return floor, {key: record for key, record in rows.items() if not key.startswith("digests")}


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM croupier.wallet_books",
        "DELETE FROM croupier.wallet_books WHERE key = 'floor'",
        "UPDATE croupier.wallet_books SET record = 'of another release'",
    ],
)
async def test_the_books_are_rebuilt_the_same(harness, monkeypatch, loss):
    monkeypatch.setattr("croupier_wallet.engine.store._SPAN", 7)
    monkeypatch.setattr("croupier_wallet.engine.writer_session._SAVE_ENTRIES", 10)
    monkeypatch.setattr("croupier_wallet.books.state._MOST_IN_MEMORY", 1)
    await _a_day_of_everything(harness)
    await harness.stop()
    await harness.start()
    before, entries = _saved(harness), harness.ledger()
    await harness.stop()

    harness.services.database.run(loss)
    await harness.start()
    await harness.wallet.books()

    assert _saved(harness) == before
    assert harness.ledger() == entries


async def test_books_dropped_under_a_running_wallet_are_rebuilt(shared):
    player = await shared.player(7_00)
    await shared.stop()
    await shared.start(demo=False)

    shared.services.database.run("TRUNCATE croupier.wallet_books")

    assert await shared.money(player) == (7_00, 0, 0)


async def test_a_fault_in_one_call_that_changed_nothing_fails_only_that_call(shared, monkeypatch):
    player = await shared.player(7_00)
    monkeypatch.delattr("croupier_wallet.books.views.limits")

    with pytest.raises(Unanswered, match="INTERNAL"):
        await shared.wallet.limits(player)

    assert await shared.money(player) == (7_00, 0, 0)


async def test_the_auditors_views_show_the_balances_at_a_ledger_position(harness):
    player = await harness.player(7_00)
    position = (await harness.wallet.books()).ledger_position
    await harness.stop()

    with psycopg.connect(harness.services.database.dsn("auditor")) as auditor:
        assert auditor.execute("TABLE croupier.wallet_position").fetchall() == [(position,)]
        balances = dict(auditor.execute("TABLE croupier.wallet_balances"))
    assert balances == {f"player:{player}": 7_00, "drawer:1": -7_00}
    await harness.start()


async def test_a_start_after_a_clean_stop_replays_nothing(shared, monkeypatch):
    player = await shared.player(7_00)
    await shared.stop()
    monkeypatch.delattr(LedgerWriter, "replay")

    await shared.start(demo=False)

    assert await shared.money(player) == (7_00, 0, 0)


@pytest.mark.parametrize("committed", [True, False])
async def test_a_doubtful_commit_moves_money_once(shared, monkeypatch, committed):
    player, table = await shared.player(100_00), shared.table()
    sitting = await table.join(player, 100_00)
    commit, doubted = PostgresStore.commit, set()

    async def lose_the_reply(store, entries, personal_changes):
        first_time = entries[0].kind not in doubted
        doubted.add(entries[0].kind)
        if committed or not first_time:
            await commit(store, entries, personal_changes)
        if first_time:
            raise psycopg.OperationalError("the reply was lost")

    monkeypatch.setattr(PostgresStore, "commit", lose_the_reply)
    await shared.cage.deposit(player, 5_00)
    table.holdem({sitting: -1_00}, rake=1_00)

    assert await shared.money(player) == (5_00, 99_00, 0)
    assert doubted == {"cash_deposited", "hand_settled"}


async def test_the_wallet_outlives_a_database_outage(new_harness):
    await new_harness.start()
    player = await new_harness.player(7_00)

    with new_harness.services.database.out_of_reach():
        await eventually(lambda: not new_harness.host.ready)

    assert (await new_harness.cage.deposit(player, 1_00)).after_cents == 8_00


async def test_a_standby_refuses_calls_until_it_takes_over(new_harness):
    harness, services, address = new_harness, new_harness.services, free_address()
    await harness.start()
    player = await harness.player()
    receipt = await harness.cage.deposit(player, 7_00, request_id="once")
    standby = await services.start("wallet", wait=False, grpc=address)
    services.addresses["wallet"] = address
    token = services.token(ROLE_ADMINISTRATOR, "owner")
    with refused("NOT_READY"):
        await Clients(services.connect("wallet", token, patience_s=1)).wallet.balance(player)

    await harness.stop()
    await eventually(lambda: standby.ready)

    cage = Clients(services.connect("wallet", token)).cage
    assert await cage.deposit(player, 7_00, request_id="once") == receipt


async def test_a_full_queue_is_refused(shared, monkeypatch):
    with monkeypatch.context() as patch, refused("OVERLOADED"):
        patch.setattr("croupier_wallet.engine.command_loop.MAX_WAITING", 0)
        await shared.cage.deposit("anyone", 1)
