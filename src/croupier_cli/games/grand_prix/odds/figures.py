"""The figures that `croupier odds` gives, in the shape of its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from croupier.games.grand_prix.best_play import best_play, first_ride_hands
from croupier.games.grand_prix.odds import (
    Odds,
    Spread,
    five_card_bonus_odds,
    odds,
    three_card_bonus_odds,
)
from croupier.games.grand_prix.pay_table import (
    HANDS_BY_LINE,
    HANDS_BY_THREE_CARD_LINE,
    Line,
    ThreeCardLine,
)
from croupier.games.grand_prix.settings import return_fault
from croupier.v1.grand_prix_pb2 import FiveCardBonus, GrandPrixSettings

Figures = dict[str, Any]

_AnyLine = TypeVar("_AnyLine", Line, ThreeCardLine)


def work_out(rules: GrandPrixSettings) -> Figures:
    pays, cap_cents = tuple(rules.pays), rules.payout_cap.amount_cents
    best = odds(pays, rules.max_bet_cents, cap_cents)
    figures: Figures = {
        "pays": pays,
        **_spread(best.spread),
        "return_to_player": {per: float(part) for per, part in best.returns_to_player.items()},
        "average_bets_in_play": float(best.average_bets_in_play),
        "refused_because": return_fault(best.house_edge),
        "hands": _hands(HANDS_BY_LINE, pays),
        "best_play": _best_play(best),
    }
    if cap_cents:
        figures["cap"] = {
            "cap_cents": cap_cents,
            "shared": rules.payout_cap.shared,
            "bet_cents": rules.max_bet_cents,
            "house_edge_without": float(odds(pays).house_edge),
        }
    if rules.HasField("five_card_bonus"):
        figures["five_card_bonus"] = _five_card_bonus(rules.five_card_bonus)
    if three_card_pays := tuple(rules.three_card_bonus.pays):
        figures["three_card_bonus"] = {
            **_spread(three_card_bonus_odds(three_card_pays)),
            "hands": _hands(HANDS_BY_THREE_CARD_LINE, three_card_pays),
        }
    return figures


def _spread(spread: Spread) -> Figures:
    edge = spread.house_edge
    return {
        "house_edge": float(edge),
        "house_edge_fraction": {"numerator": edge.numerator, "denominator": edge.denominator},
        "variance": float(spread.variance),
        "standard_deviation": spread.standard_deviation,
    }


def _hands(counts: Mapping[_AnyLine, int], pays: Sequence[float]) -> list[Figures]:
    total = sum(counts.values())
    return [
        {
            "hand": line.name.lower(),
            "pays": pays[line] if line < len(pays) else None,
            "count": count,
            "probability": count / total,
        }
        for line, count in counts.items()
    ]


def _best_play(best: Odds) -> Figures:
    play = best_play(best)
    return {
        "bet_1_rides_on_hands": first_ride_hands(best),
        "bet_1": play.first,
        "bet_2_after_withdrawing": play.second_after_withdrawal,
        "bet_2_after_riding": play.second_after_ride,
    }


def _five_card_bonus(bonus: FiveCardBonus) -> Figures:
    return {
        **_spread(five_card_bonus_odds(bonus)),
        "stake_returned": bonus.stake_returned,
        "hands": _hands(HANDS_BY_LINE, [prize / bonus.stake_cents for prize in bonus.prizes_cents]),
    }
