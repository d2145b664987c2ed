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
from croupier_wallet.engine.writer_session import WalletWriter
from tests.wallet.harness import ScriptedTable, WalletHarness, seeded

PLAYERS = [f"demo-{number}" for number in range(4)]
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


def _state(writer):
    books = writer.ledger_writer.books
    return replace(books.floor, position=0, hash=b"", cursors={}), list(map(books.player, PLAYERS))


@pytest.mark.parametrize("seed", range(20))
async def test_whatever_tables_say_the_books_balance_and_come_back_the_same(seed):
    chance, store = random.Random(seed), MemoryStore()
    dealer, writer = Tables(store), await _begin(store)
    await writer.open_floor([], is_demo=True)
    demo.fund(PLAYERS, 300_00, "", writer.ledger_writer)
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
            if chance.random() < 0.3:
                await store.drop_records()
            before, writer = _state(writer), await _begin(store)
            assert _state(writer) == before


async def test_a_save_waits_for_as_many_entries_as_there_are_tables(monkeypatch):
    monkeypatch.setattr("croupier_wallet.engine.writer_session._SAVE_ENTRIES", 2)
    monkeypatch.setattr("croupier_wallet.engine.clocks.monotonic_ms", lambda: minute * 60_000)
    store, minute = MemoryStore(), 0
    dealer = Tables(store)
    tables = [ScriptedTable(dealer, f"table-{n}", seeded("holdem-1-2")) for n in range(30)]
    writer, saves = await _begin(store), set()

    for minute in range(1, 91):
        tables[0].holdem({})
        await store.commit(dealer.written(), [])
        writer.ledger_writer.begin(minute * 60_000)
        await writer.settle()
        await writer.commit()
        await writer.save_if_due()
        saves.add(store.saved["floor"])

    assert writer.ledger_writer.books.floor.hands_settled == 90
    assert 3 <= len(saves) <= 5
    assert (
        await _begin(store)
    ).ledger_writer.books.floor.tables == writer.ledger_writer.books.floor.tables
