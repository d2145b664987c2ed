"""Accounts, cash and adjustments."""

from dataclasses import asdict
from datetime import date, datetime, timedelta, timezone

from croupier.durations import DAY_MS
from croupier.money import MAX_CENTS, check_amount, format_money
from croupier.refusals import CallReason, Refused
from croupier.v1.cage_pb2 import AdjustRequest, SetPolicyRequest
from croupier.v1.ledger_pb2 import (
    AccountOpened,
    BalanceAdjusted,
    CagePolicy,
    CashMoved,
    DetailsErased,
    FloorOpened,
    LedgerEvent,
    PlayMoneyGiven,
)
from croupier_wallet.books import bans, player_limits
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import PlayerAccount, Policy
from croupier_wallet.books.rolling_window import CASH_WINDOW, Buckets
from croupier_wallet.books.state import Books

# A birthday counts once it has begun everywhere, so that no floor admits a minor on its eve.
_LAST_TIME_ZONE = timezone(timedelta(hours=-12))
_OLDEST_AGE = 125
_LEAST_MINIMUM_AGE, _MOST_MINIMUM_AGE = 18, 99
_MAX_RETENTION_DAYS = 36_500


def open_floor(*, demo: bool) -> LedgerEvent:
    return LedgerEvent(floor_opened=FloorOpened(demo=demo, policy=CagePolicy(**asdict(Policy()))))


def set_policy(request: SetPolicyRequest, books: Books, now_ms: int) -> list[LedgerEvent]:
    policy = CagePolicy(
        **{
            name: getattr(request, name) if request.HasField(name) else value  # type: ignore[arg-type]
            for name, value in asdict(books.floor.policy).items()
        }
    )
    check_amount(policy.cash_threshold_cents)
    if not _LEAST_MINIMUM_AGE <= policy.minimum_age <= _MOST_MINIMUM_AGE:
        ages = f"{_LEAST_MINIMUM_AGE} to {_MOST_MINIMUM_AGE}"
        raise Refused(CallReason.BAD_FIELD, f"the minimum age is from {ages}")
    if policy.retention_days > _MAX_RETENTION_DAYS:
        raise Refused(CallReason.BAD_FIELD, f"retention is at most {_MAX_RETENTION_DAYS:,} days")
    return [LedgerEvent(policy_set=policy)]


