"""Jackpots in English: who hit one, and what it paid."""

from collections.abc import Iterator

from croupier.enum_words import enum_word
from croupier.money import format_money as money
from croupier.narration.phrases import Seats
from croupier.v1.jackpot_pb2 import JackpotClaim, JackpotMeter, JackpotPrizeKind, JackpotWin

_CAUSES = {
    "royal_flush": "a royal flush",
    "straight_flush": "a straight flush",
    "loser": "the beaten hand",
    "winner": "the winning hand",
    "table_share": "being dealt in",
}


def cause_of(kind: JackpotPrizeKind.ValueType) -> str:
    return _CAUSES[enum_word(JackpotPrizeKind, kind)]


def hit_with(win: JackpotWin) -> str:
    """The best that a win was paid for: "royal_flush", "straight_flush" or "bad_beat"."""
    words = {enum_word(JackpotPrizeKind, prize.kind) for prize in win.prizes}
    return next((word for word in ("royal_flush", "straight_flush") if word in words), "bad_beat")


def won_cents(win: JackpotWin) -> int:
    return sum(prize.amount_cents for prize in win.prizes)


def new_wins(before: JackpotMeter, after: JackpotMeter) -> list[JackpotWin]:
    """None are new the first time that a jackpot is seen."""
    if before.jackpot_id != after.jackpot_id:
        return []
    last = before.wins[-1].number if before.wins else 0
    return [win for win in after.wins if win.number > last]


def announcement(name: str, win: JackpotWin, own_table_id: str) -> str:
    place = "this table" if win.table_id == own_table_id else win.table_id
    hand = hit_with(win).replace("_", " ")
    return f"Jackpot! {name} pays {money(won_cents(win))} for a {hand} at {place}"


def hits(claim: JackpotClaim, seats: Seats) -> Iterator[str]:
    for hit in claim.hits:
        seat, cause = seats[hit.sitting], cause_of(hit.kind)
        yield f"Seat {seat} wins from the jackpot {claim.jackpot_id}, for {cause}"
