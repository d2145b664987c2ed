"""A player's own limits on deposits, losses and time, and self-exclusion."""

from collections.abc import Iterator

from croupier.durations import DAY_MS, HOUR_MS
from croupier.money import MAX_CENTS, format_money
from croupier.refusals import CallReason, Refused
from croupier.v1.ledger_pb2 import (
    LIMIT_KIND_DEPOSIT,
    LIMIT_KIND_LOSS,
    LIMIT_KIND_TIME,
    LIMIT_PERIOD_DAY,
    LIMIT_PERIOD_MONTH,
    LIMIT_PERIOD_WEEK,
    LedgerEvent,
    LimitSet,
    PlayStopped,
    Subject,
)
from croupier.v1.wallet_pb2 import SetLimitRequest
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import LedgerState, Limit, PlayerAccount
from croupier_wallet.books.rolling_window import LIMIT_WINDOW
from croupier_wallet.books.state import Books
from croupier_wallet.books.timeline import Term, Timeline

LOOSENING_MS = DAY_MS
MAX_EXCLUSION_DAYS = 36_500
# The break after a time limit is reached, which is long enough to take the player off every table.
# After it, the limit itself refuses their buy-ins.
BREAK_MS = HOUR_MS

_PERIOD_DAYS: dict[int, int] = {LIMIT_PERIOD_DAY: 1, LIMIT_PERIOD_WEEK: 7, LIMIT_PERIOD_MONTH: 30}
_KINDS = (LIMIT_KIND_DEPOSIT, LIMIT_KIND_LOSS, LIMIT_KIND_TIME)


def set_limit(
    player_id: str, request: SetLimitRequest, books: Books, now_ms: int
) -> list[LedgerEvent]:
    player = books.open_player(player_id)
    if request.kind not in _KINDS or request.period not in _PERIOD_DAYS:
        raise Refused(CallReason.BAD_FIELD, "a limit needs a kind and a period")
    most = request.most if request.HasField("most") else None
    if most is not None and not 0 <= most <= MAX_CENTS:
        raise Refused(CallReason.BAD_AMOUNT, f"a limit is from 0 to {MAX_CENTS}")
    limit = player.limits.get(request.kind, {}).get(request.period, Limit())
    binding = limit.at(books.floor.timeline, now_ms)
    loosens = binding is not None and (most is None or most > binding)
    change = LimitSet(
        kind=request.kind,
        period=request.period,
        most=most,
        effective_ms=now_ms + LOOSENING_MS if loosens else now_ms,
    )
    return [LedgerEvent(player_id=player_id, limit_set=change)]


def self_exclude(player_id: str, days: int, books: Books, now_ms: int) -> list[LedgerEvent]:
    player = books.open_player(player_id)
    if not 1 <= days <= MAX_EXCLUSION_DAYS:
        raise Refused(CallReason.BAD_FIELD, f"the term is 1 to {MAX_EXCLUSION_DAYS:,} days")
    until_ms = max(now_ms + days * DAY_MS, books.floor.timeline.end_of(*player.exclusions))
    return [LedgerEvent(player_id=player_id, self_excluded=PlayStopped(until_ms=until_ms))]


def time_limits_reached(books: Books, now_ms: int) -> Iterator[LedgerEvent]:
    timeline = books.floor.timeline
    for player_id in sorted(books.floor.timed_players):
        player = books.player(player_id)
        if now_ms >= timeline.end_of(player.last_break) and _out_of_time(timeline, player, now_ms):
            stopped = PlayStopped(until_ms=now_ms + BREAK_MS)
            yield LedgerEvent(player_id=player_id, time_limit_reached=stopped)


