"""Asks the wallet about journalled buy-in requests until it has answered each."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from croupier import tracing
from croupier.games.events import Fact
from croupier.games.table import chips
from croupier.journal import Entry
from croupier.refusal_message import refused_by
from croupier.refusals import CallReason, Refused
from croupier.v1.buy_ins_pb2 import AnswerBuyInsResponse
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.journal_pb2 import Citation
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.outbound.batch_worker import BatchWorker
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tournaments.live_tournament import LiveTournament

_BUY_INS_PER_CALL = 1_000


_Close = Callable[[Entry, TablePrivate, str], Entry]


class _Pending(NamedTuple):
    # Records the wallet's answer, given the request, the answer's private part and its key.
    close: _Close
    request: Entry
    # The entry that closes it, or None if this dealer will not be the one to write that.
    closing: asyncio.Future[Entry | None]
    trace: str


class BuyIns:
    def __init__(self, deps: Dependencies, commits: GroupCommit) -> None:
        self._deps, self._commits = deps, commits
        self._pending: dict[str, _Pending] = {}
        self.worker = BatchWorker("wallet", self._pending, _BUY_INS_PER_CALL, self._ask_wallet)

    def ask(self, live: LiveTable, request: Entry) -> None:
        self._ask(partial(_close_at_table, live), request)

    def ask_for_tournament(self, live: LiveTournament, request: Entry) -> None:
        """The same for an entry, a rebuy or an add-on."""
        self._ask(live.close_purchase, request)

    def _ask(self, close: _Close, request: Entry) -> None:
        key = _closing_key(request)
        earlier = self._pending.get(key)
        closing = earlier.closing if earlier else asyncio.get_running_loop().create_future()
        self._pending[key] = _Pending(close, request, closing, tracing.sampled())
        self.worker.wake()

    async def granted(self, request: Entry) -> Entry:
        """Waits for the entry that gives a request its chips, or raises the wallet's refusal."""
        key = _closing_key(request)
        pending = self._pending.get(key)
        closing = await asyncio.shield(pending.closing) if pending else None
        await self._commits.committed()
        closing = closing or (await self._deps.journal.requests([key], [request.log])).get(key)
        if closing is None:
            raise Refused(CallReason.NOT_READY, "the buy-in is still open")
        private = TablePrivate.FromString(closing.private)
        if private.HasField("refusal"):
            raise refused_by(private.refusal)
        return closing

    def close(self) -> None:
        while self._pending:
            self._pending.popitem()[1].closing.set_result(None)

    async def _ask_wallet(self, keys: list[str]) -> None:
        asked = {key: self._pending[key].request for key in keys}
        # Wait for the commit, since the wallet reads the requests from the journal.
        await self._commits.committed()
        citations = [Citation(log=r.log, position=r.position, hash=r.hash) for r in asked.values()]
        with tracing.shared("ask wallet", [self._pending[key].trace for key in keys], "CLIENT"):
            answers = await self._deps.answer_buy_ins(citations)
        for key, answer in zip(asked, answers, strict=True):
            close, request, closing, trace = self._pending.pop(key)
            with tracing.Span(trace):
                closing.set_result(_close(close, request, answer))


def _close(close: _Close, request: Entry, answer: AnswerBuyInsResponse.Answer) -> Entry | None:
    refusal = answer.refusal if answer.HasField("refusal") else None
    # If the table or the tournament has moved or is quarantined, whoever loads it next asks again.
    with suppress(Refused):
        private = TablePrivate(cause=answer.entry, refusal=refusal)
        return close(request, private, _closing_key(request))
    return None


def _close_at_table(live: LiveTable, request: Entry, answer: TablePrivate, key: str) -> Entry:
    live.check_live()
    live.follow_clock()
    sitting = TableEvent.FromString(request.body).sitting
    event = chips.close_buy_in(live.table, sitting, granted=not answer.HasField("refusal")).event
    return live.play(Fact(event, answer), request=key)


def _closing_key(request: Entry) -> str:
    return f"wallet/{request.stream}@{request.version}"
