"""The bad-beat jackpot at the table: the drop, and which showdowns win."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from croupier.cards.ranking import rank
from croupier.games.holdem.pots import Pot
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.events_pb2 import Showdown
from croupier.v1.holdem_pb2 import HoldemResult
from croupier.v1.jackpot_pb2 import (
    JACKPOT_PRIZE_KIND_LOSER,
    JACKPOT_PRIZE_KIND_TABLE_SHARE,
    JACKPOT_PRIZE_KIND_WINNER,
    BadBeatRules,
    JackpotClaim,
)
from croupier.v1.table_pb2 import TableSettings


def drop_due(rules: BadBeatRules, board: bytes, pots_cents: int) -> int:
    """`pots_cents` is all the pots before rake, without a bet that nobody called."""
    return rules.drop_cents if board and pots_cents >= rules.least_pot_cents else 0


def take_drop(rules: BadBeatRules, board: bytes, pots: Sequence[Pot]) -> None:
    """Takes the drop from the main pot, and only what that lacks from the side pots."""
    left_cents = drop_due(rules, board, sum([pot.amount_cents for pot in pots]))
    for pot in pots:
        pot.drop_cents = min(left_cents, pot.amount_cents - pot.rake_cents)
        left_cents -= pot.drop_cents


def bad_beat_hits(
    rules: BadBeatRules, board: bytes, cards: Mapping[int, bytes], dealt_in: Collection[int]
) -> list[JackpotClaim.Hit]:
    """Everyone who shares a bad beat, or nobody. `cards` has the hands at the showdown.

    The best hand must qualify, and the loser is the best qualifying hand below it. Players whose
    hands tie share their part.
    """
    if len(cards) < 2 or len(dealt_in) < rules.least_players:
        return []
    ranks = {sitting: rank(own + board) for sitting, own in cards.items()}
    least, best = rank(rules.least_losing_hand), max(ranks.values())
    qualified = {
        sitting: own_rank
        for sitting, own_rank in sorted(ranks.items())
        if own_rank >= least
        and (rules.any_hole_cards or _both_play(cards[sitting], board, own_rank))
    }
    beaten = max((each for each in qualified.values() if each < best), default=0)
    losers = [sitting for sitting, each in qualified.items() if each == beaten]
    winners = [sitting for sitting, each in qualified.items() if each == best]
    if not (losers and winners):
        return []
    sharers = (
        (JACKPOT_PRIZE_KIND_LOSER, losers),
        (JACKPOT_PRIZE_KIND_WINNER, winners),
        (JACKPOT_PRIZE_KIND_TABLE_SHARE, sorted(set(dealt_in).difference(losers, winners))),
    )
    return [JackpotClaim.Hit(sitting=each, kind=kind) for kind, group in sharers for each in group]


def bad_beat_claim(
    jackpot_id: str, pots: Sequence[HoldemResult.Pot], hits: Sequence[JackpotClaim.Hit]
) -> JackpotClaim | None:
    """Each pot's drop counts as its winners'. Odd cents go to the first of them."""
    drops = Counter[int]()
    for pot in pots:
        for place, share in enumerate(pot.winners if pot.drop_cents else ()):
            cents, odd_cents = divmod(pot.drop_cents, len(pot.winners))
            drops[share.sitting] += cents + (place < odd_cents)
    if not (drops or hits):
        return None
    claim = JackpotClaim(jackpot_id=jackpot_id, drop_cents=drops.total(), hits=hits)
    for sitting, cents in drops.items():
        claim.parts.add(sitting=sitting).play.drop_cents = cents
    return claim


def bad_beat_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    """What is wrong with a showdown's claim, by its own pots and the hands that it shows."""
    if not settings.holdem.HasField("bad_beat"):
        return "The table has no jackpot" if showdown.HasField("jackpot") else None
    rules, board, results = settings.holdem.bad_beat, showdown.board, showdown.results
    drop_cents = drop_due(rules, board, sum([pot.amount_cents for pot in showdown.holdem.pots]))
    if (stated_cents := showdown.jackpot.drop_cents) != drop_cents:
        return f"The drop is {format_money(drop_cents)}, not {format_money(stated_cents)}"
    shown = {result.sitting: result.cards for result in results if result.cards}
    try:
        hits = bad_beat_hits(rules, board, shown, [result.sitting for result in results])
    except Refused as refused:
        return refused.message
    stated = showdown.jackpot if showdown.HasField("jackpot") else None
    if stated != bad_beat_claim(settings.jackpot_id, showdown.holdem.pots, hits):
        return "The shown hands do not bear out the claim on the jackpot"
    return None


def _both_play(own: bytes, board: bytes, own_rank: int) -> bool:
    """Whether the hand is worse without either card. One that only ties a board card is not."""
    return all(rank(bytes([card]) + board) < own_rank for card in own)
