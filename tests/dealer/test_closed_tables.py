"""Closed tables leave the dealer's memory, and behave as if they had not."""

import asyncio

import pytest

from croupier.journal import table_log
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
)
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.tables import closed_tables, registry
from croupier_ops.local.data_folder import copy_seeds
from tests.dealer.harness import BUY_IN, grand_prix, holdem, reason, unchanged
from tests.support.archiving import archive_all
from tests.support.waiting import eventually

NAMES = [f"other-{number}" for number in range(50)]


@pytest.fixture(autouse=True)
def loaded(monkeypatch):
    """Gives the ids of the tables in the newest dealer's memory. Closed ones leave it sooner."""
    monkeypatch.setattr(closed_tables, "KEPT_S", 0.3)
    monkeypatch.setattr(registry, "_UNLOAD_EVERY_S", 0.05)
    writers, run = [], DealerWriter.run
    monkeypatch.setattr(DealerWriter, "run", lambda self: writers.append(self) or run(self))
    return lambda: set(writers[-1].registry.tables)


async def close(harness, table_id="t", **fields):
    return await harness.pit(
        "SetTableStatus", table_id=table_id, status=TABLE_STATUS_CLOSING, **fields
    )


async def open_and_close(harness, table_id, settings=None):
    await harness.pit("OpenTable", table_id=table_id, settings=settings or holdem())
    await close(harness, table_id)


async def listed(harness, **fields):
    return [table.table_id for table in (await harness.pit("ListTables", **fields)).tables]


async def restart(harness):
    await harness.stop("dealer")
    await harness.start("dealer")


@pytest.mark.parametrize("kept_in", ["database", "archive"])
async def test_a_closed_table_is_shown_retried_against_and_reopened(harness, loaded, kept_in):
    first, _ = await harness.deal(holdem())
    seat, action = await harness.next_action()
    acted = await harness.call(seat.token, "Act", request_id="act", **action)
    await harness.finish_hand()
    leaving = {"request_id": "leave", "sitting": first.sitting}
    left = await harness.call(first.token, "Leave", **leaving)
    closed = await close(harness, request_id="close")
    await eventually(lambda: not loaded())
    version, services = len(harness.events()), harness.services
    if kept_in == "archive":
        # Another table of its log follows it, so that its last entry leaves the database too.
        await open_and_close(harness, next(t for t in NAMES if table_log(t) == table_log("t")))
        archive_all(services.database.dsn(), services.folder / "archive", services.keys)
        assert len(harness.events()) == 1

    async def when_unloaded(call):
        await eventually(lambda: not loaded())
        return await call

    with unchanged(harness):
        update = await when_unloaded(harness.look())
        assert (update.view.status, update.version) == (TABLE_STATUS_CLOSED, version)
        assert (await when_unloaded(harness.pit("GetRules"))).sections
        retry = harness.call(seat.token, "Act", request_id="act", **action)
        assert await when_unloaded(retry) == acted
        on_stream = harness.stream().ask(seat.token, act=pb.ActRequest(request_id="act", **action))
        assert (await when_unloaded(on_stream)).version == acted.receipt.version
        assert await when_unloaded(harness.call(first.token, "Leave", **leaving)) == left
        assert await when_unloaded(close(harness, request_id="close")) == closed
        assert await when_unloaded(reason(harness.call(first.token, "Sit"))) == "TABLE_NOT_OPEN"
        again = harness.pit("OpenTable", settings=grand_prix())
        assert await when_unloaded(reason(again)) == "TABLE_EXISTS"

    await when_unloaded(harness.pit("ChangeSettings", settings=holdem(name="Renamed")))
    await eventually(lambda: not loaded())
    assert await listed(harness, only_closed=True, find="renamed") == ["t"]
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    await restart(harness)
    assert loaded() == {"t"} and "t" not in await listed(harness, only_closed=True)
    for key in ("c", "d"):
        await harness.join(key)
    assert [each.stack_cents for each in (await harness.look()).view.sittings] == [BUY_IN] * 2
    if kept_in == "database":
        harness.check_replay()


async def test_a_table_that_never_opened_is_not_found_and_can_be_opened(harness):
    for table_id in ("t", "", "Not an id\0", "tables-0"):
        assert await reason(harness.look(table_id=table_id)) == "NO_SUCH_TABLE"
    await harness.pit("OpenTable", settings=holdem())
    assert (await harness.look()).view.status == TABLE_STATUS_OPEN


async def test_a_watched_table_stays_so_that_its_watcher_sees_it_reopen(harness, loaded):
    for table_id in ("t", "unwatched"):
        await open_and_close(harness, table_id)
    await eventually(lambda: not loaded())
    stream = harness.stream()
    await stream.ask(watch=pb.WatchRequest(table_id="t"))
    await harness.look(table_id="unwatched")
    await eventually(lambda: loaded() == {"t"})
    opened = await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    await stream.read_to(opened.receipt.version)
    assert stream.events[-1].status_changed.status == TABLE_STATUS_OPEN


