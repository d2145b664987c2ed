"""After a restore: the lost cash is entered again, and then the floor reopens."""

from dataclasses import asdict
from itertools import accumulate

from croupier.ledger import accounts
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused
from croupier.roles import OWNER
from croupier.v1.ledger_pb2 import BalanceAdjusted, CashMoved, LedgerEvent, LostCash, RestoreEnded
from croupier.v1.reopening_pb2 import EnterLostCashRequest, GetRestoreResponse, ReopenFloorRequest
from croupier_wallet.books import cage, drawers, reversals
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import Lost, Restore
from croupier_wallet.books.rolling_window import CASH_WINDOW
from croupier_wallet.books.state import Books

_MAX_RECEIPT_NUMBER = 2**53


def status(books: Books, first: int, count: int) -> GetRestoreResponse:
    if (restore := books.floor.restore) is None:
        return GetRestoreResponse()
    view = GetRestoreResponse(shut=True, restored_ms=restore.time_ms, survived=restore.survived)
    for number, lost in list(restore.lost.items())[first : first + count]:
        cash = LostCash(receipt_number=number, **asdict(lost))
        view.items.add(cash=cash, entered=number in books.floor.receipts.entered)
    if first + count < len(restore.lost):
        view.next_page_token = str(first + count)
    return view


def players_named(request: EnterLostCashRequest, books: Books) -> list[str]:
    """The keys of the records that `enter` reads."""
    restore = books.floor.restore
    listed = restore.lost.get(request.receipt_number) if restore else None
    drawer = accounts.drawer(listed.drawer if listed else 0)
    return [accounts.player((listed or request.paper).player_id), drawer]


def enter(
    request: EnterLostCashRequest, actor_id: str, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    """Enters a lost deposit, payout or adjustment again.

    If the player cannot cover it, an event in which the house adds the rest comes first.
    A deposit may be followed by a repayment to the house: if it had made one as the replacement of
    a reversed receipt, or if it is on paper and the house has covered a payout that came after it.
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
    lacking_cents = -(player.available_cents + lost.amount_cents)
    repays_cents = lost.repays_cents
    if request.HasField("paper"):
        change_cents = _change_in_shortfall(books, lost)
        lacking_cents, repays_cents = max(lacking_cents, change_cents), -change_cents
    is_covered = lacking_cents > 0
    if lost.amount_cents > 0:
        cage.check_max_balance(player, cents)
        since_ms = books.floor.timeline.steady(events[0].original_ms)
        events += reversals.repayments({lost.player_id: repays_cents}, since_ms, books)
    elif is_covered:
        cage.check_nothing_out(books, lost.player_id)
        shortfall = BalanceAdjusted(amount_cents=lacking_cents)
        events.insert(0, LedgerEvent(player_id=lost.player_id, shortfall_covered=shortfall))
    if request.HasField("paper") and not approver_id and actor_id != OWNER:
        _check_one_may_enter(_restore(books), is_covered)
    for event in events:
        event.approver_id = approver_id
    return events


def _change_in_shortfall(books: Books, paper: Lost) -> int:
    """How much more the house would have covered, had this receipt been entered in its place.

    So paper receipts give the same balances in any order. It is below zero for a deposit that pays
    for a later payout, which the house has covered.
    """
    restore, player = _restore(books), books.player(paper.player_id)
    moves = [
        (each.time_ms, each.amount_cents)
        for each in restore.entered.get(paper.player_id, ())
        if each.number not in player.reversed
    ]
    covered_cents = restore.covered_cents.get(paper.player_id, 0)
    opening_cents = player.available_cents - covered_cents - sum(cents for _, cents in moves)
    with_paper = [*moves, (paper.time_ms, paper.amount_cents)]
    return _shortfall(opening_cents, with_paper) - _shortfall(opening_cents, moves)


def _shortfall(opening_cents: int, moves: list[tuple[int, int]]) -> int:
    """How far below zero a balance would go. A deposit comes before a payout of the same time."""
    in_order = sorted(moves, key=lambda move: (move[0], move[1] < 0))
    return max(0, -min(accumulate((cents for _, cents in in_order), initial=opening_cents)))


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
    if not _is_waiting(books, number) or (not listed and books.floor.receipts.has(number)):
        raise Refused(WalletReason.RECEIPT_ON_RECORD, str(number))
    if not request.HasField("paper"):
        if listed is None:
            raise Refused(WalletReason.NO_SUCH_LOST_CASH, str(number))
        return listed
    if listed:
        raise Refused(CallReason.BAD_FIELD, f"receipt {number} is listed, so give only its number")
    if not 0 <= paper.time_ms <= now_ms:
        raise Refused(CallReason.BAD_FIELD, "the time of a receipt is in the past")
    return Lost(paper.time_ms or now_ms, paper.player_id, paper.amount_cents)


def _check_order(books: Books, number: int, lost: Lost) -> None:
    """Refuses a receipt while an earlier one of the same player is still waiting.

    Otherwise the house would cover a payout that an earlier deposit had paid for.
    """
    listed = _restore(books).lost
    for earlier, other in listed.items():
        if earlier == number:
            return
        is_before = number in listed or other.time_ms < lost.time_ms
        if other.player_id == lost.player_id and is_before and _is_waiting(books, earlier):
            detail = f"this player's receipt {earlier} comes first"
            raise Refused(WalletReason.LOST_CASH_WAITING, detail)
