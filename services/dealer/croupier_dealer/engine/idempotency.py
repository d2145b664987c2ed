"""Commands that act once: each keeps its request id, a digest of its fields and its outcome.

One task looks a batch of ids up, decides the new ones and waits for their commit before it looks up
the next batch. So two copies of a request can never both find that they are the first.

A refusal is stored only if it involves money. Any other is judged afresh when it comes again, so
that a terminal which polls a full table does not fill the journal.
"""

import asyncio
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, Generic, NamedTuple, TypeVar

import psycopg
import structlog
from google.protobuf.message import Message

from croupier import tracing
from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.journal import REFUSAL, TABLE_LOGS, ArchiveError, Chain, Entry
from croupier.refusal_message import refusal_of, refused_by
from croupier.refusals import CallReason, Refused
from croupier.runtime.errors import MissingKey
from croupier.tournaments.events import TournamentFact
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.journal_pb2 import RequestRefused
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tournaments.live_tournament import LiveTournament

MAX_WAITING = 25_000
_REQUESTS_PER_BATCH = 1_000

logger = structlog.get_logger()


_Live = TypeVar("_Live", LiveTable, LiveTournament)


class Request(NamedTuple, Generic[_Live]):
    key: str
    fields: Message
    # Gives its table or tournament when the request's turn comes, since one can move until then.
    find_table: Callable[[], _Live]
    # The events to record, of which the last answers the request.
    decide: Callable[[_Live], Sequence[Fact | TournamentFact]]
    # Who asked. It is added to the private part of each event.
    private: TablePrivate
    # Called with the new entry at once, before anything else can happen at the table.
    then: Callable[[_Live, Entry], None] | None = None
    involves_money: bool = False
    # The fields may hold a hidden card, which 52 guesses would find from a plain digest.
    holds_card: bool = False
    # The trace of the call that waits for it. `once` fills it in.
    trace: str = ""