def bar_changes(floor: LedgerState, now_ms: int) -> Iterator[LedgerEvent]:
    """Lifts the bars that have ended, and reinstates those that a clock set back has revived.

    Only the wallet ends a bar, so that a dealer's wrong clock cannot.
    """
    for player_id, bar in floor.bars.items():
        until_ms = floor.timeline.end_of(*bar.terms)
        if now_ms >= until_ms and not bar.lifted:
            yield LedgerEvent(player_id=player_id, bar_lifted=Subject(id=player_id))
        elif now_ms < until_ms and bar.lifted:
            yield LedgerEvent(player_id=player_id, bar_reinstated=PlayStopped(until_ms=until_ms))


def check_deposit(floor: LedgerState, player: PlayerAccount, cents: int, now_ms: int) -> None:
    check_not_excluded(floor, player.exclusions, now_ms)
    room_cents = _allowance(floor.timeline, player, LIMIT_KIND_DEPOSIT, now_ms)
    _check_allowance(room_cents, cents, WalletReason.DEPOSIT_LIMIT)


def check_buy_in(floor: LedgerState, player: PlayerAccount, cents: int, now_ms: int) -> None:
    check_not_excluded(floor, player.exclusions, now_ms)
    if _out_of_time(floor.timeline, player, now_ms):
        raise Refused(WalletReason.TIME_LIMIT)
    room_cents = _allowance(floor.timeline, player, LIMIT_KIND_LOSS, now_ms)
    _check_allowance(room_cents, cents, WalletReason.LOSS_LIMIT)


def check_not_excluded(floor: LedgerState, exclusions: list[Term], now_ms: int) -> None:
    if exclusions and now_ms < (until_ms := floor.timeline.end_of(*exclusions)):
        detail = f"until {local_time_text(floor, until_ms)}"
        raise Refused(WalletReason.PLAYER_EXCLUDED, detail, until_ms=str(until_ms))


def used(timeline: Timeline, player: PlayerAccount, kind: int, period: int, now_ms: int) -> int:
    """How much of a limit is used: cents, or milliseconds for a time limit."""
    start_ms = timeline.steady(now_ms - _PERIOD_DAYS[period] * DAY_MS)
    if kind == LIMIT_KIND_DEPOSIT:
        return LIMIT_WINDOW.since(player.deposits, start_ms)
    if kind == LIMIT_KIND_LOSS:
        at_risk_cents = sum(sum(bought.values()) for bought in player.sittings.values())
        return LIMIT_WINDOW.since(player.losses, start_ms) + at_risk_cents
    played_ms = LIMIT_WINDOW.since(player.time_played, start_ms)
    if player.is_playing:
        spans = timeline.measured(max(player.playing_since_ms, start_ms), timeline.steady(now_ms))
        played_ms += sum(end - start for start, end in spans)
    return played_ms


def count_time_played(timeline: Timeline, player: PlayerAccount, steady_ms: int) -> None:
    """Call it when a player has left a table. The time counts once they are at none."""
    if not player.is_playing:
        LIMIT_WINDOW.add_span(player.time_played, timeline, player.playing_since_ms, steady_ms)


def local_time_text(floor: LedgerState, time_ms: int) -> str:
    return f"{floor.calendar.local(time_ms):%Y-%m-%d %H:%M %Z}"


def _allowance(timeline: Timeline, player: PlayerAccount, kind: int, now_ms: int) -> int | None:
    """What the tightest limit of a kind has left, if there is one."""
    if kind not in player.limits:
        return None
    allowances = [
        max(0, most - used(timeline, player, kind, period, now_ms))
        for period, limit in player.limits[kind].items()
        if (most := limit.at(timeline, now_ms)) is not None
    ]
    return min(allowances, default=None)


def _out_of_time(timeline: Timeline, player: PlayerAccount, now_ms: int) -> bool:
    return _allowance(timeline, player, LIMIT_KIND_TIME, now_ms) == 0


def _check_allowance(room_cents: int | None, cents: int, reason: WalletReason) -> None:
    if room_cents is not None and cents > room_cents:
        raise Refused(reason, f"{format_money(room_cents)} is left", room_cents=str(room_cents))
