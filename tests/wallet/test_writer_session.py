"""The real books on a store in memory, against tables that say anything, with restarts."""

import random
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pytest

from croupier.journal import CONTROL_LOG, LEDGER_LOG, LOGS, START, Chain, Page, table_log
from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier.v1.review_pb2 import DecideHeldWinRequest, ReleaseTableRequest
from croupier_wallet import demo
from croupier_wallet.books import review, views
from croupier_wallet.books.ledger_writer import Command
from croupier_wallet.books.state import table_keys
from croupier_wallet.engine.writer_session import WalletWriter
from tests.wallet.harness import ScriptedTable, WalletHarness, seeded

BOTS = [demo.bot(str(number)) for number in range(4)]
PLAYERS = [bot.id for bot in BOTS]
RECORDS = list(map(accounts.player, PLAYERS))
FIGURES = (0, 1, -1, 50_00, -50_00, 10**12, 2**63 - 1, -(2**63))


class MemoryStore:
    def __init__(self):
        self.logs, self.saved = {log: [] for log in LOGS}, {}

    def chain(self, log):
        return Chain(log, self.logs[log][-1].head if self.logs[log] else START)

    async def tail(self, cursors, skip, span=5):
        pages = {}
        for log, cursor in cursors.items():
            read = self.logs[log][cursor.position :][:span]
            wanted = [entry for entry in read if entry.kind not in skip]
            pages[log] = Page(wanted, read[-1].head if read else cursor, len(read) < span)
        return pages

    async def records(self, keys):
        return {key: self.saved[key] for key in keys if key in self.saved}

    async def commit(self, entries, personal_changes):
        for entry in entries:
            self.logs[entry.log].append(entry)

    async def save(self, records):
        self.saved |= records
        self.last_saved = records

    async def drop_records(self):
        self.saved = {}


class Tables:
    """Stands in for the harness, so that scripted tables write to the store."""

    write, now_ms = WalletHarness.write, staticmethod(lambda: 1)

    def __init__(self, store):
        self.chains, self._unwritten = {log: store.chain(log) for log in LOGS}, []

    def written(self):
        entries, self._unwritten = self._unwritten, []
        return entries


def _emit_anything(table, chance):
    one, two = (chance.choice([*table.players][-4:] or [table.sit(PLAYERS[0])]) for _ in range(2))
    figure = partial(chance.choice, FIGURES)
    wild = {
        "results": [
            {"sitting": each, "net_cents": figure(), "held_cents": figure(), "cards": b"\0\1\2"}
            for each in (one, two)
        ],
        "board": chance.randbytes(2),
        "house_cents": figure(),
        chance.choice(["holdem", "grand_prix"]): {},
    }
    chance.choice(
        [
            *[lambda: table.ask(table.sit(chance.choice(PLAYERS)), 50_00)] * 3,
            *[lambda: table.holdem({one: 1_00, two: -1_00})] * 3,
            *[lambda: table.leave(one, 50_00)] * 3,
            lambda: table.ask(one, figure()),
            lambda: table.leave(one, figure()),
            lambda: table.end_hand(wild),
        ]
    )()


def _supervise(ledger_writer, chance):
    floor, decisions = ledger_writer.books.floor, []
    for table_id in floor.frozen:
        left = [
            each.sitting
            for each in review.frozen_table(ledger_writer.books, table_id).sittings
            if each.left
        ]
        request = ReleaseTableRequest(table_id=table_id, corrected_cents=dict.fromkeys(left, 7))
        decisions.append(partial(review.release_table, request, "second"))
    for win in floor.held_wins.values():
        named = {"table_id": win.table_id, "hand": win.hand, "sitting": win.sitting}
        request = DecideHeldWinRequest(**named, **{chance.choice(["approve", "reject"]): {}})
        decisions.append(partial(review.decide_held_win, request, "second"))
    for decide in decisions:
        with suppress(Refused):
            ledger_writer.execute(Command("", b"", "first", decide))


async def _begin(store):
    writer = await WalletWriter.begin(store, store.chain(LEDGER_LOG), store.chain(CONTROL_LOG))
    writer.ledger_writer.begin(1)
    await writer.look_up(RECORDS, [])
    return writer


