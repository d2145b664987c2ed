"""What a restore does to the ledger: it shuts the floor, and keeps all that it can know.

Events that protect players or withdraw access are recorded again, with the accounts, staff and
terminals that they may be about, and so are decisions on held wins, drawers, reversals and
jackpots. Cash and adjustments are only listed, for a supervisor to enter again.
"""

import secrets
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from croupier.jackpots.pools import ORDERED_FACTS
from croupier.journal import (
    CONTROL_LOG,
    LEDGER_LOG,
    Chain,
    Connection,
    Entry,
    Head,
    Journal,
    Writer,
)
from croupier.ledger import accounts
from croupier.ledger.postings import held_account
from croupier.ledger.receipts import receipt_number
from croupier.runtime.security.identity import now_ms
from croupier.runtime.security.keys import Keys
from croupier.v1.journal_pb2 import Citation
from croupier.v1.ledger_pb2 import FloorRestored, LedgerEvent, LostCash
from croupier_ops.backup import lost_cage
from croupier_ops.backup.lost_history import (
    LostEvent,
    of_kinds,
)
from croupier_ops.backup.lost_jackpots import WON, LostPrize, lost_jackpot_prizes, move_again
from croupier_ops.backup.lost_prizes import PRIZES, lost_prizes
from croupier_ops.backup.survivors import Replaced, Survivor, read_survivors, subject_of
from croupier_wallet.books.evolve import records_for
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.personal_data import (
    Erasure,
    NewCard,
    NewDetails,
    NewNickname,
    NewPerson,
    NewSecret,
)
from croupier_wallet.books.records import LedgerState
from croupier_wallet.books.review import held_win
from croupier_wallet.engine.cage_history import CageHistory
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.writer_session import StaleBooks, WalletWriter

