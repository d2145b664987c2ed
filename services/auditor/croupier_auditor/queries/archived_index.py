"""The part of the index that has moved to archive files.

Ask the database first and this after. Rows leave in the transaction that lists their file, so in
that order none is missed, though one may be in both.
"""

import asyncio
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from croupier.journal import Journal
from croupier.journal.archive import Listed
from croupier.tournament_ids import tournament_of
from croupier_auditor.index.archive_parts import IndexSummary, Mark, read_hands, read_snapshots
from croupier_auditor.index.batch import HandRow

_FILES_AFTER = """
    SELECT number, name, bytes, signed FROM croupier.archive_files WHERE number > %s ORDER BY number
"""


class IndexedFile(NamedTuple):
    number: int
    listed: Listed
    summary: IndexSummary


class HandFilter(NamedTuple):
    """Hands whose `order` is from `least` and below `below`. An empty id matches all."""

    least: tuple[int, int]
    below: tuple[int, int]
    table_id: str = ""
    # All of them were dealt in.
    player_ids: Sequence[str] = ()
    min_size_cents: int | None = None

    @property
    def cash_only(self) -> bool:
        """A size is money, so it says nothing of a tournament's hand unless its table is named."""
        return self.min_size_cents is not None and not self.table_id

    def matches(self, row: HandRow) -> bool:
        return (
            self.least <= row.order < self.below
            and self.table_id in ("", row.table_id)
            and all(each in row.player_ids for each in self.player_ids)
            and self.admits_size(row.size_cents)
            and not (self.cash_only and tournament_of(row.table_id))
        )

    def admits_size(self, cents: int) -> bool:
        return self.min_size_cents is None or cents >= self.min_size_cents


class ArchivedIndex:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._files: list[IndexedFile] = []

    async def files(self) -> list[IndexedFile]:
        """The catalogue. It only grows, so each file's summary is read once."""
        known = self._files
        if rows := await self._journal.rows(_FILES_AFTER, (known[-1].number if known else 0,)):
            listed = [(number, Listed(*row)) for number, *row in rows]
            known = self._files = known + await asyncio.to_thread(
                lambda: [
                    IndexedFile(number, each, IndexSummary.of(each)) for number, each in listed
                ]
            )
        return known

    async def add_hands(
        self,
        found: Sequence[HandRow],
        wanted: HandFilter,
        limit: int,
        *,
        latest_first: bool,
        skip_files: int = 0,
    ) -> list[HandRow]:
        """Merges archived hands with those that the database gave, and gives the first `limit`."""
        files = (await self.files())[skip_files:]
        if not (files and limit):
            return list(found)
        sign = -1 if latest_first else 1
        return await asyncio.to_thread(self._merge, files, list(found), wanted, limit, sign)

    async def marks(
        self, subject: str, *, hand: int = 0, moments_ms: Collection[int] = ()
    ) -> list[Mark]:
        """A subject's snapshots: all of those near the hand or a moment, and the outline of others.

        A search for the snapshots next to that hand or moment finds the same as among them all.
        """
        marks = []
        for file in await self.files():
            outline = file.summary.marks_of(subject)
            times_ms = [mark.time_ms for mark in outline]
            if len(outline) > 1 and (
                outline[0].hand < hand <= outline[-1].hand
                or any(min(times_ms) <= ms <= max(times_ms) for ms in moments_ms)
            ):
                outline = list(await self._snapshots(file, subject))
            marks += outline
        return marks

    async def snapshot(
        self, subject: str, is_early_enough: Callable[[Mark], bool], after: int
    ) -> tuple[int, bytes] | None:
        """The version and state of the latest snapshot that is early enough, if it is `after`."""
        for file in reversed(await self.files()):
            if not (outline := file.summary.marks_of(subject)):
                continue
            if outline[-1].version <= after:
                return None
            if is_early_enough(outline[0]):
                states = await self._snapshots(file, subject)
                mark = max(filter(is_early_enough, states))
                return (mark.version, states[mark]) if mark.version > after else None
        return None

    async def _snapshots(self, file: IndexedFile, subject: str) -> dict[Mark, bytes]:
        folder = self._journal.archive
        return await asyncio.to_thread(lambda: read_snapshots(folder.open(file.listed), subject))

    def _merge(
        self,
        files: Sequence[IndexedFile],
        rows: list[HandRow],
        wanted: HandFilter,
        limit: int,
        sign: int,
    ) -> list[HandRow]:
        """`sign` is -1 for the latest first. Reads parts in that order until the page is full."""
        ids = [id_ for id_ in (wanted.table_id, *wanted.player_ids) if id_]
        parts = sorted(
            (min(sign * part.earliest_ms, sign * part.latest_ms), file.listed, number)
            for file in files
            if all(map(file.summary.may_have, ids))
            for number, part in enumerate(file.summary.hands)
            if wanted.least[0] <= part.latest_ms
            and (part.earliest_ms, 0) < wanted.below
            and wanted.admits_size(part.largest_cents)
        )
        for nearest, listed, number in parts:
            if len(rows) == limit and nearest > sign * rows[-1].ended_ms:
                break
            archived = read_hands(self._journal.archive.open(listed), number, ids)
            merged = {row.order: row for row in (*rows, *filter(wanted.matches, archived))}
            rows = [merged[order] for order in sorted(merged, reverse=sign < 0)[:limit]]
        return rows
