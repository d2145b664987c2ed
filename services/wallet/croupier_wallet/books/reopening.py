"""After a restore: the lost cash is entered again, and then the floor reopens."""

from dataclasses import asdict

from croupier.durations import MINUTE_MS
from croupier.ledger import accounts
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused
from croupier.roles import OWNER
from croupier.v1.ledger_pb2 import BalanceAdjusted, CashMoved, LedgerEvent, LostCash, RestoreEnded
from croupier.v1.reopening_pb2 import EnterLostCashRequest, GetRestoreResponse, ReopenFloorRequest
from croupier_wallet.books import cage, drawers, lost_shortfalls, player_limits, reversals
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import Lost, Restore
from croupier_wallet.books.rolling_window import CASH_WINDOW
from croupier_wallet.books.state import Books

_MAX_RECEIPT_NUMBER = 2**53


def status(books: Books, first: int, count: int) -> GetRestoreResponse:
    if (restore := books.floor.restore) is None:
        return GetRestoreResponse()
    view = GetRestoreResponse(
        shut=True,
        restored_ms=restore.time_ms,
        survived=restore.survived,
        backup_end_ms=restore.backup_end_ms,
        backup_last_receipt=restore.backup_last_receipt,
    )
    for number, lost in list(restore.lost.items())[first : first + count]:
        cash = LostCash(receipt_number=number, **asdict(lost))
        view.items.add(cash=cash, entered=number in books.floor.receipts.entered)
    if first + count < len(restore.lost):
        view.next_page_token = str(first + count)
    return view


def players_named(request: EnterLostCashRequest, books: Books) -> list[str]:
    """The keys of the records that `enter` reads."""
    restore = None if request.HasField("paper") else books.floor.restore
    listed = restore.lost.get(request.receipt_number) if restore else None
    drawer = accounts.drawer(listed.drawer if listed else 0)
    return [accounts.player((listed or request.paper).player_id), drawer]