def check_age(born: date, books: Books, now_ms: int) -> None:
    today = datetime.fromtimestamp(now_ms // 1000, _LAST_TIME_ZONE).date()
    age = today.year - born.year - ((today.month, today.day) < (born.month, born.day))
    if not 0 <= age <= _OLDEST_AGE:
        raise Refused(CallReason.BAD_FIELD, "no living person has that birth date")
    if age < (minimum_age := books.floor.policy.minimum_age):
        raise Refused(WalletReason.UNDER_AGE, f"the minimum age is {minimum_age}")


def deposit(player_id: str, cents: int, books: Books, now_ms: int) -> list[LedgerEvent]:
    check_not_shut(books)
    player = books.open_player(player_id)
    check_max_balance(player, check_amount(cents))
    bans.check_not_banned(books.floor, player_id, now_ms)
    player_limits.check_deposit(books.floor, player, cents, now_ms)
    event = LedgerEvent()
    event.player_id = player_id
    _fill_cash(event.cash_deposited, cents, player.cash_in, books, now_ms)
    return [event]


def pay_out(player_id: str, cents: int, books: Books, now_ms: int) -> list[LedgerEvent]:
    check_not_shut(books)
    player = books.player(player_id)
    bans.check_not_frozen(books.floor, player_id)
    check_funds(player, check_amount(cents))
    event = LedgerEvent(player_id=player_id)
    _fill_cash(event.cash_paid, cents, player.cash_out, books, now_ms)
    return [event]


def adjust(
    request: AdjustRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    player, cents = books.open_player(request.player_id), request.amount_cents
    check_amount(abs(cents))
    _check_no_lost_cash(books, request.player_id)
    if cents > 0:
        check_max_balance(player, cents)
        _check_not_paid_twice(books, player, on_top=request.on_top)
    else:
        check_funds(player, -cents)
    return [
        LedgerEvent(
            player_id=request.player_id,
            approver_id=approver_id,
            reason=request.reason,
            balance_adjusted=BalanceAdjusted(amount_cents=cents),
        )
    ]


def erase(player_id: str, near_marks: list[str], books: Books, now_ms: int) -> list[LedgerEvent]:
    player, floor = books.open_player(player_id), books.floor
    has_money_out = player.sittings or floor.tournaments_of(player_id)
    if player.available_cents or has_money_out or books.held_cents(player_id):
        raise Refused(WalletReason.ACCOUNT_NOT_EMPTY)
    kept_until_ms = floor.timeline.wall(player.active_ms) + floor.policy.retention_days * DAY_MS
    if now_ms < kept_until_ms:
        detail = f"until {player_limits.local_time_text(floor, kept_until_ms)}"
        raise Refused(WalletReason.RETENTION_RUNNING, detail)
    excluded_until_ms = floor.timeline.end_of(*player.exclusions)
    erased = DetailsErased(
        marks=player.marks, excluded_until_ms=excluded_until_ms, near_marks=near_marks
    )
    return [LedgerEvent(player_id=player_id, details_erased=erased)]


def check_not_shut(books: Books) -> None:
    if books.floor.restore:
        raise Refused(CallReason.FLOOR_SHUT)


def _check_no_lost_cash(books: Books, player_id: str) -> None:
    """Refuses an adjustment while a restore has listed cash of this player's still to enter.

    It might repeat that cash, or be used up by a lost payout that the house should cover.
    """
    floor = books.floor
    for number, lost in floor.restore.lost.items() if floor.restore else ():
        if lost.player_id == player_id and number not in floor.receipts.entered:
            detail = f"this player's receipt {number} comes first"
            raise Refused(WalletReason.LOST_CASH_WAITING, detail)


def _check_not_paid_twice(books: Books, player: PlayerAccount, *, on_top: bool) -> None:
    """Refuses a credit that may repeat what the house has covered, unless it is on top of that.

    Say that a restore lost a win of 500, and the house covered the 300 of it that was paid out.
    Only 200 is still owed. The books cannot tell that credit from goodwill, so the cashier must.
    """
    if not (covered_cents := sum(player.shortfalls.values())):
        return
    # Until the floor reopens, another paper receipt can change what the house covers.
    check_not_shut(books)
    if not on_top:
        raise Refused(
            WalletReason.ALREADY_COVERED,
            f"they have had {format_money(covered_cents)}. If this credit includes that money, take"
            " it off. Then mark the credit as on top of it (--on-top)",
            covered_cents=str(covered_cents),
        )


def check_demo(books: Books) -> None:
    if not books.floor.demo:
        raise Refused(WalletReason.NOT_A_DEMO)


def fund_demo_player(player_id: str, cents: int, books: Books) -> list[LedgerEvent]:
    """Tops a player up to `cents`, opening the account if there is none."""
    events = []
    if books.has_player(player_id):
        cents -= books.open_player(player_id).available_cents
    else:
        events.append(LedgerEvent(player_id=player_id, account_opened=AccountOpened()))
    if cents > 0:
        given = PlayMoneyGiven(amount_cents=cents)
        events.append(LedgerEvent(player_id=player_id, play_money_given=given))
    return events


def check_funds(player: PlayerAccount, cents: int) -> None:
    if cents > player.available_cents:
        raise Refused(
            WalletReason.INSUFFICIENT_FUNDS,
            f"there is {format_money(player.available_cents)}",
            available_cents=str(player.available_cents),
        )


def check_nothing_out(books: Books, player_id: str) -> None:
    """Refuses to cover a shortfall while the player has chips, an entry or a held win.

    That may be the very money that they lack, which the house would then pay twice.
    """
    player = books.player(player_id)
    if sittings := player.sittings:
        detail = f"take them off {', '.join(sorted(sittings))} first"
        raise Refused(WalletReason.MONEY_STILL_OUT, detail)
    for name in books.floor.tournaments_of(player_id):
        buyer = books.floor.tournaments[name].buyers[player_id]
        if buyer.purchases > 0 or buyer.spent_cents:
            may_leave = bool(buyer.spent_cents) and name not in player.in_tournaments
            detail = _tournament_advice(books, name, may_leave=may_leave)
            raise Refused(WalletReason.MONEY_STILL_OUT, detail)
    if books.held_cents(player_id):
        raise Refused(WalletReason.MONEY_STILL_OUT, "decide their held win first")


def _tournament_advice(books: Books, name: str, *, may_leave: bool) -> str:
    if not books.floor.restore:
        return f"wait for {name} to end first"
    # No tournament plays on while a restore has the floor shut.
    way_out = f"cancel {name}"
    if may_leave:
        way_out = (
            f"unregister them (`croupier tournament unregister {name} --player PLAYER`), or"
            f" {way_out} if it has started"
        )
    return f"enter their earlier deposits first. If there are none, {way_out}"


def check_max_balance(player: PlayerAccount, cents: int) -> None:
    if player.available_cents + cents > MAX_CENTS:
        raise Refused(WalletReason.BALANCE_TOO_LARGE, format_money(MAX_CENTS))


def _fill_cash(moved: CashMoved, cents: int, earlier: Buckets, books: Books, now_ms: int) -> None:
    """Sets the amount, and flags it if it brings the last 24 hours' total to the threshold."""
    day_cents = CASH_WINDOW.since(earlier, books.floor.timeline.steady(now_ms - DAY_MS)) + cents
    moved.amount_cents = cents
    moved.flagged = day_cents >= books.floor.policy.cash_threshold_cents