class IdempotentCommands:
    def __init__(self, deps: Dependencies, commits: GroupCommit) -> None:
        self._deps, self._commits = deps, commits
        self._waiting: list[tuple[Request[Any], asyncio.Future[Entry | Refused]]] = []
        self._work = asyncio.Event()
        self._closed = False
        self._takeovers = 0

    async def once(self, request: Request[Any]) -> Entry:
        """The committed entry of the request's first answer. Raises that answer if it refused."""
        if self._closed:
            raise Refused(CallReason.NOT_READY)
        if len(self._waiting) >= MAX_WAITING:
            raise Refused(CallReason.OVERLOADED)
        answer: asyncio.Future[Entry | Refused] = asyncio.get_running_loop().create_future()
        if tracing.tracer:
            request = request._replace(trace=tracing.sampled())
        self._waiting.append((request, answer))
        self._work.set()
        if isinstance(outcome := await answer, Refused):
            raise outcome
        return outcome

    async def run(self) -> None:
        while True:
            await self._work.wait()
            batch = [request for request, _ in self._waiting[:_REQUESTS_PER_BATCH]]
            self._answer(await self._outcomes(batch))
            if not self._waiting:
                self._work.clear()

    async def logs_ordered(self, key: str, fields: Message) -> set[str]:
        """The logs at whose tables this floor order has been carried out, by any dealer."""
        logs: set[str] = set()
        for log in TABLE_LOGS:
            if entry := (await self._deps.journal.requests([key], [log])).get(key):
                _check_same(digest_of(fields), _stored_digest(entry))
                logs.update(
                    RequestRefused.FromString(entry.private).refusal.metadata["logs"].split()
                )
        return logs

    async def close_floor_order(self, key: str, fields: Message, chains: list[Chain]) -> None:
        """Stores one refusal for all the tables of these logs that the order did not change.

        So if the order comes again, it does not change a table that has changed since.
        """
        unchanged = Refused(TableReason.STATUS_UNCHANGED, logs=" ".join(c.log for c in chains))
        self._store_refusal(chains[0], key, digest_of(fields), unchanged)
        await self._commits.committed()

    def note_takeover(self) -> None:
        """Makes look-ups in progress start again. Call it on taking a log, before loading it."""
        self._takeovers += 1

    def close(self) -> None:
        self._closed = True
        self._answer([Refused(CallReason.NOT_READY) for _ in self._waiting])

    def _answer(self, outcomes: list[Entry | Refused]) -> None:
        for (_, answer), outcome in zip(self._waiting, outcomes, strict=False):
            if not answer.done():
                answer.set_result(outcome)
        del self._waiting[: len(outcomes)]

    async def _outcomes(self, batch: list[Request[Any]]) -> list[Entry | Refused]:
        try:
            known = await self._look_up({request.key for request in batch})
        except psycopg.OperationalError:
            return [Refused(CallReason.NOT_READY, "the database is out of reach") for _ in batch]
        except ArchiveError as error:
            # Only a retry whose first answer is in that file is refused.
            if len(batch) > 1:
                return [outcome for each in batch for outcome in await self._outcomes([each])]
            logger.error("the archive cannot be read", cause=str(error))
            return [Refused(CallReason.ARCHIVE_UNREADABLE, error.file_name)]
        outcomes: list[Entry | Refused] = []
        for request in batch:
            try:
                with tracing.Span(request.trace):
                    outcomes.append(self._outcome(request, known))
            except Refused as refused:
                outcomes.append(refused)
        await self._commits.committed()
        return outcomes

    async def _look_up(self, keys: set[str]) -> dict[str, Entry]:
        while True:
            takeovers = self._takeovers
            known = await self._deps.journal.requests(keys, TABLE_LOGS)
            # Read again if a log was taken meanwhile, since its last dealer may have carried out
            # one of these requests after the read.
            if takeovers == self._takeovers:
                return known

    def _outcome(self, request: Request[Any], known: dict[str, Entry]) -> Entry:
        digest = digest_of(request.fields)
        if request.holds_card:
            digest = self._keyed(digest, known.get(request.key))
        if request.key not in known:
            known[request.key] = self._decide(request, digest)
        entry = known[request.key]
        _check_same(digest, _stored_digest(entry))
        if entry.kind == REFUSAL:
            raise refused_by(RequestRefused.FromString(entry.private).refusal)
        return entry

    def _keyed(self, digest: bytes, first: Entry | None) -> bytes:
        """Under the key of the first answer's digest, since the keys may have been rotated."""
        try:
            return self._deps.dealer_seal.digest(digest, _stored_digest(first) if first else b"")
        except MissingKey:
            # The id was first used for a request with a plain digest.
            raise Refused(CallReason.REQUEST_CONFLICT) from None

    def _decide(self, request: Request[Any], digest: bytes) -> Entry:
        live = request.find_table()
        try:
            facts = request.decide(live)
        except Refused as refused:
            if not request.involves_money:
                raise
            return self._store_refusal(live.chain, request.key, digest, refused)
        except Exception as error:
            raise live.quarantine(error) from error
        entry: Entry = live.play(
            *(_with_requester(f, request.private, digest) for f in facts), request=request.key
        )
        if request.then is not None:
            request.then(live, entry)
        return entry

    def _store_refusal(self, chain: Chain, key: str, digest: bytes, refused: Refused) -> Entry:
        stored = RequestRefused(digest=digest, refusal=refusal_of(refused)).SerializeToString()
        entry = chain.add(REFUSAL, self._deps.now_ms(), b"", stored, key)
        self._commits.add(entry)
        return entry


def _with_requester(
    fact: Fact | TournamentFact, asker: TablePrivate, digest: bytes
) -> Fact | TournamentFact:
    private = fact.private or TablePrivate()
    private.MergeFrom(asker)
    private.digest = digest
    return fact._replace(private=private)


def digest_of(fields: Message) -> bytes:
    fields.DiscardUnknownFields()
    name = fields.DESCRIPTOR.name.encode()
    return sha256(name + b"\0" + fields.SerializeToString(deterministic=True)).digest()


def _stored_digest(entry: Entry) -> bytes:
    private = RequestRefused if entry.kind == REFUSAL else TablePrivate
    return private.FromString(entry.private).digest


def _check_same(digest: bytes, first_digest: bytes) -> None:
    if digest != first_digest:
        raise Refused(CallReason.REQUEST_CONFLICT)