def enter(
    request: EnterLostCashRequest, actor_id: str, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    """Enters a lost deposit, payout or adjustment again.

    If the player cannot cover it, an event in which the house adds the rest comes first.
    A deposit may be followed by a repayment to the house: if it had made one as the replacement of
    a reversed receipt, or if the house has covered a payout that came after it.
    """
    number, lost = request.receipt_number, _lost(request, books, now_ms)
    player, cents = books.player(lost.player_id), check_amount(abs(lost.amount_cents))
    _check_order(books, number, lost)
    events = [_entered_again(number, lost, books, now_ms)]
    if username := request.paper.cashier:
        cashier_id = drawers.cashier_named(books.floor, username)
        drawers.put_in_own_drawer(books.floor, cashier_id, events[0])
    else:
        drawers.put_in_drawer(books.floor, lost.drawer, events[0])
    at_ms = _restore(books).ordering_ms(number, events[0].original_ms)
    steady_ms = books.floor.timeline.steady(at_ms)
    if lost.amount_cents > 0:
        cage.check_max_balance(player, cents)
        covered = lost_shortfalls.covered_since(books, lost.player_id, at_ms)
        most_cents = min(cents, lost.repays_cents + sum(covered.values()))
        if lost.repays_cents:
            steady_ms = books.floor.timeline.steady(events[0].original_ms)
        # A cover's steady time is the earlier only if the clock has been set since it was made.
        since_ms = min([steady_ms, *covered])
        events += reversals.repayments({lost.player_id: most_cents}, since_ms, books)
    else:
        events[:0] = lost_shortfalls.covering(books, lost.player_id, at_ms, steady_ms, cents)
    if request.HasField("paper") and not approver_id and actor_id != OWNER:
        _check_one_may_enter(_restore(books), events[0].HasField("shortfall_covered"))
    for event in events:
        event.approver_id = approver_id
    return events


def _entered_again(number: int, lost: Lost, books: Books, now_ms: int) -> LedgerEvent:
    at_ms, cents = min(lost.time_ms, now_ms), abs(lost.amount_cents)
    event = LedgerEvent(player_id=lost.player_id, original_ms=at_ms, reason=lost.reason)
    if lost.adjustment:
        adjusted = BalanceAdjusted(amount_cents=lost.amount_cents, lost_receipt=number)
        event.balance_adjusted.CopyFrom(adjusted)
        return event
    player, is_deposit = books.player(lost.player_id), lost.amount_cents > 0
    earlier = player.cash_in if is_deposit else player.cash_out
    day_cents = CASH_WINDOW.most_around(earlier, books.floor.timeline.steady(at_ms)) + cents
    flagged = lost.flagged or day_cents >= books.floor.policy.cash_threshold_cents
    moved = CashMoved(amount_cents=cents, flagged=flagged, lost_receipt=number)
    (event.cash_deposited if is_deposit else event.cash_paid).CopyFrom(moved)
    return event


def _check_one_may_enter(restore: Restore, is_covered: bool) -> None:
    """Refuses one person's word for a paper receipt that the records do not bear out."""
    if is_covered:
        raise Refused(CallReason.SECOND_PERSON_NEEDED, "the house must cover part of this payout")
    if restore.survived:
        raise Refused(CallReason.SECOND_PERSON_NEEDED, "the old database has no such receipt")


def reopen(request: ReopenFloorRequest, books: Books, now_ms: int) -> list[LedgerEvent]:
    restore = _restore(books)
    waiting = [number for number in restore.lost if _is_waiting(books, number)]
    if waiting and not request.abandon_lost_cash:
        raise Refused(WalletReason.LOST_CASH_WAITING, f"{len(waiting):,} of the listed receipts")
    if not (restore.survived or request.records_entered):
        raise Refused(
            WalletReason.LOSS_UNKNOWN,
            "from your own records, enter every later deposit, payout, exclusion, ban, limit and"
            " revocation, and confirm that you have",
        )
    return [LedgerEvent(floor_reopened=RestoreEnded(abandoned_receipts=waiting))]


def _restore(books: Books) -> Restore:
    if books.floor.restore is None:
        raise Refused(WalletReason.FLOOR_NOT_SHUT)
    return books.floor.restore


def _is_waiting(books: Books, number: int) -> bool:
    return number not in books.floor.receipts.entered


def _lost(request: EnterLostCashRequest, books: Books, now_ms: int) -> Lost:
    number, paper = request.receipt_number, request.paper
    listed = _restore(books).lost.get(number)
    if not 0 < number < _MAX_RECEIPT_NUMBER:
        raise Refused(CallReason.BAD_FIELD, "no receipt has that number")
    if listed and listed.reversed and request.HasField("paper"):
        listed = None
    elif not _is_waiting(books, number) or (not listed and books.floor.receipts.has(number)):
        raise Refused(WalletReason.RECEIPT_ON_RECORD, str(number))
    if not request.HasField("paper"):
        if listed is None:
            raise Refused(WalletReason.NO_SUCH_LOST_CASH, str(number))
        return listed
    if listed:
        raise Refused(CallReason.BAD_FIELD, f"receipt {number} is listed, so give only its number")
    if not 0 <= paper.time_ms <= now_ms:
        raise Refused(CallReason.BAD_FIELD, "the time of a receipt is in the past")
    # People type a receipt's time without its seconds.
    if 0 < paper.time_ms < (end_ms := _restore(books).backup_end_ms) - MINUTE_MS:
        raise Refused(
            CallReason.BAD_FIELD,
            f"the backup holds all cash up to {player_limits.local_time_text(books.floor, end_ms)},"
            " so check the receipt's number and time. If a clock was wrong and the player's"
            " statement lacks this receipt, give the backup's time instead",
            problem="before_backup",
        )
    return Lost(paper.time_ms or now_ms, paper.player_id, paper.amount_cents)


def _check_order(books: Books, number: int, lost: Lost) -> None:
    """Refuses a receipt while an earlier one of the same player is still waiting.

    Otherwise the house would cover a payout that an earlier deposit had paid for.
    """
    listed = _restore(books).lost
    is_listed = number in listed and _is_waiting(books, number)
    for earlier, other in listed.items():
        if is_listed and earlier == number:
            return
        is_before = is_listed or other.time_ms < lost.time_ms
        if other.player_id == lost.player_id and is_before and _is_waiting(books, earlier):
            detail = f"this player's receipt {earlier} comes first"
            raise Refused(WalletReason.LOST_CASH_WAITING, detail)
