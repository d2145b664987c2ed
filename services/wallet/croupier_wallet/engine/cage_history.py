"""Finds receipts, and the transactions of drawers and the vault, in the ledger.

The cage's own entries never leave the database, so most of these queries need no archive.
"""

from typing import LiteralString

from psycopg.abc import Params

from croupier.journal import LEDGER_LOG, LOG_TAKEN, Journal
from croupier.journal.proofs import MAX_POSITION
from croupier.ledger import accounts
from croupier_wallet.books.ledger_writer import LedgerRecord
from croupier_wallet.books.wrong_receipts import WrongReceipt

_PAGE = 200

_LEDGER = "SELECT * FROM croupier.journal WHERE log = 'ledger'"
_FIRST_RECEIPT = _LEDGER + " AND position BETWEEN %s AND %s AND stream <> log ORDER BY position"
# These three name their kinds in the text, so that the planner can use `journal_cage_entries`.
_RESTORES = _LEDGER + " AND kind IN ('floor_restored', 'floor_reopened') ORDER BY position"
_SETTINGS = (
    _LEDGER + " AND kind IN ('clock_started', 'clock_stepped', 'floor_opened', 'policy_set')"
)
_VAULT = (
    _LEDGER
    + """ AND position < %s AND kind IN (
        'drawer_opened', 'drawer_filled', 'drawer_dropped', 'drawer_closed', 'count_corrected',
        'bank_transferred', 'vault_counted', 'count_differed'
    ) ORDER BY position DESC LIMIT %s"""
)
_ARCHIVED = "SELECT croupier.unbroken_from('ledger')"
_CASH_OF = """
    SELECT * FROM croupier.journal
    WHERE stream = ANY(%s) AND stream <> log AND kind IN ('cash_deposited', 'cash_paid')
"""


class CageHistory:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def at(self, position: int) -> LedgerRecord | None:
        places = [(LEDGER_LOG, position)] if 0 < position <= MAX_POSITION else []
        found = [entry for entry in await self._journal.at(places) if entry.kind != LOG_TAKEN]
        return LedgerRecord.of(found[0]) if found else None

    async def drawer_entries(self, number: int, newest: int, count: int) -> list[LedgerRecord]:
        """A drawer's entries from a position back. Each names the one before it."""
        found: list[LedgerRecord] = []
        while len(found) < count and (record := await self.at(newest)):
            if record.event.drawer != number:
                break
            found.append(record)
            newest = record.event.drawer_previous
        return found

    async def vault_entries(self, before: int, count: int) -> list[LedgerRecord]:
        return await self._read(_VAULT, (before, count))

    async def receipt(self, number: int) -> LedgerRecord | None:
        """The entry of a receipt. If a restore lost it, the latest entry that made it again."""
        if not number:
            return None
        record = await self.at(number)
        if record and record.entry.stream != record.entry.log and not record.event.receipt_number:
            return record
        marks = await self._read(_RESTORES)
        ends = [*(mark.entry.position for mark in marks[1:]), MAX_POSITION]
        again = None
        for (entry, event), end in zip(marks, ends, strict=False):
            if found := await self._search(number, entry.position, end):
                return found
            if event.HasField("floor_restored"):
                for each in await self._read(_FIRST_RECEIPT, (entry.position, end)):
                    if getattr(getattr(each.event, each.entry.kind), "lost_receipt", 0) == number:
                        again = each
        return again

    async def wrong_receipt(self, number: int, other_player_id: str) -> WrongReceipt | None:
        """A receipt, with the cash of its player and of one other."""
        if (record := await self.receipt(number)) is None:
            return None
        streams = [record.entry.stream, accounts.player(other_player_id)]
        return WrongReceipt.of(
            record, await self._read(_SETTINGS) + await self._read(_CASH_OF, (streams,))
        )

    async def _search(self, number: int, first: int, last: int) -> LedgerRecord | None:
        """Bisects positions with no restore among them, where receipts' numbers only rise."""
        while first <= last:
            middle = (first + last) // 2
            found = await self._first_receipt(middle, last)
            if not found or found.event.receipt_number > number:
                last = middle - 1
            elif found.event.receipt_number < number:
                first = found.entry.position + 1
            else:
                return found
        return None

    async def _first_receipt(self, first: int, last: int) -> LedgerRecord | None:
        found = await self._read(_FIRST_RECEIPT + " LIMIT 1", (first, last))
        # An earlier one may be in the archive, as a buy-in's is.
        [(archived,)] = await self._journal.rows(_ARCHIVED)
        last = min(last, archived, *(record.entry.position for record in found))
        while first <= last and (page := await self._journal.read(LEDGER_LOG, first - 1, _PAGE)):
            for entry in page:
                if entry.stream != entry.log and entry.position <= last:
                    return LedgerRecord.of(entry)
            first = page[-1].position + 1
        return found[0] if found else None

    async def _read(self, query: LiteralString, params: Params = ()) -> list[LedgerRecord]:
        return list(map(LedgerRecord.of, await self._journal.entries(query, params)))