# The facts that are carried over, and what each is counted as.
_CARRIED = {
    "self_excluded": "exclusions",
    "player_banned": "bans",
    "ban_lifted": "lifted bans",
    "payouts_frozen": "freezes of payouts",
    "payouts_released": "releases of payouts",
    "details_corrected": "corrected details",
    "card_replaced": "replaced cards",
    "nickname_set": "nicknames",
    "role_changed": "changed roles",
    "terminal_fixed": "fixed terminals",
    "limit_set": "limits",
    "time_limit_reached": "breaks",
    "details_erased": "erasures",
    "revoked": "revocations",
    "secret_changed": "changed PINs and passwords",
    "account_opened": "new accounts",
    "staff_added": "new staff",
    "terminal_added": "new terminals",
    "terminal_enrolled": "enrolments",
    "floor_opened": "settings",
    "policy_set": "settings",
    "calendar_set": "settings",
    "win_approved": "decisions on held wins",
    "win_rejected": "decisions on held wins",
    **dict.fromkeys(ORDERED_FACTS, "orders about jackpots"),
}
_BARS = ("self_excluded", "time_limit_reached")
_CASH = ("cash_deposited", "cash_paid", "balance_adjusted", "cash_lost")
_UNDOES = {"ban_lifted": "player_banned", "payouts_released": "payouts_frozen"}
_MEASURES = (*_UNDOES, *_UNDOES.values())
# Of two such events about one thing, only the later matters.
_REPLACING = (
    *_MEASURES,
    "details_corrected",
    "card_replaced",
    "nickname_set",
    "role_changed",
    "terminal_fixed",
    "limit_set",
    "secret_changed",
    "policy_set",
    "calendar_set",
)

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
        journal, keys, end, old, replaced, (*_CARRIED, *_CASH, *lost_cage.KINDS, *PRIZES, WON)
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
    await writer.begin_batch(now_ms)
    floor = writer.ledger_writer.books.floor
    # The backup may itself be of a floor that was still shut, with paper receipts to enter.
    carried = Carried(survived=is_whole and (floor.restore is None or floor.restore.survived))
    restored = FloorRestored(
        checkpoint=checkpoint,
        receipts_after=_new_series(floor),
        survived=carried.survived,
        last_receipt=floor.receipts.last or end.position,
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
    kinds = (*_CARRIED, *lost_cage.KINDS)
    own = await of_kinds(journal, kinds, shared.position, end.position)
    # Adds what has just been carried over from an older survivor.
    batch = writer.ledger_writer.batch.entries
    own += (entry for entry in batch if entry.log == LEDGER_LOG and entry.kind in kinds)
    keys = [key for each in lost.events for key in records_for(each.event)]
    keys += (accounts.player(LedgerEvent.FromString(entry.body).player_id) for entry in own)
    await writer.look_up(keys, ())
    carrier = _Carrier(writer.ledger_writer, own, people)
    for each in lost.events:
        if each.entry.kind in _CARRIED:
            carrier.carry(each)
    drawers = lost_cage.DrawerCarrier(writer.ledger_writer, own)
    drawers.carry(lost.events)
    for each in lost_cage.as_if_corrected(lost.events):
        if each.entry.kind in _CASH:
            carrier.list_cash(each, drawers.renumbered, lost_cage.repays_cents(each, lost.events))
        elif number := each.event.receipt_reversed.receipt_number:
            if await lost_cage.reverse_again(writer, CageHistory(journal), each, lost.events):
                carrier.counts["reversals"] += 1
            else:
                carried.lost_reversals.append(number)
    carried.counts = dict(Counter(carried.counts) + carrier.counts + drawers.counts)
    carried.lost_rejections += carrier.lost_rejections
    carried.damaged_entries += lost.damaged


class _Carrier:
    def __init__(
        self, ledger_writer: LedgerWriter, own: list[Entry], people: dict[str, NewPerson]
    ) -> None:
        """`own` has the entries that only the backup holds, as after an earlier restore."""
        self.counts: Counter[str] = Counter()
        self.lost_rejections: list[tuple[str, int]] = []
        self._ledger_writer, self._books, self._people = ledger_writer, ledger_writer.books, people
        self._known: set[bytes] = set()
        self._latest_ms: dict[tuple[object, ...], int] = {}
        self._own_accounts: set[str] = set()
        # For a person who opened an account in each history: the old one's id, and the backup's.
        self._same_player: dict[str, str] = {}
        for entry in own:
            event = LedgerEvent.FromString(entry.body)
            self._known.add(event.carried_from.hash or entry.hash)
            if entry.kind in _REPLACING:
                self._latest_ms[_about(entry.kind, event)] = event.original_ms or entry.time_ms
            elif entry.kind == "account_opened":
                self._own_accounts.add(event.player_id)

    def carry(self, lost: LostEvent) -> None:
        entry, event, time_ms = lost.entry, copy(lost.event), lost.time_ms
        kind, time_ms = entry.kind, min(time_ms, self._ledger_writer.now_ms)
        if not event.HasField("carried_from"):
            event.carried_from.CopyFrom(
                Citation(log=entry.log, position=entry.position, hash=entry.hash)
            )
        if kind in (*_BARS, *_MEASURES, "limit_set"):
            event.player_id = self._same_player.get(event.player_id, event.player_id)
        if event.carried_from.hash in self._known:
            return
        if not self._applies(kind, event):
            if kind == "win_rejected":
                self.lost_rejections.append((event.player_id, event.win_rejected.amount_cents))
            return
        if self._latest_ms.get(_about(kind, event), 0) > time_ms:
            return
        if event.jackpots and not move_again(self._books.floor.jackpots, kind, event):
            return
        # If the clock has been set since, the dates move with it.
        moved_ms = time_ms - (event.original_ms or entry.time_ms)
        if kind in _BARS or event.player_banned.until_ms:
            getattr(event, kind).until_ms += moved_ms
        elif kind == "limit_set":
            event.limit_set.effective_ms += moved_ms
        event.original_ms, event.digest = time_ms, b""
        del event.postings[:]
        self._ledger_writer.record(event)
        self._copy_personal_data(kind, subject_of(event))
        self.counts[_CARRIED[kind]] += 1

    def list_cash(
        self, lost: LostEvent, renumbered: Callable[[int], int], repays_cents: int
    ) -> None:
        cash, floor = _cash_of(lost), self._books.floor
        cash.drawer, cash.repays_cents = renumbered(cash.drawer), repays_cents
        cash.player_id = self._same_player.get(cash.player_id, cash.player_id)
        number = cash.receipt_number
        # A receipt that was lost before may be one that this backup holds.
        was_lost = number != receipt_number(lost.entry, lost.event)
        on_record = floor.receipts.has(number) if was_lost else number in floor.receipts.entered
        if floor.restore and number not in floor.restore.lost and not on_record:
            self._ledger_writer.record(LedgerEvent(cash_lost=cash))

    def _applies(self, kind: str, event: LedgerEvent) -> bool:
        books, floor, subject = self._books, self._books.floor, subject_of(event)
        if kind == "account_opened":
            holders = {books.person(mark).player_id for mark in event.account_opened.marks}
            for holder in holders & self._own_accounts:
                self._same_player[subject] = holder
            return not books.has_player(subject) and subject not in self._same_player
        if kind in ("win_approved", "win_rejected"):
            held = floor.held_wins.get(held_account(getattr(event, kind)))
            return held is not None and held_win(held) == getattr(event, kind)
        if kind in _MEASURES:
            return books.has_player(subject)
        if event.player_id:
            return books.has_player(subject) and not books.player(subject).erased
        is_known = subject in floor.staff or subject in floor.terminals
        match kind:
            case "staff_added" | "terminal_added":
                return not is_known
            case "floor_opened":
                return not floor.opened
            case "calendar_set":
                return bool(event.calendar_set.first_day or not floor.periods)
        return is_known or kind in ("policy_set", *ORDERED_FACTS)

    def _copy_personal_data(self, kind: str, subject: str) -> None:
        """Copies the details that go with an event. There are none for a person erased since."""
        personal_changes, person = (
            self._ledger_writer.batch.personal_changes,
            self._people.get(subject),
        )
        if kind == "details_erased":
            personal_changes.append(Erasure(subject))
        elif person and kind == "secret_changed":
            personal_changes.append(NewSecret(subject, person.secret_hash))
        elif person and kind == "details_corrected":
            details = person.name, person.birth_date, person.document
            personal_changes.append(NewDetails(subject, *details))
        elif person and person.card_number and kind == "card_replaced":
            personal_changes.append(NewCard(subject, person.card_number))
        elif person and kind == "nickname_set":
            personal_changes.append(NewNickname(subject, person.nickname))
        elif person and kind in ("account_opened", "staff_added"):
            personal_changes.append(person)


def _cash_of(lost: LostEvent) -> LostCash:
    entry, event, time_ms = lost
    if entry.kind == "cash_lost":
        return event.cash_lost
    moved, is_adjustment = getattr(event, entry.kind), entry.kind == "balance_adjusted"
    return LostCash(
        receipt_number=moved.lost_receipt or receipt_number(entry, event),
        time_ms=time_ms,
        player_id=event.player_id,
        amount_cents=-moved.amount_cents if entry.kind == "cash_paid" else moved.amount_cents,
        cashier_id=event.actor_id,
        drawer=event.drawer,
        flagged=not is_adjustment and moved.flagged,
        adjustment=is_adjustment,
        approver_id=event.approver_id,
        reason=event.reason,
    )


def _about(kind: str, event: LedgerEvent) -> tuple[object, ...]:
    return _UNDOES.get(kind, kind), subject_of(event), event.limit_set.kind, event.limit_set.period


def _new_series(floor: LedgerState) -> int:
    used = {floor.receipts.after, *(after for after, _ in floor.receipts.earlier_runs)}
    while (after := secrets.choice(_SERIES) * _RECEIPTS_A_SERIES) in used:
        pass
    return after
