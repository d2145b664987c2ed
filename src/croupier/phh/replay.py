"""Whether a recorded hand is legal, and ends with the result that it says."""

from enum import StrEnum, auto
from math import gcd
from typing import NamedTuple

from croupier.phh.amounts import ONE, format_units, is_endless
from croupier.phh.faults import Illegal, Unsupported
from croupier.phh.record import Fields, Record, read_record
from croupier.phh.replayer import Payout, Prize, Replayer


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
    """Plays a recorded hand, and compares the result with the one recorded.

    Without a `chip` here or in the hand, the chip is 1, or 0.01 where the hand has decimals.
    """
    try:
        return _judge(read_record(fields), chip)
    except Illegal as fault:
        return Outcome(Verdict.ILLEGAL, None, str(fault))
    except Unsupported as fault:
        return Outcome(Verdict.UNSUPPORTED, None, str(fault))


def _judge(record: Record, chip: int | None) -> Outcome:
    hand, recorded, winnings = Replayer(record), record.finishing_stacks, record.winnings
    hand.play(record.actions)
    if awaited := hand.awaited():
        if _stops_here(record, hand):
            return Outcome(Verdict.AGREES)
        verdict = Verdict.DIFFERS if recorded or winnings else Verdict.NO_RESULT
        return Outcome(verdict, None, f"the actions stop early: {awaited}")
    chip = chip or record.chip
    if not chip and hand.betting.live > 1:
        chip = _usual_chip(record, hand)
    try:
        # A lone winner splits nothing, so any chip will do.
        payout = hand.pay_out(chip or ONE)
    except Unsupported:
        if _stops_here(record, hand):
            return Outcome(Verdict.AGREES)
        raise
    stacks = payout.stacks
    if not (recorded or winnings):
        return Outcome(
            Verdict.NO_RESULT, stacks, "the hand records no finishing stacks or winnings"
        )
    reason = ""
    if recorded and recorded != stacks:
        reason = _difference(recorded, stacks, payout.prizes, chip or _usual_chip(record, hand))
    if winnings and not reason:
        reason = _excess_winnings(winnings, payout, chip or 0)
    return Outcome(Verdict.DIFFERS, stacks, reason) if reason else Outcome(Verdict.AGREES, stacks)


def _stops_here(record: Record, hand: Replayer) -> bool:
    """Whether the recorded stacks are those of this moment. A history may stop anywhere."""
    recorded = record.finishing_stacks
    return recorded is not None and not record.winnings and hand.is_at(recorded)


def _usual_chip(record: Record, hand: Replayer) -> int:
    bets = [player.staked_cents for player in hand.players]
    stacks = record.starting_stacks + (record.finishing_stacks or record.winnings or [])
    unit = gcd(ONE, record.stakes.small_bet_cents, *record.antes, *record.blinds, *stacks, *bets)
    return ONE if unit == ONE else ONE // 100


def _excess_winnings(winnings: list[int], payout: Payout, chip: int) -> str:
    """Why the recorded winnings are more than the rules give, or "" if they are not.

    They may be less, being after rake. Some sites count an uncalled bet in them.
    """
    total = payout.uncalled
    due, odd_chips = [0] * len(winnings), [0] * len(winnings)
    for place, share in payout.prizes:
        total += share
        due[place] += share
        odd_chips[place] += chip
    for place, written in enumerate(winnings):
        uncalled = payout.uncalled if place == payout.bettor else 0
        if written > due[place] + odd_chips[place] + uncalled:
            return (
                f"p{place + 1} wins {format_units(due[place])} by the rules,"
                f" not {format_units(written)}"
            )
    # Rounding each share may have added up to a unit.
    if (surplus := sum(winnings) - total) > len(winnings):
        return f"the winnings are {format_units(surplus)} more than the pots"
    return ""


def _difference(recorded: list[int], stacks: list[int], prizes: list[Prize], chip: int) -> str:
    """Why the recorded stacks cannot be right, or "" if they can.

    A winner may have less because of rake, or a chip more since card rooms differ on odd chips.
    """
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
