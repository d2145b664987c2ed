"""What a restore does to the ledger: it shuts the floor, and keeps all that it can know.

Events that protect players or withdraw access are recorded again, with the accounts, staff and
terminals that they may be about, and so are decisions on held wins, drawers, reversals and
jackpots. Cash, adjustments and approved prizes are only listed, for a supervisor to enter again.
"""

import secrets
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from croupier.journal import (
    CONTROL_LOG,
    LEDGER_LOG,
    Chain,
    Connection,
    Head,
    Journal,
    Writer,
)
from croupier.ledger import accounts
from croupier.runtime.security.keys import Keys
from croupier.runtime.wall_clock import now_ms
from croupier.v1.ledger_pb2 import FloorRestored, LedgerEvent
from croupier_ops.backup import lost_cage
from croupier_ops.backup.lost_events import (
    CARRIED_KINDS,
    EventCarrier,
)
from croupier_ops.backup.lost_history import (
    of_kinds,
)
from croupier_ops.backup.lost_jackpots import WON, LostPrize, lost_jackpot_prizes, lost_wins
from croupier_ops.backup.lost_prizes import PRIZES, lost_prizes
from croupier_ops.backup.survivors import Replaced, Survivor, read_survivors
from croupier_wallet.books.evolve import records_for
from croupier_wallet.books.records import LedgerState
from croupier_wallet.engine.cage_history import CageHistory
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.writer_session import StaleBooks, WalletWriter

_CASH = ("cash_deposited", "cash_paid", "balance_adjusted", "cash_lost")

# After a restore, a receipt's number is a series of seven digits and then a count of eight. The
# series is random, since nothing may have survived to say which others have been used.
_SERIES, _RECEIPTS_A_SERIES = range(1_000_000, 10_000_000), 100_000_000


@dataclass
class Carried:
    # All that came after the backup was read.
    survived: bool
    counts: dict[str, int] = field(default_factory=dict)
    # The cash that waits to be entered again.
    lost_receipts: int = 0
    lost_deposits_cents: int = 0
    lost_payouts_cents: int = 0
    lost_adjustments: int = 0
    # The player and cents of each rejected win that the backup's books do not hold.
    lost_rejections: list[tuple[str, int]] = field(default_factory=list)
    # The receipts that were reversed since the backup, and could not be reversed again.
    lost_reversals: list[int] = field(default_factory=list)
    damaged_entries: int = 0
    # By tournament and then by player: the cents of prizes and bounties that are to be won again.
    lost_prizes: dict[str, dict[str, int]] = field(default_factory=dict)
    # The prizes of hands that are lost. Their money is back in the pools.
    lost_jackpot_prizes: list[LostPrize] = field(default_factory=list)


async def carry_over(
    connection: Connection,
    old: Journal | None,
    keys: Keys,
    *,
    checkpoint: int,
    replaced: Replaced = lambda _: nullcontext(),
    complete: bool = True,
    archive: Path | None = None,
) -> Carried:
    """Adds to the restored journal, inside the restore's transaction. `old` is only read.

    `complete` is false if `old` may lack the floor's last entries.
    """
    journal = Journal.in_transaction(connection, archive, keys=keys)
    heads = await journal.heads()
    end = heads[LEDGER_LOG]
    survivors, is_whole = await read_survivors(
        journal, keys, end, old, replaced, (*CARRIED_KINDS, *_CASH, *lost_cage.KINDS, *PRIZES, WON)
    )
    is_whole &= complete
    store = PostgresStore(journal, Writer.in_transaction(connection, keys), keys)
    record = partial(_record, store, journal, heads, survivors, checkpoint, is_whole=is_whole)
    try:
        return await record()
    except StaleBooks:
        # The backup's books had been changed, and are now dropped. Nothing was committed yet.
        return await record()


async def _record(
    store: PostgresStore,
    journal: Journal,
    heads: dict[str, Head],
    survivors: list[Survivor],
    checkpoint: int,
    *,
    is_whole: bool,
) -> Carried:
    end = heads[LEDGER_LOG]
    writer = await WalletWriter.begin(
        store, *(Chain(log, heads[log]) for log in (LEDGER_LOG, CONTROL_LOG))
    )
    floor = writer.ledger_writer.books.floor
    # Read first, since the batch may begin with a clock reading.
    backup_end_ms = floor.time_ms
    await writer.begin_batch(now_ms)
    # The backup may itself be of a floor that was still shut, with paper receipts to enter.
    carried = Carried(survived=is_whole and (floor.restore is None or floor.restore.survived))
    restored = FloorRestored(
        checkpoint=checkpoint,
        receipts_after=_new_series(floor),
        survived=carried.survived,
        last_receipt=floor.receipts.last or end.position,
        backup_end_ms=backup_end_ms,
    )
    writer.ledger_writer.record(LedgerEvent(floor_restored=restored))
    for survivor in survivors:
        await _carry(writer, journal, end, survivor, carried)
    await writer.commit()
    if survivors:
        lost = survivors[-1].lost.events
        carried.lost_prizes = await lost_prizes(journal, lost)
        carried.lost_jackpot_prizes = await lost_jackpot_prizes(journal, floor, lost)
    for number, cash in floor.restore.lost.items() if floor.restore else ():
        if number in floor.receipts.entered:
            continue
        carried.lost_receipts += 1
        if cash.adjustment:
            carried.lost_adjustments += 1
        else:
            carried.lost_deposits_cents += max(cash.amount_cents, 0)
            carried.lost_payouts_cents += max(-cash.amount_cents, 0)
    return carried


async def _carry(
    writer: WalletWriter, journal: Journal, end: Head, survivor: Survivor, carried: Carried
) -> None:
    shared, lost, people = survivor
    kinds = (*CARRIED_KINDS, *lost_cage.KINDS)
    own = await of_kinds(journal, kinds, shared.position, end.position)
    # Adds what has just been carried over from an older survivor.
    batch = writer.ledger_writer.batch.entries
    own += (entry for entry in batch if entry.log == LEDGER_LOG and entry.kind in kinds)
    keys = [key for each in lost.events for key in records_for(each.event)]
    keys += (accounts.player(LedgerEvent.FromString(entry.body).player_id) for entry in own)
    await writer.look_up(keys, ())
    carrier = EventCarrier(writer.ledger_writer, own, people)
    for each in lost.events:
        if each.entry.kind in CARRIED_KINDS:
            carrier.carry(each)
    drawers = lost_cage.DrawerCarrier(writer.ledger_writer, own)
    drawers.carry(lost.events)
    prizes = await lost_wins(journal, writer.ledger_writer.books.floor, lost.events)
    for each in lost_cage.reversed_receipts(lost.events):
        carrier.mark_reversed(each)
    for each in lost_cage.as_if_corrected(lost.events):
        if each.entry.kind in _CASH or each.event.win_approved in prizes:
            carrier.list_cash(each, drawers.renumbered, lost.events)
        elif number := each.event.receipt_reversed.receipt_number:
            if await lost_cage.reverse_again(writer, CageHistory(journal), each, lost.events):
                carrier.counts["reversals"] += 1
            else:
                carried.lost_reversals.append(number)
    carried.counts = dict(Counter(carried.counts) + carrier.counts + drawers.counts)
    carried.lost_rejections += carrier.lost_rejections
    carried.damaged_entries += lost.damaged


def _new_series(floor: LedgerState) -> int:
    used = {floor.receipts.after, *(after for after, _ in floor.receipts.earlier_runs)}
    while (after := secrets.choice(_SERIES) * _RECEIPTS_A_SERIES) in used:
        pass
    return after
