"""Hold'em hands for other programs, as PHH."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import count
from multiprocessing.reduction import DupFd
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from croupier.games.table.state import Table
from croupier_auditor.checks.observer import AuditObserver, TableEntry
from croupier_auditor.checks.table import RULE_ERRORS
from croupier_auditor.games.registry import reporting_for

# A pattern that starts with "^" is tried at every byte, and one that starts with text is not.
_HEADING = re.compile(rb"\[(?<![^\n]\[)\d+\]$", re.MULTILINE)


class HandHistories(AuditObserver):
    """Writes each hand that reached its showdown as PHH, if that format has its game."""

    def __init__(self, out: IO[bytes]) -> None:
        self.count = 0
        self._out, self._written = out, 0
        # Each table's last hand, and the seats shown since. More may show until the next showdown.
        self._last: dict[str, tuple[str, list[int]]] = {}

    def hand_ended(self, table: Table, hand: Sequence[TableEntry], secret: bytes) -> None:
        facts = [recorded.fact for recorded in hand]
        if not facts[-1].event.HasField("showdown"):
            return
        self._write_last(table)
        if not secret:
            return
        try:
            reporting = reporting_for(facts[-1].event.showdown.WhichOneof("game"))
            text = reporting.hand_history(table, facts, secret)
        except RULE_ERRORS:
            # The hand breaks the rules or is of an unknown game, which the audit reports.
            return
        if text is not None:
            self.count += 1
            self._last[table.id] = text, []

    def hand_shown(self, table: Table, shown: TableEntry) -> None:
        sitting = table.sittings.get(shown.fact.event.sitting)
        if sitting and table.id in self._last:
            self._last[table.id][1].append(sitting.seat)

    def table_read(self, table: Table) -> None:
        self._write_last(table)

    def audit_ended(self) -> None:
        self._out.flush()

    def _write_last(self, table: Table) -> None:
        if table.id in self._last:
            text, seats = self._last.pop(table.id)
            # It is a field of its own, since PHH has no action for a folded player's showing.
            shown = f"_shown_seats = {seats}\n" if seats else ""
            self._written += 1
            self._out.write(f"[{self._written}]\n{text}{shown}\n".encode())

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets its own handle on the same file."""
        return _hand_histories_in, (DupFd(self._out.fileno()),)


def _hand_histories_in(handle: Any) -> HandHistories:
    return HandHistories(open(handle.detach(), "wb"))


class HandFiles(ExitStack):
    """The hands of an audit in several processes. Each has a file, and these are joined at the end.

    The files have no names, so that not even a kill leaves hidden cards behind.
    """

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self._folder, self._files = folder, list[IO[bytes]]()

    def new_observer(self) -> HandHistories:
        self._files.append(self.enter_context(TemporaryFile(dir=self._folder)))  # noqa: SIM115
        return HandHistories(self._files[-1])

    def join(self, out: IO[bytes]) -> int:
        """Numbers the hands afresh, and gives how many there are."""
        numbers = count(1)
        for file in self._files:
            file.seek(0)
            while lines := file.read(1 << 20) + file.readline():
                out.write(_HEADING.sub(lambda _: b"[%d]" % next(numbers), lines))
        return next(numbers) - 1