async def _state(writer, table_ids):
    books = writer.ledger_writer.books
    await writer.look_up(table_keys(*table_ids), [])
    records = [*map(books.player, PLAYERS), *map(books.table, table_ids)]
    return replace(books.floor, position=0, hash=b"", cursors={}), records


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 20))]
)
async def test_whatever_tables_say_the_books_balance_and_come_back_the_same(seed):
    chance, store = random.Random(seed), MemoryStore()
    dealer, writer = Tables(store), await _begin(store)
    await writer.open_floor([], is_demo=True)
    demo.fund(BOTS, 300_00, "", writer.ledger_writer)
    await writer.commit()
    games = {"one": "holdem-1-2", "two": "holdem-1-2", "three": "grand-prix-5"}
    tables = [ScriptedTable(dealer, name, seeded(game)) for name, game in games.items()]
    assert len(set(map(table_log, games))) > 1

    for _ in range(60):
        for _ in range(chance.randrange(8)):
            _emit_anything(chance.choice(tables), chance)
        await store.commit(dealer.written(), [])
        writer.ledger_writer.begin(1)
        await writer.settle()
        _supervise(writer.ledger_writer, chance)
        await writer.commit()
        assert views.totals(writer.ledger_writer.books).sum_cents == 0
        if chance.random() < 0.2:
            before = await _state(writer, games)
            if chance.random() < 0.3:
                await store.drop_records()
            writer = await _begin(store)
            assert await _state(writer, games) == before
        elif chance.random() < 0.3:
            await writer.save_at_stop()


async def _settle_and_save(store, dealer, writer):
    """Gives the records that the save wrote."""
    await store.commit(dealer.written(), [])
    writer.ledger_writer.begin(1)
    while not (await writer.settle())[0]:
        pass
    await writer.commit()
    store.last_saved = {}
    await writer.save_at_stop()
    return store.last_saved


async def _floor_of(tables):
    """Its first two tables have players, and the rest are empty."""
    store = MemoryStore()
    dealer, writer = Tables(store), await _begin(store)
    await writer.open_floor([], is_demo=True)
    demo.fund(BOTS, 300_00, "", writer.ledger_writer)
    await writer.commit()
    scripts = [ScriptedTable(dealer, f"table-{n}", seeded("holdem-1-2")) for n in range(tables)]
    for table, player_id in zip(scripts[:2] * 2, PLAYERS, strict=True):
        table.ask(table.sit(player_id), 50_00)
    await _settle_and_save(store, dealer, writer)
    return store, dealer, writer, scripts


async def test_a_save_writes_only_the_table_that_changed_however_many_there_are():
    sizes = []
    for tables in (3, 90):
        store, dealer, writer, (busy, *_) = await _floor_of(tables)
        busy.holdem(dict(zip(busy.players, (1_00, -1_00), strict=True)))
        saved = await _settle_and_save(store, dealer, writer)
        assert saved.keys() == {"floor", "table:table-0"}
        assert "chips:" not in saved["floor"]
        sizes.append(len(saved["floor"]))
    # Only the logs' cursors and a few counts are longer.
    assert sizes[1] < sizes[0] + 600


async def test_an_empty_table_leaves_memory_and_comes_back_with_what_it_knew():
    store, dealer, writer, (table, *_) = await _floor_of(3)
    table.holdem(dict.fromkeys(table.players, 0))
    for sitting in list(table.players):
        table.leave(sitting, 50_00)
    await _settle_and_save(store, dealer, writer)
    for books in (writer.ledger_writer.books, (await _begin(store)).ledger_writer.books):
        keys = table_keys("table-0", "table-1", "table-2")
        assert sorted(books.unread(keys)) == [keys[0], keys[2]]
        assert views.totals(books).at_tables_cents == 100_00

    table.hand -= 1
    table.holdem({})
    await _settle_and_save(store, dealer, writer)
    assert (
        writer.ledger_writer.books.floor.frozen["table-0"].fault == "Hand 1 ended after hand 1 had"
    )
