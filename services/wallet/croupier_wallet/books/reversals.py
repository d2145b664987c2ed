"""Undoing a receipt, so that cash, limits and flags are as if it had not been made."""

from collections import Counter
from collections.abc import Mapping
from copy import deepcopy

from croupier.ledger import accounts, shortfalls
from croupier.ledger.receipts import CASH_KINDS, REVERSIBLE, added_cents
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused
from croupier.v1.ledger_pb2 import BalanceAdjusted, LedgerEvent, ReceiptReversed, ShortfallRepaid
from croupier.v1.reversals_pb2 import ReverseRequest
from croupier_wallet.books import cage, drawers, lost_shortfalls
from croupier_wallet.books.evolve import forget_cash
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.rolling_window import CASH_WINDOW
from croupier_wallet.books.state import Books
from croupier_wallet.books.wrong_receipts import WrongReceipt, buckets_of


def records_for(request: ReverseRequest, wrong: WrongReceipt | None) -> list[str]:
    """The keys of the records that `reverse` reads."""
    if wrong is None:
        return []
    event = wrong.record.event
    players = (event.player_id, request.replacement.player_id)
    return [*map(accounts.player, players), accounts.drawer(event.drawer)]


def reverse(
    request: ReverseRequest, wrong: WrongReceipt | None, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    """The reversal, with any replacement and any shortfall that the house covers or is repaid.

    Money is added before any is taken, so that the house covers no more than it must.
    """
    if wrong is None:
        raise Refused(WalletReason.NO_SUCH_RECEIPT, str(request.receipt_number))
    fact, player_id = _undoing(wrong, books), wrong.record.event.player_id
    reversal, player = LedgerEvent(player_id=player_id), books.player(player_id)
    before: list[LedgerEvent] = []
    after: list[LedgerEvent] = []
    # The balance that is left, and the part of the replacement that counts where the receipt did.
    left_cents, kept_cents = player.available_cents - fact.amount_cents, 0
    given_cents = Counter({player_id: -fact.amount_cents})
    if request.HasField("replacement"):
        right = _replacement(request.replacement, wrong, fact, books, now_ms)
        (before if right.HasField("cash_deposited") else after).append(right)
        given_cents[right.player_id] += request.replacement.amount_cents
        if right.player_id == player_id:
            left_cents += right.cash_deposited.amount_cents
            kept_cents = getattr(right, fact.kind).amount_cents
    entered = {each.number: each for each in lost_shortfalls.entered(books, player_id)}
    if (lost := entered.get(wrong.number)) and lost.amount_cents > 0:
        before += lost_shortfalls.covering(
            books, player_id, lost.time_ms, lost.steady_ms, lost.amount_cents
        )
    elif left_cents < 0:
        cage.check_nothing_out(books, player_id)
        shortfall = BalanceAdjusted(amount_cents=-left_cents)
        before.append(LedgerEvent(player_id=player_id, shortfall_covered=shortfall))
    elif fact.amount_cents < 0:
        cage.check_max_balance(player, left_cents - player.available_cents)
    standing = wrong.standing(player_id, fact.kind, player.reversed)
    cleared = wrong.needless_flags(standing, kept_cents)
    fact.cleared_flags.extend(number for number in cleared if number not in player.cleared_flags)
    reversal.receipt_reversed.CopyFrom(fact)
    drawers.put_in_drawer(books.floor, wrong.record.event.drawer, reversal)
    events = [*before, reversal, *after, *repayments(given_cents, wrong.steady_ms, books)]
    for event in events:
        event.approver_id, event.reason = approver_id, request.reason
    return events


def repayments(given_cents: Mapping[str, int], since_ms: int, books: Books) -> list[LedgerEvent]:
    """What each player repays, of the money that a corrected receipt gives them."""
    return [
        LedgerEvent(
            player_id=player_id,
            shortfall_repaid=ShortfallRepaid(amount_cents=due_cents, since_ms=since_ms),
        )
        for player_id, cents in given_cents.items()
        if (due_cents := shortfalls.due_cents(books.player(player_id).shortfalls, since_ms, cents))
    ]


def _undoing(wrong: WrongReceipt, books: Books) -> ReceiptReversed:
    entry, event = wrong.record
    if entry.kind not in REVERSIBLE:
        raise Refused(WalletReason.NOT_REVERSIBLE)
    if by_number := books.open_player(event.player_id).reversed.get(wrong.number):
        raise Refused(WalletReason.ALREADY_REVERSED, f"by receipt {by_number}")
    return ReceiptReversed(
        receipt_number=wrong.number,
        position=entry.position,
        kind=entry.kind,
        amount_cents=added_cents(event, entry.kind),
        made_ms=event.original_ms or entry.time_ms,
        steady_ms=wrong.steady_ms,
    )


def _replacement(
    asked: ReverseRequest.Replacement,
    wrong: WrongReceipt,
    fact: ReceiptReversed,
    books: Books,
    now_ms: int,
) -> LedgerEvent:
    """The cash that really moved, in the wrong receipt's drawer and at its time."""
    if fact.kind not in CASH_KINDS:
        raise Refused(CallReason.BAD_FIELD, "an adjustment moved no cash, so none replaces it")
    entered = lost_shortfalls.entered(books, wrong.record.event.player_id)
    if any(each.number == wrong.number for each in entered):
        detail = "reverse it with no replacement, then enter it again as a paper receipt"
        raise Refused(CallReason.FLOOR_SHUT, detail, problem="enter_again")
    cage.check_not_shut(books)
    floor, cents = books.floor, check_amount(abs(asked.amount_cents))
    player_id = asked.player_id or wrong.record.event.player_id
    is_deposit, is_theirs = asked.amount_cents > 0, player_id == wrong.record.event.player_id
    kind = "cash_deposited" if is_deposit else "cash_paid"
    if is_theirs and asked.amount_cents == fact.amount_cents:
        raise Refused(CallReason.BAD_AMOUNT, "that is what the receipt already says")
    # Judge it on a copy of the player's account, from which the wrong receipt has been taken.
    player, undone = deepcopy(books.open_player(player_id)), Books(floor)
    undone.keep(accounts.player(player_id), player)
    if is_theirs:
        forget_cash(player, fact)
        player.available_cents = max(0, player.available_cents - fact.amount_cents)
    # A smaller amount passed every check when the wrong receipt did.
    if not (is_theirs and kind == fact.kind and cents < abs(fact.amount_cents)):
        (cage.deposit if is_deposit else cage.pay_out)(player_id, cents, undone, now_ms)
    # The account's window has forgotten old cash, and the receipt's moves may lack the very latest.
    windows = (
        player.cash_in if is_deposit else player.cash_out,
        buckets_of(wrong.standing(player_id, kind, player.reversed)),
    )
    day_cents = cents + max(CASH_WINDOW.most_around(each, wrong.steady_ms) for each in windows)
    event = LedgerEvent(player_id=player_id, original_ms=floor.timeline.wall(wrong.steady_ms))
    moved = getattr(event, kind)
    moved.amount_cents, moved.replaces = cents, wrong.number
    moved.flagged = day_cents >= floor.policy.cash_threshold_cents
    drawers.put_in_drawer(floor, wrong.record.event.drawer, event)
    return event
