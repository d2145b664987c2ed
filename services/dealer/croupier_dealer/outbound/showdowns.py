"""Has the evaluator rank all waiting showdowns at once. While it is down, they wait."""

import asyncio
from collections import defaultdict
from itertools import islice

from croupier import tracing
from croupier.games.table.house import NeedsRanks
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.outbound.batch_worker import BatchWorker
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.storage.traced_commit import TracedGroupCommit
from croupier_dealer.tables.live_table import LiveTable

_SHOWDOWNS_PER_CALL = 5_000
# After a call for this many showdowns, wait so that the next ones share a call. A call costs as
# much as several actions.
_BUSY_SHOWDOWNS, _GATHER_S = 3, 0.04


class Showdowns:
    def __init__(self, deps: Dependencies, commits: GroupCommit) -> None:
        self._deps, self._commits = deps, commits
        self._waiting: dict[LiveTable, NeedsRanks] = {}
        self.worker = BatchWorker(
            "evaluator", self._waiting, _SHOWDOWNS_PER_CALL, self._rank, self._give_up
        )

    def ask(self, live: LiveTable, needs: NeedsRanks) -> None:
        """Queues a showdown after the next commit, so that those of one commit share a call."""
        self._commits.after_commit(self._wait, (live, needs))

    def _wait(self, showdown: tuple[LiveTable, NeedsRanks]) -> None:
        live, needs = showdown
        self._waiting[live] = needs
        self.worker.wake()

    def _give_up(self, live: LiveTable, error: Exception) -> None:
        """Quarantines a table whose cards the evaluator refuses as invalid."""
        del self._waiting[live]
        live.quarantine(error)

    async def _rank(self, tables: list[LiveTable]) -> None:
        by_size: dict[int, list[tuple[LiveTable, NeedsRanks]]] = defaultdict(list)
        for live in tables:
            needs = self._waiting[live]
            by_size[len(needs.cards[0])].append((live, needs))
        for size, showdowns in by_size.items():
            packed = b"".join([cards for _, needs in showdowns for cards in needs.cards])
            with tracing.shared("rank", self._traces(showdowns), "CLIENT"):
                ranks = iter(await self._deps.rank_packed(packed, size))
            for live, needs in showdowns:
                if self._waiting[live] is needs:
                    del self._waiting[live]
                live.show_down(needs, list(islice(ranks, len(needs.cards))))
        if len(tables) >= _BUSY_SHOWDOWNS:
            await asyncio.sleep(_GATHER_S)

    def _traces(self, showdowns: list[tuple[LiveTable, NeedsRanks]]) -> list[str]:
        if not isinstance(self._commits, TracedGroupCommit):
            return []
        return [self._commits.trace_of_hand(live.table.id) for live, _ in showdowns]
