"""What a tournament's settings allow, and the stakes and the next event that follow from them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croupier.durations import DAY_MS, HOUR_MS
from croupier.games.holdem.button import MAX_SEATS
from croupier.games.setting_checks import (
    bad_setting,
    check_clocks,
    check_name,
    check_range,
    check_stake,
)
from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.money import BASIS_POINTS, format_money
from croupier.refusals import Refused
from croupier.tournament_ids import is_series
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.holdem_pb2 import BETTING_LIMIT_NO_LIMIT, BettingLimit, HoldemSettings
from croupier.v1.table_pb2 import TableSettings
from croupier.v1.tournament_pb2 import TournamentSettings

MAX_ENTRIES = 10_000
MAX_LEVELS = 100
MAX_STACK_CHIPS = 1_000_000
MAX_BLIND_CHIPS = MAX_ENTRIES * MAX_STACK_CHIPS
MAX_PRICE_CENTS = 1_000_000_00
_LAST_START_MS = 200 * 365 * DAY_MS

Level = TournamentSettings.Level


def check_series(series: str) -> None:
    if not is_series(series):
        raise Refused(TournamentReason.BAD_SERIES, f"{series[:50]!r} is not")


def check_settings(settings: TournamentSettings) -> None:
    """Refuses with BAD_SETTINGS, naming the field at fault in the metadata `key`."""
    check_name(settings.name)
    check_clocks(settings.action_ms, settings.time_bank_ms)
    # With no wait at all, a table of absent players would deal for ever and let nothing else run.
    check_range("between_hands_ms", settings.between_hands_ms, 1, HOUR_MS)
    # Before the seats, whose default in a file follows from the number of entries.
    _check_start(settings)
    check_range("seats", settings.seats, 2, MAX_SEATS)
    check_range("starting_chips", settings.starting_chips, 1, MAX_STACK_CHIPS)
    if settings.limit not in BettingLimit.values():
        raise bad_setting("limit", "must be no-limit, pot-limit or fixed-limit")
    _check_prices(settings)
    _check_levels(settings)
    _check_sales(settings)
    _check_payouts(settings)


def level_of(settings: TournamentSettings, number: int) -> Level:
    """A level, counted from 1. Past the last, the stakes double, so that every event ends."""
    if (beyond := number - len(settings.levels)) <= 0:
        return settings.levels[max(number, 1) - 1]
    last, factor = settings.levels[-1], 2 ** min(beyond, MAX_BLIND_CHIPS.bit_length())
    return Level(
        small_blind_chips=min(last.small_blind_chips * factor, MAX_BLIND_CHIPS),
        big_blind_chips=min(last.big_blind_chips * factor, MAX_BLIND_CHIPS),
        ante_chips=min(last.ante_chips * factor, MAX_BLIND_CHIPS),
        length_ms=last.length_ms,
    )


def table_settings(
    tournament_id: str, settings: TournamentSettings, level_number: int
) -> TableSettings:
    level = level_of(settings, level_number)
    return TableSettings(
        name=settings.name,
        tournament_id=tournament_id,
        seats=settings.seats,
        chip_cents=CENTS_A_CHIP,
        action_ms=settings.action_ms,
        time_bank_ms=settings.time_bank_ms,
        between_hands_ms=settings.between_hands_ms,
        holdem=HoldemSettings(
            limit=settings.limit or BETTING_LIMIT_NO_LIMIT,
            small_blind_cents=level.small_blind_chips * CENTS_A_CHIP,
            big_blind_cents=level.big_blind_chips * CENTS_A_CHIP,
            ante_cents=level.ante_chips * CENTS_A_CHIP,
            big_blind_ante=settings.big_blind_ante,
        ),
    )


def entry_cents(settings: TournamentSettings) -> int:
    return settings.buy_in_cents + settings.fee_cents + settings.bounty_cents


def successor(settings: TournamentSettings, now_ms: int) -> TournamentSettings | None:
    """The settings of the event that opens when this one starts or lacks the players to."""
    if not settings.starts_ms:
        return None if settings.once else settings
    if not settings.repeat_days:
        return None
    following = TournamentSettings()
    following.CopyFrom(settings)
    # Days are added to the local time, so the hour holds when the clocks change for summer.
    zone = ZoneInfo(settings.time_zone or "UTC")
    usual = _local(settings.starts_ms, zone) - timedelta(milliseconds=settings.put_off_ms)
    while following.starts_ms <= max(now_ms, settings.starts_ms):
        usual += timedelta(days=settings.repeat_days)
        following.starts_ms = round(usual.timestamp() * 1000)
    following.put_off_ms = round((_local(following.starts_ms, zone) - usual).total_seconds() * 1000)
    return following


def _local(time_ms: int, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(time_ms / 1000, zone)


def _check_prices(settings: TournamentSettings) -> None:
    for key in ("buy_in_cents", "fee_cents", "bounty_cents", "rebuy_cents", "add_on_cents"):
        if not 0 <= getattr(settings, key) <= MAX_PRICE_CENTS:
            raise bad_setting(key, f"must be from 0.00 to {format_money(MAX_PRICE_CENTS)}")
    check_stake("guarantee_cents", settings.guarantee_cents, 0, 1)
    if settings.progressive and not settings.bounty_cents:
        raise bad_setting("progressive", "needs a bounty")


def _check_start(settings: TournamentSettings) -> None:
    check_range("max_entries", settings.max_entries, 2, MAX_ENTRIES)
    check_range("starts_ms", settings.starts_ms, 0, _LAST_START_MS)
    if not settings.starts_ms:
        for key in ("min_entries", "repeat_days", "late_level"):
            if getattr(settings, key):
                raise bad_setting(key, "is only for an event with a start time")
        return
    check_range("min_entries", settings.min_entries, 2, settings.max_entries)
    check_range("put_off_ms", settings.put_off_ms, 0, DAY_MS)
    check_range("repeat_days", settings.repeat_days, 0, 366)
    try:
        ZoneInfo(settings.time_zone or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise bad_setting("time_zone", "must be a zone such as America/Montreal") from None


def _check_levels(settings: TournamentSettings) -> None:
    check_range("levels", len(settings.levels), 1, MAX_LEVELS)
    least_big_chips = 1
    for number, level in enumerate(settings.levels, 1):
        key, big_chips = f"levels.{number}", level.big_blind_chips
        check_range(f"{key}.big_blind_chips", big_chips, least_big_chips, MAX_BLIND_CHIPS)
        check_range(f"{key}.small_blind_chips", level.small_blind_chips, 1, big_chips)
        check_range(f"{key}.ante_chips", level.ante_chips, 0, big_chips)
        check_range(f"{key}.length_ms", level.length_ms, 100, DAY_MS)
        check_range(f"{key}.break_ms", level.break_ms, 0, 7 * DAY_MS)
        least_big_chips = big_chips


def _check_sales(settings: TournamentSettings) -> None:
    check_range("late_level", settings.late_level, 0, len(settings.levels))
    check_range("rebuy_level", settings.rebuy_level, 0, len(settings.levels))
    check_range("re_entries", settings.re_entries, 0, 100)
    if settings.re_entries and not settings.late_level:
        raise bad_setting("re_entries", "needs late registration")
    if not settings.rebuy_level:
        for key in ("rebuy_cents", "rebuy_chips", "add_on_cents", "add_on_chips"):
            if getattr(settings, key):
                raise bad_setting(key, "needs a level until which rebuys are sold")
        return
    check_stake("rebuy_cents", settings.rebuy_cents, 1, 1)
    check_range("rebuy_chips", settings.rebuy_chips, 1, MAX_STACK_CHIPS)
    check_range("rebuy_ms", settings.rebuy_ms, 100, HOUR_MS)
    if settings.add_on_cents or settings.add_on_chips:
        check_stake("add_on_cents", settings.add_on_cents, 1, 1)
        check_range("add_on_chips", settings.add_on_chips, 1, MAX_STACK_CHIPS)
        if not settings.levels[settings.rebuy_level - 1].break_ms:
            cause = f"needs a break after level {settings.rebuy_level}, in which it is sold"
            raise bad_setting("add_on_cents", cause)


def _check_payouts(settings: TournamentSettings) -> None:
    check_range("payouts", len(settings.payouts), 0, MAX_LEVELS)
    least, most = 1, settings.min_entries or settings.max_entries
    for number, table in enumerate(settings.payouts, 1):
        key, points = f"payouts.{number}", list(table.basis_points)
        # The first table must cover the smallest field that can start.
        check_range(f"{key}.from_entries", table.from_entries, least, most)
        if sum(points) != BASIS_POINTS:
            raise bad_setting(
                f"{key}.basis_points", f"must add up to 100%, not {sum(points) / 100}%"
            )
        if points != sorted(points, reverse=True) or not points[-1]:
            raise bad_setting(f"{key}.basis_points", "must fall from first place, and stay above 0")
        if len(points) > max(table.from_entries, settings.min_entries or settings.max_entries):
            raise bad_setting(f"{key}.basis_points", "pays more places than its field has")
        least, most = table.from_entries + 1, MAX_ENTRIES
