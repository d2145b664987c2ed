"""Whether a recorded hand is legal, and ends with the stacks that it says."""

from enum import StrEnum, auto
from math import gcd
from typing import NamedTuple

from croupier.phh.amounts import ONE, format_units, is_endless
from croupier.phh.faults import Illegal, Unsupported
from croupier.phh.record import Fields, Record, read_record
from croupier.phh.reenactment import Prize, Reenactment


class Verdict(StrEnum):
    AGREES = auto()
    DIFFERS = auto()
    NO_RESULT = auto()
    ILLEGAL = auto()
    UNSUPPORTED = auto()


class Outcome(NamedTuple):
    verdict: Verdict
    # Before rake, in the units of `amounts`. None unless the hand could be played to its end.
    finishing_stacks: list[int] | None = None
    reason: str | None = None  # given unless the hand agrees


def replay_hand(fields: Fields, chip: int | None = None) -> Outcome:
    """Without a `chip` here or in the hand, it is 1, or 0.01 where the hand has decimals."""
    try:
        return _judge(read_record(fields), chip)
    except Illegal as fault:
        return Outcome(Verdict.ILLEGAL, None, str(fault))
    except Unsupported as fault:
        return Outcome(Verdict.UNSUPPORTED, None, str(fault))


def _judge(record: Record, chip: int | None) -> Outcome:
    hand, recorded = Reenactment(record), record.finishing_stacks
    hand.play(record.actions)
    if awaited := hand.awaited():
        verdict = Verdict.NO_RESULT if recorded is None else Verdict.DIFFERS
        return Outcome(verdict, None, f"the actions stop early: {awaited}")
    chip = chip or record.chip
    if not chip and hand.betting.live > 1:
        chip = _usual_chip(record, hand)
    # A lone winner splits nothing, so any chip will do.
    stacks, prizes = hand.pay_out(chip or ONE)
    if recorded is None:
        return Outcome(Verdict.NO_RESULT, stacks, "the hand records no finishing stacks")
    if recorded != stacks and (
        reason := _difference(recorded, stacks, prizes, chip or _usual_chip(record, hand))
    ):
        return Outcome(Verdict.DIFFERS, stacks, reason)
    return Outcome(Verdict.AGREES, stacks)


def _usual_chip(record: Record, hand: Reenactment) -> int:
    bets = [player.staked_cents for player in hand.players]
    stacks = record.starting_stacks + (record.finishing_stacks or [])
    unit = gcd(ONE, record.stakes.small_bet_cents, *record.antes, *record.blinds, *stacks, *bets)
    return ONE if unit == ONE else ONE // 100


def _difference(recorded: list[int], stacks: list[int], prizes: list[Prize], chip: int) -> str:
    """Rake can come only out of winnings, and rooms differ on who gets a pot's odd chip."""
    for place, (written, stack) in enumerate(zip(recorded, stacks, strict=True)):
        if written == stack:
            continue
        won = [share for winner, share in prizes if winner == place]
        is_within = stack - sum(won) <= written <= stack + chip * len(won)
        if not is_within and not (is_endless(written) and is_endless(stack)):
            return (
                f"p{place + 1} finishes with {format_units(stack)} by the rules,"
                f" not {format_units(written)}"
            )
    surplus = sum(recorded) - sum(stacks)
    # Rounding each result may have added up to a unit.
    if surplus > len(stacks) and not is_endless(max(stacks)):
        return f"the finishing stacks hold {format_units(surplus)} more than the starting stacks"
    return ""
