"""Carries one lost ledger event at a time over a restore: records it again, or lists its cash."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy

from croupier.jackpots.pools import ORDERED_FACTS
from croupier.journal import (
    Entry,
)
from croupier.ledger.postings import held_account
from croupier.ledger.receipts import receipt_number
from croupier.v1.journal_pb2 import Citation
from croupier.v1.ledger_pb2 import LedgerEvent, LostCash
from croupier_ops.backup.lost_cage import funded_ms, repays_cents
from croupier_ops.backup.lost_history import (
    LostEvent,
)
from croupier_ops.backup.lost_jackpots import move_again
from croupier_ops.backup.survivors import subject_of
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.personal_data import (
    Erasure,
    NewCard,
    NewDetails,
    NewNickname,
    NewPerson,
    NewSecret,
)
from croupier_wallet.books.records import Lost
from croupier_wallet.books.review import held_win

# The facts that are carried over, and what each is counted as.
CARRIED_KINDS = {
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


class EventCarrier:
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
        self.counts[CARRIED_KINDS[kind]] += 1

    def list_cash(
        self, lost: LostEvent, renumbered: Callable[[int], int], events: Sequence[LostEvent]
    ) -> None:
        """`events` has all that was lost."""
        cash, floor = _cash_of(lost), self._books.floor
        cash.drawer, cash.repays_cents = renumbered(cash.drawer), repays_cents(lost, events)
        cash.funded_ms = min(funded_ms(lost, events), self._ledger_writer.now_ms)
        cash.player_id = self._same_player.get(cash.player_id, cash.player_id)
        number = cash.receipt_number
        # A receipt that was lost before may be one that this backup holds.
        was_lost = number != receipt_number(lost.entry, lost.event)
        on_record = floor.receipts.has(number) if was_lost else number in floor.receipts.entered
        if (listed := self._listed(number)) is None:
            is_new = not on_record
        elif cash.reversed:
            is_new = self._is_waiting(cash)
        else:
            # Another history's list may still have the very receipt that was reversed.
            is_stale = lost.entry.kind == "cash_lost" and _is_same(listed, cash)
            is_new = listed.reversed and was_lost and not is_stale
        if is_new:
            self._ledger_writer.record(LedgerEvent(cash_lost=cash))

    def mark_reversed(self, lost: LostEvent) -> None:
        """Stops a listed receipt from waiting, if `lost` entered it and was then reversed."""
        if self._is_waiting(cash := _cash_of(lost)):
            cash.reversed, cash.drawer = True, 0
            self._ledger_writer.record(LedgerEvent(cash_lost=cash))

    def _listed(self, number: int) -> Lost | None:
        restore = self._books.floor.restore
        return restore.lost.get(number) if restore else None

    def _is_waiting(self, cash: LostCash) -> bool:
        listed = self._listed(cash.receipt_number)
        is_entered = cash.receipt_number in self._books.floor.receipts.entered
        return listed is not None and _is_same(listed, cash) and not is_entered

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


def _is_same(listed: Lost, cash: LostCash) -> bool:
    return (listed.player_id, listed.amount_cents) == (cash.player_id, cash.amount_cents)


def _cash_of(lost: LostEvent) -> LostCash:
    entry, event, time_ms = lost
    if entry.kind == "cash_lost":
        return event.cash_lost
    if entry.kind == "win_approved":
        prize = event.win_approved
        return LostCash(
            receipt_number=receipt_number(entry, event),
            time_ms=time_ms,
            player_id=event.player_id,
            amount_cents=prize.amount_cents,
            adjustment=True,
            approver_id=event.actor_id,
            reason=f"Prize from the jackpot {prize.jackpot_id}, {prize.table_id} hand {prize.hand}",
        )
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
