"""A reversal must undo one real receipt, exactly and once."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError

from croupier.journal.entry import LEDGER_LOG, Entry
from croupier.ledger.receipts import REVERSIBLE, added_cents, receipt_number
from croupier.plurals import counted
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.cage_state import ShortfallRegister
from croupier_auditor.checks.findings import Check, Report, finding
from croupier_auditor.checks.ledger_state import LedgerProjection

EntriesAt = Callable[[Sequence[tuple[str, int]]], list[Entry]]


def reversal_objection(projection: LedgerProjection, event: LedgerEvent, name: str) -> str | None:
    """What is wrong with the order of a reversal's entries, or None."""
    register, fact = projection.reversals, event.receipt_reversed
    if register.covered and not projection.shut and name != "receipt_reversed":
        return "one in place of the reversal that the house had just covered"
    if name == "receipt_reversed":
        if fact.receipt_number in register.numbers:
            return f"a second one for receipt {fact.receipt_number}"
        # Lost receipts that came after it, on a floor that is still shut, are not used up.
        later_cents = projection.shortfalls.credited_cents(event.player_id, fact.made_ms)
        if register.covered and (
            event.player_id != register.covered or event.available_cents > later_cents
        ):
            return "one for which the house covered more than the player lacked"
        if register.covered and projection.owned_cents(event.player_id, ""):
            return "one that the house covered while the player had chips or a held win"
    if (due := register.due) and name != "shortfall_covered":
        is_its_own = (fact.receipt_number, event.drawer) == (due.receipt_number, due.drawer)
        if not is_its_own or due.steady_ms < fact.steady_ms:
            return f"one in place of the reversal of receipt {due.receipt_number}"
    if name == "cash_paid" and (number := event.cash_paid.replaces):
        last = register.just_reversed
        if not (
            last
            and (last.receipt_number, last.drawer) == (number, event.drawer)
            and event.original_ms - projection.clock_offset_ms >= last.steady_ms
        ):
            return f"one that replaces receipt {number}, which was not just reversed"
        return None
    return None if register.due else _repayment_objection(projection.shortfalls, event, name)


def _repayment_objection(register: ShortfallRegister, event: LedgerEvent, name: str) -> str | None:
    if name != "shortfall_repaid":
        awaited = register.awaited()
        return f"one in place of {awaited}" if awaited else None
    fact = event.shortfall_repaid
    due_cents = register.due_cents(event.player_id, fact.since_ms)
    least_cents = 1 if register.parted or not due_cents else due_cents
    if not least_cents <= fact.amount_cents <= due_cents:
        amount = counted(fact.amount_cents, "cent")
        return f"one of {amount}, and {event.player_id} has {due_cents} to repay"
    if fact.since_ms != register.since_ms and not register.parted:
        return "one that counts from another time than the reversed receipt's"
    return None


class ReversalCheck:
    """Compares each reversal with the entry that it cites.

    An export cannot be read at random, so 16 bytes of every receipt are kept: its position and a
    hash. `entries_at` has those from before a live audit's start.
    """

    def __init__(self, report: Report, projection: LedgerProjection, entries_at: EntriesAt) -> None:
        self._report, self._projection, self._entries_at = report, projection, entries_at
        self._positions, self._hashes = array("q"), array("q")

    def check(self, entry: Entry, event: LedgerEvent, name: str) -> None:
        if name in REVERSIBLE:
            self._positions.append(entry.position)
            self._hashes.append(self._hash(entry, event, name))
        elif name == "receipt_reversed":
            fact = event.receipt_reversed
            says = (fact.receipt_number, fact.kind, fact.amount_cents, fact.made_ms)
            says_hashes = [
                _hash_of(*says, event.player_id, event.drawer, steady_ms)
                for steady_ms in (fact.steady_ms, None)
            ]
            if fact.position >= entry.position or self._cited(fact.position) not in says_hashes:
                expected = f"a reversal of the receipt at position {fact.position}, as it was made"
                actual = (
                    f"one of receipt {fact.receipt_number}, as {fact.kind} of"
                    f" {fact.amount_cents:+} for {event.player_id} in drawer {event.drawer}"
                )
                self._report(finding(Check.CITATION, entry, expected, actual))

    def _cited(self, position: int) -> int | None:
        index = bisect_left(self._positions, position)
        if index < len(self._positions) and self._positions[index] == position:
            return self._hashes[index]
        for entry in self._entries_at([(LEDGER_LOG, position)]):
            # Skips an entry that cannot be decoded. The check of columns has reported it.
            with suppress(DecodeError):
                if entry.kind in REVERSIBLE:
                    return self._hash(entry, LedgerEvent.FromString(entry.body), entry.kind)
        return None

    def _hash(self, entry: Entry, event: LedgerEvent, name: str) -> int:
        # The steady time of a backdated receipt depends on gaps that only the wallet follows.
        original_ms = event.original_ms
        return _hash_of(
            receipt_number(entry, event),
            name,
            added_cents(event, name),
            original_ms or entry.time_ms,
            event.player_id,
            event.drawer,
            None if original_ms else self._projection.steady_ms(entry),
        )


def _hash_of(*facts: object) -> int:
    """Python's hash of text is keyed afresh in each process, so a wallet cannot aim at one."""
    return hash(repr(facts))
