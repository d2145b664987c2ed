"""Postgres in memory: the journal, sessions and their leases, and the derived tables."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager, nullcontext, suppress

import psycopg

from croupier.journal import (
    CONTROL_LOG,
    LOG_TAKEN,
    LOGS,
    START,
    Chain,
    Forgery,
    JournalError,
    Page,
    Peer,
)
from croupier.journal.writer import LEASE_SECONDS
from tests.simulator.loop import check_alive, current_process, resolve
from tests.simulator.model.guarantees import Guarantee, require


class Store:
    def __init__(self, world):
        self.world = world
        self.logs = {log: [] for log in LOGS}
        self.streams, self.requests = defaultdict(list), {}
        self.snapshots, self.books, self.closed = {}, {}, {}
        self.sessions, self.leases, self.holders = {}, {}, {}
        # The logs that end in a forged entry. No reader sees it, so only its place is kept.
        self.forged = set()
        self._back_ms = 0

    async def ask(self, work, session=None):
        """The work is done when it reaches the server, even if the asker has gone by then."""
        check_alive()
        loop, faults = self.world.loop, self.world.faults
        reply = loop.create_future()

        def arrive():
            try:
                if loop.now_ms < self._back_ms or (session and session.name not in self.sessions):
                    raise psycopg.OperationalError("the connection is lost")
                outcome = work()
            except psycopg.Error as error:
                outcome = error
            loop.after(faults.transit_ms("query_slow"), resolve, reply, outcome)

        delay_ms = faults.transit_ms("query_slow")
        if session:
            session.busy_until_ms = loop.now_ms + delay_ms
        loop.after(delay_ms, arrive)
        return await reply

    def go_down(self, duration_ms):
        self._back_ms = self.world.loop.now_ms + duration_ms
        self.sessions.clear()

    def head(self, log):
        return self.logs[log][-1].head if self.logs[log] else START

    def add(self, session, entries):
        if self.forged.intersection(entry.log for entry in entries):
            raise psycopg.errors.UniqueViolation("a forged entry has that position")
        for entry in entries:
            holds = self.holders.get(entry.log) == session.name
            require(holds, Guarantee.HISTORY, "a writer adds to a log that it does not hold", entry)
            self.world.history.stored(entry)
            self.logs[entry.log].append(entry)
            if entry.stream != entry.log:
                self.streams[entry.stream].append(entry)
            if entry.request and entry.kind not in ("bet", "withdraw"):
                self.requests[entry.request] = entry
        self.world.history.committed(entries)

    @asynccontextmanager
    async def connect(self, role):
        session = Session(self, role, current_process())
        await self.ask(lambda: None)
        self.sessions[session.name] = session
        try:
            yield session
        finally:
            session.close()


class Session:
    """Stands in for `croupier.journal.Writer`."""

    def __init__(self, store, role, process):
        self.name = f"{role}-{store.world.rng.getrandbits(32):08x}"
        self.role, self.process = role, process
        self.busy_until_ms = 0
        self.forgeries = {}
        # The server never hears that the client has gone, so only the lease ends the session.
        self.lingers = False
        self._store, self._world = store, store.world
        self._lock = asyncio.Lock()

    async def renew(self):
        return await self._run(self._renew)

    async def take(self, logs, now_ms):
        if chains := await self._run(lambda: self._take(logs)):
            await self.append([chain.add(LOG_TAKEN, now_ms, b"") for chain in chains])
        return chains

    async def confirm(self):
        await self._run(lambda: None)

    async def release(self, log):
        await self._run(lambda: self._store.holders.pop(log))

    async def append(self, entries, derive=None):
        statements = _Statements()
        if derive is not None:
            await derive(statements)

        def change():
            self._store.add(self, entries)
            statements.apply(self._store)

        await self._run(lambda: self._commit(change))

    def close(self):
        if not self.lingers:
            loop = self._world.loop
            delay_ms = max(0, self.busy_until_ms - loop.now_ms) + self._world.faults.transit_ms()
            loop.after(delay_ms, self._store.sessions.pop, self.name, None)

    async def _run(self, work):
        async with self._lock:
            if self.lingers:
                raise psycopg.OperationalError("the connection timed out")
            return await self._store.ask(work, self)

    def _commit(self, change):
        world, strikes = self._world, self._world.faults.strikes
        if strikes("commit_refused"):
            raise psycopg.errors.DiskFull("the database refuses writes")
        if strikes("commit_doubtful_late"):
            self.lingers = True
            world.loop.after(world.rng.randint(1, 6_000), self._finish_late, change)
            raise psycopg.OperationalError("the connection timed out")
        lost = strikes("commit_doubtful_lost")
        if not lost:
            change()
        world.floor.inject_commit_fault(self.process)
        if lost or strikes("commit_doubtful_stored"):
            del self._store.sessions[self.name]
            raise psycopg.OperationalError("the connection is lost")

    def _finish_late(self, change):
        if self._store.sessions.pop(self.name, None):
            with suppress(psycopg.errors.UniqueViolation):
                change()

    def _renew(self):
        store, now_ms = self._store, self._world.loop.now_ms
        store.leases[self] = now_ms + LEASE_SECONDS * 1000
        peers = []
        for peer in [peer for peer in store.leases if peer.role == self.role]:
            if store.leases[peer] < now_ms:
                del store.leases[peer]
                store.sessions.pop(peer.name, None)
            elif peer.name in store.sessions:
                logs = [log for log, holder in store.holders.items() if holder == peer.name]
                peers.append(Peer(peer.name, peer.process.address, logs))
        return sorted(peers)

    def _take(self, logs):
        store = self._store
        free = [log for log in logs if store.holders.get(log) not in store.sessions]
        store.holders |= dict.fromkeys(free, self.name)
        held = [*free, *(log for log in logs if log in self.forgeries)]
        for log in held:
            self.forgeries.pop(log, None)
            if log in store.forged:
                self.forgeries[log] = Forgery(Chain(log, store.head(log)).add("forged", 0, b""), 1)
        return [Chain(log, store.head(log)) for log in held if log not in store.forged]


class Reader:
    """Stands in for `croupier.journal.Journal`, and for its pool."""

    def __init__(self, store):
        self._store = store
        self.pool = self
        self.held_up = {}
        self.remembering_proofs = nullcontext

    async def check(self):
        check_alive()

    async def query(self, work):
        def answer():
            if self._store.world.faults.strikes("query_failed"):
                raise psycopg.OperationalError("the connection is lost")
            return work()

        return await self._store.ask(answer)

    async def heads(self):
        return await self.query(lambda: {log: self._store.head(log) for log in LOGS})

    async def head(self, log):
        return await self.query(lambda: self._store.head(log))

    async def read(self, log, after, limit):
        return await self.query(lambda: self._store.logs[log][after : after + limit])

    async def stream(self, stream, after, limit):
        return await self.query(lambda: self._store.streams.get(stream, [])[after : after + limit])

    async def stream_ends(self, after, limit):
        def ends():
            streams = self._store.streams
            found = {name: streams.get(name, [])[version:] for name, version in after.items()}
            return {name: end for name, end in found.items() if len(end) < limit}

        return await self.query(ends)

    async def requests(self, requests, logs):
        known, keys = self._store.requests, sorted(requests)
        return await self.query(
            lambda: {key: known[key] for key in keys if key in known and known[key].log in logs}
        )

    async def tail(self, cursors, skip, span):
        return await self.query(
            lambda: {log: self._page(log, cursor, skip, span) for log, cursor in cursors.items()}
        )

    def exclusively(self, name):
        """Each simulated croupier asks for one table at a time."""
        return nullcontext()

    async def entries(self, query, params, anchors=()):
        """`Control` asks for the entries from its cursor on, and a dealer for croupiers."""
        if "'croupier'" in query:
            return await self.query(lambda: self._latest_croupiers(*params))
        return await self.query(
            lambda: self._store.logs[CONTROL_LOG][max(params["after"] - 1, 0) :]
        )

    async def rows(self, query, params):
        """The wallet loads its books, or the dealer loads or saves its snapshots."""
        books, snapshots = self._store.books, self._store.snapshots
        if "wallet_books" in query:
            return await self.query(lambda: [(k, books[k]) for k in params[0] if k in books])
        if "croupier.people" in query:
            # Personal details are not kept here, so no account lacks its search keys.
            return []
        if "closed_tables" in query:
            return await self.query(lambda: self._closed_tables(params))
        if "version = 1" in query:
            return await self.query(lambda: [(t,) for t in params[0] if self._store.streams.get(t)])
        if "INSERT" in query:
            rows = {row[0]: row for row in zip(*params[1:], strict=True)}
            return await self.query(lambda: snapshots.update(rows))
        return await self.query(lambda: [self._snapshot(t) for t in params[0] if t in snapshots])

    def _latest_croupiers(self, logs):
        entries = (entry for log in logs for entry in self._store.logs[log])
        return list({entry.stream: entry for entry in entries if entry.kind == "croupier"}.values())

    def _snapshot(self, table_id):
        """With the hash that the journal has at its version."""
        _, version, *_ = row = self._store.snapshots[table_id]
        stored = self._store.streams.get(table_id, [])[version - 1 : version]
        return *row, stored[0].hash if stored else None

    def _closed_tables(self, params):
        """A log's tables that are not closed, or a page of closed ones. Nobody here searches."""
        closed, streams = self._store.closed, self._store.streams
        if isinstance(params, tuple):
            in_log = [name for name in streams if streams[name][0].log == params[0]]
            return [(name,) for name in sorted(in_log) if name not in closed]
        return [
            (table_id, summary)
            for table_id, log, _, _, by_floor, summary in sorted(closed.values())
            if log in params["logs"]
            and table_id > params["after"]
            and "_" not in table_id
            and by_floor >= params["by_floor"]
        ][: params["limit"]]

    def _page(self, log, cursor, skip, span):
        entries = self._store.logs[log]
        if cursor.position and entries[cursor.position - 1].head != cursor:
            raise JournalError(f"{log} does not hold the cursor at {cursor.position}")
        found = entries[cursor.position : cursor.position + span]
        kept = [entry for entry in found if entry.kind not in skip]
        return Page(kept, found[-1].head if found else cursor, caught_up=len(found) < span)


class _Statements(list):
    """The connection on which a service writes derived rows, as part of a commit."""

    async def execute(self, query, params=None):
        self.append((query, params))

    def apply(self, store):
        # Personal details are outside the journal, and no guarantee here depends on them.
        for query, params in self:
            if "wallet_books" in query and params is None:
                store.books.clear()
            elif "wallet_books" in query:
                store.books.update(zip(*params, strict=True))
            elif "INSERT INTO croupier.closed_tables" in query:
                store.closed.update((row[0], row) for row in zip(*params, strict=True))
            elif "closed_tables" in query:
                for table_id in params[0]:
                    store.closed.pop(table_id, None)