@pytest.mark.parametrize("has_list", [True, False], ids=["listed", "as release 0.1.0 left it"])
async def test_a_start_loads_no_closed_table_and_opens_no_seed_again(
    harness, loaded, tmp_path, has_list
):
    await harness.stop("dealer")
    seeded = {"seeds": tmp_path / "seeds"}
    copy_seeds(seeded["seeds"])
    host = await harness.services.start("dealer", **seeded)
    seeds = loaded()
    await close(harness, "holdem-1-2")
    events = harness.events("holdem-1-2")
    await harness.services.stop(host)
    if not has_list:
        harness.services.database.run("TRUNCATE croupier.closed_tables")

    await harness.services.start("dealer", **seeded)
    assert loaded() == seeds - {"holdem-1-2"}
    assert await listed(harness, only_closed=True) == ["holdem-1-2"]
    assert harness.events("holdem-1-2") == events


async def test_an_open_table_that_is_wrongly_listed_as_closed_plays_on(harness, loaded):
    await harness.deal(holdem())
    seat, action = await harness.next_action()
    harness.services.database.run(
        "INSERT INTO croupier.closed_tables VALUES ('t', '', '', '', false, '')"
    )
    await restart(harness)
    assert not loaded()
    await harness.call(seat.token, "Act", **action)
    assert not harness.services.database.run("TABLE croupier.closed_tables")
    await harness.finish_hand()
    harness.check_replay()


async def test_closed_tables_count_towards_no_limit(harness, monkeypatch):
    monkeypatch.setattr(registry, "MAX_TABLES", 2)
    monkeypatch.setattr(closed_tables, "KEPT_S", 1_000)
    for number in range(3):
        await open_and_close(harness, f"closed-{number}")
    for table_id in ("one", "two"):
        await harness.pit("OpenTable", table_id=table_id, settings=holdem())
    assert await reason(harness.pit("OpenTable", settings=holdem())) == "TOO_MANY"
    reopening = {"table_id": "closed-0", "status": TABLE_STATUS_OPEN}
    assert await reason(harness.pit("SetTableStatus", **reopening)) == "TOO_MANY"
    await close(harness, "one")
    await harness.pit("SetTableStatus", **reopening)


async def test_a_list_pages_and_searches_open_and_closed_tables_as_one(harness, loaded):
    await open_and_close(harness, "a", holdem(name="Salón Kráľov"))
    await open_and_close(harness, "c", grand_prix(name="Salon rouge"))
    await open_and_close(harness, "e")
    await eventually(lambda: not loaded())
    await harness.pit("OpenTable", table_id="b", settings=holdem(name="Petit salon"))
    await open_and_close(harness, "d")
    everything = {"include_closed": True}

    pages, token = [], ""
    while not pages or token:
        page = await harness.pit("ListTables", page_size=2, page_token=token, **everything)
        pages.append("".join(table.table_id for table in page.tables))
        token = page.next_page_token
    assert pages == ["ab", "cd", "e"]
    assert await listed(harness) == ["b"]
    assert await listed(harness, find="SALON", **everything) == ["a", "b", "c"]
    assert await listed(harness, find="kralov sal", **everything) == ["a"]
    assert await listed(harness, find="salon", game="holdem", only_closed=True) == ["a"]
    assert await listed(harness, find="%", **everything) == []
    assert await reason(listed(harness, page_token="\0", **everything)) == "BAD_FIELD"
    stored = (await harness.pit("ListTables", page_size=1, **everything)).tables[0]
    live = await harness.look(table_id="a")
    assert (stored.view, stored.version) == (live.view, live.version)


async def test_floor_orders_and_their_retries_reach_tables_that_have_left_memory(harness, loaded):
    async def order(request_id, status, **fields):
        done = await harness.pit("SetFloorStatus", request_id=request_id, status=status, **fields)
        return list(done.table_ids)

    await open_and_close(harness, "by-itself")
    for table_id in ("one", "two"):
        await harness.pit("OpenTable", table_id=table_id, settings=holdem())
    assert await order("pause", TABLE_STATUS_PAUSED) == ["one", "two"]
    await close(harness, "two")
    assert await order("close", TABLE_STATUS_CLOSING) == ["one"]
    await eventually(lambda: not loaded())

    assert await order("close", TABLE_STATUS_CLOSING) == ["one"]
    assert await order("pause", TABLE_STATUS_PAUSED) == ["one", "two"]
    assert await order("resume", TABLE_STATUS_OPEN) == []
    assert not loaded()
    for _ in range(2):
        assert await order("reopen", TABLE_STATUS_OPEN, include_closed=True) == ["one"]
    assert (loaded(), await listed(harness)) == ({"one"}, ["one"])


async def test_many_callers_share_one_copy_of_a_closed_table(harness, loaded):
    await open_and_close(harness, "t")
    await eventually(lambda: not loaded())
    orders = [harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN) for _ in range(10)]
    outcomes = await asyncio.gather(*orders, return_exceptions=True)
    assert sorted(getattr(each, "reason", "") for each in outcomes) == [
        "",
        *["STATUS_UNCHANGED"] * 9,
    ]
    harness.check_replay()
