"""Receipts, statements and the wallet's other answers, as text for people."""

import textwrap
from collections.abc import Iterable

from croupier.card_numbers import spaced_card_number
from croupier.durations import MINUTE_MS
from croupier.enum_words import enum_word
from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.v1.cage_pb2 import PlayerDetails
from croupier.v1.jackpot_pb2 import JackpotPlay
from croupier.v1.ledger_pb2 import LIMIT_KIND_TIME, LimitKind, LimitPeriod
from croupier.v1.review_pb2 import FrozenTable
from croupier.v1.wallet_pb2 import Balance, GetBooksResponse, GetLimitsResponse, Movement
from croupier_cli.printable import printable
from croupier_cli.render.text import columns
from croupier_ops.time_text import when

# An 80 mm receipt printer has 42 or 48 characters to a line.
_RECEIPT_WIDTH, _LABEL_WIDTH = 42, 16
# These can go either way, so a receipt gives their sign.
_SIGNED = ("balance_adjusted", "receipt_reversed")
_MOVEMENTS = {
    "cash_deposited": "Deposit",
    "cash_paid": "Payout",
    "balance_adjusted": "Adjustment",
    "play_money_given": "Play money",
    "buy_in_granted": "Buy-in",
    "cashed_out": "Cash-out",
    "win_approved": "Approved win",
    "shortfall_covered": "Made good",
    "shortfall_repaid": "Repaid to house",
    "receipt_reversed": "Reversal",
    "entry_bought": "Entry",
    "rebuy_bought": "Rebuy",
    "add_on_bought": "Add-on",
    "prize_paid": "Prize",
    "bounty_paid": "Bounty",
    "purchase_refunded": "Refund",
}


def players(found: Iterable[PlayerDetails]) -> str:
    rows = (
        [
            each.player_id,
            spaced_card_number(each.card_number),
            each.name,
            each.birth_date,
            each.document,
        ]
        for each in found
    )
    return columns(["Player", "Card", "Name", "Born", "Document"], rows, "No player matches.")


def receipt(movement: Movement, calendar: Calendar, name: str = "") -> str:
    amounts = {
        "Balance before": movement.before_cents,
        _kind(movement): movement.amount_cents,
        "Balance after": movement.after_cents,
    }
    # A replacement deposit is booked before the reversal, so its balances include the wrong one.
    if movement.replaces and movement.amount_cents > 0:
        del amounts["Balance before"], amounts["Balance after"]
    facts = {
        "Name": "" if name == movement.player_id else name,
        "Player": movement.player_id,
        "Tournament": movement.tournament_id,
        "By": movement.actor_id,
        "Approved by": movement.approver_id,
        "Reason": movement.reason,
        "First receipt": movement.lost_receipt,
        **_links(movement),
    }
    lines = [
        f"Receipt {movement.number}, {when(movement.time_ms, calendar)}",
        *(_receipt_line(label, str(value)) for label, value in facts.items() if value),
        _sums(amounts, signed=_kind(movement) if movement.kind in _SIGNED else ""),
    ]
    return "\n".join(lines)


def statement(movements: Iterable[Movement], calendar: Calendar) -> str:
    rows = (
        [
            str(each.number),
            when(each.time_ms, calendar),
            _kind(each),
            format_money(each.amount_cents),
            format_money(each.after_cents),
            _note(each),
        ]
        for each in movements
    )
    headings = ["Receipt", "Time", "What", "Amount", "Balance", "Note"]
    return columns(headings, rows, "No money has moved.")


def balance(money: Balance) -> str:
    amounts = {"Available": money.available_cents}
    for chips in money.chips:
        place = f"At {chips.table_id}{' (frozen)' if chips.frozen else ''}"
        amounts[place] = amounts.get(place, 0) + chips.amount_cents
    if money.held_cents:
        amounts["Held for approval"] = money.held_cents
    return _sums({**amounts, "Total": money.total_cents})


def books(totals: GetBooksResponse) -> str:
    in_tournaments = totals.in_tournaments_cents
    amounts = {
        "Players, available": totals.available_cents,
        "Players, at tables": totals.at_tables_cents - in_tournaments,
        **({"Players, in tournaments": in_tournaments} if in_tournaments else {}),
        "Players, held wins": totals.held_cents,
        **({"Players, in jackpots": totals.in_jackpots_cents} if totals.in_jackpots_cents else {}),
        **dict(sorted(totals.accounts.items())),
        "Sum": totals.sum_cents,
    }
    counts = (
        f"Players: {totals.players:,}. Hands settled: {totals.hands_settled:,}."
        f" Frozen tables: {totals.frozen_tables:,}."
    )
    return f"{_sums(amounts)}\n{counts}{' This is play money.' if totals.demo else ''}"


def limits(player_limits: GetLimitsResponse, calendar: Calendar) -> str:
    rows = []
    for limit in player_limits.limits:
        pending, change = limit.pending, ""
        if pending.effective_ms:
            most = _measure(limit.kind, pending.most) if pending.HasField("most") else "no limit"
            change = f"{most} from {when(pending.effective_ms, calendar)}"
        kind = enum_word(LimitKind, limit.kind)
        period = enum_word(LimitPeriod, limit.period)
        figures = [_measure(limit.kind, figure) for figure in (limit.most, limit.used)]
        rows.append([kind, period, *figures, change])
    text = columns(["Kind", "Period", "Limit", "Used", "Next"], rows, "No limit is set.")
    if player_limits.excluded_until_ms:
        text += f"\nSelf-excluded until {when(player_limits.excluded_until_ms, calendar)}."
    return text


def frozen_table(table: FrozenTable, calendar: Calendar) -> str:
    rows = (
        [
            str(each.sitting),
            each.player_id,
            format_money(each.booked_cents),
            format_money(each.counted_cents),
            "left" if each.left else "seated",
        ]
        for each in table.sittings
    )
    held = "".join(
        f"\nIt also holds {format_money(win.amount_cents)} from hand {win.hand} for sitting"
        f" {win.sitting}, unchecked. After a release, approve or reject that."
        for win in table.held_wins
    )
    return (
        f"{table.table_id}, frozen at hand {table.hand} since {when(table.since_ms, calendar)}\n"
        f"{table.fault}.\n"
        f"{columns(['Sitting', 'Player', 'In the ledger', 'By the table', 'Now'], rows)}\n"
        f"By the table's count, the house makes up {format_money(table.shortfall_cents)}.{held}"
    )


def _links(movement: Movement) -> dict[str, str]:
    """The receipts that a reversal ties this one to."""
    numbers = {
        "Reverses": movement.reverses,
        "Reversed by": movement.reversed_by,
        "In place of": movement.replaces,
    }
    return {label: f"receipt {number}" for label, number in numbers.items() if number}


def _note(movement: Movement) -> str:
    links = (f"{label} {receipt}" for label, receipt in _links(movement).items())
    tournament = movement.tournament_id and f"Tournament {movement.tournament_id}"
    place = tournament or movement.table_id or movement.reason
    return ". ".join(filter(None, [*links, place, _jackpot_play(movement.jackpot_play)]))


def _jackpot_play(play: JackpotPlay) -> str:
    if play.staked_cents:
        staked, paid = format_money(play.staked_cents), format_money(play.paid_cents)
        return f"Progressive bets {staked}, fixed prizes {paid}"
    return f"Jackpot drop {format_money(play.drop_cents)}" if play.drop_cents else ""


def _receipt_line(label: str, value: str) -> str:
    first, later = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    text = printable(value)
    return textwrap.fill(text, _RECEIPT_WIDTH, initial_indent=first, subsequent_indent=later)


def _kind(movement: Movement) -> str:
    return "Jackpot prize" if movement.jackpot_id else _MOVEMENTS.get(movement.kind, movement.kind)


def _measure(kind: int, figure: int) -> str:
    if kind != LIMIT_KIND_TIME:
        return format_money(figure)
    hours, minutes = divmod(figure // MINUTE_MS, 60)
    return f"{hours} h {minutes:02} min"


def _sums(amounts: dict[str, int], signed: str = "") -> str:
    """Lines up named amounts. The one named `signed` has a plus if it is positive."""
    figures = {
        name: ("+" if name == signed and cents > 0 else "") + format_money(cents)
        for name, cents in amounts.items()
    }
    name_width, width = max(14, *map(len, figures)), max(map(len, figures.values()))
    return "\n".join(f"{name:<{name_width}}  {text:>{width}}" for name, text in figures.items())
