"""What a Grand Prix round adds to each pay table's actual and theoretical return."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.odds import Spread, five_card_bonus_odds, odds, three_card_bonus_odds
from croupier.money import format_money
from croupier.v1.events_pb2 import Showdown
from croupier.v1.grand_prix_pb2 import GrandPrixSettings

# The theoretical net is tallied in millionths of a cent.
MICRO = 1_000_000


class Terms(NamedTuple):
    """A pay table's name, and for each cent bet its mean, standard deviation and top prize."""

    name: str
    mean: float
    deviation: float
    top_prize: float


def tally_round(
    rules: GrandPrixSettings, showdown: Showdown
) -> Iterator[tuple[str, dict[str, int]]]:
    encoded = rules.SerializeToString()
    bets: dict[str, list[tuple[Terms, int, int]]] = defaultdict(list)
    for player in showdown.grand_prix.players:
        for terms_of, cents, net_cents in (
            (_main_terms, player.bet_cents, player.bets_net_cents),
            (_five_card_terms, player.five_card_bonus_cents, player.five_card_bonus_net_cents),
            (_three_card_terms, player.three_card_bonus_cents, player.three_card_bonus_net_cents),
        ):
            if cents > 0:
                terms = terms_of(encoded, cents)
                bets[terms.name].append((terms, cents, net_cents))
    for name, placed in bets.items():
        yield name, {
            "bets": len(placed),
            "base": sum(cents for _, cents, _ in placed),
            "net": sum(net_cents for _, _, net_cents in placed),
            "theory": round(sum(terms.mean * cents for terms, cents, _ in placed) * MICRO),
            # Seats share the common cards, so deviations add within a round, and variances across.
            "variance": round(sum(terms.deviation * cents for terms, cents, _ in placed) ** 2),
            "top_prizes": round(sum(terms.top_prize * cents for terms, cents, _ in placed)),
        }  # fmt: skip


@lru_cache(1024)
def _main_terms(encoded: bytes, cents: int) -> Terms:
    rules = GrandPrixSettings.FromString(encoded)
    name, top_prize, cap_cents = (
        _slashed(rules.pays),
        BETS * max(rules.pays),
        rules.payout_cap.amount_cents,
    )
    spread = odds(tuple(rules.pays), cents, cap_cents).spread
    if cap_cents:
        return _terms(
            f"{name} up to {format_money(cap_cents)}", spread, min(top_prize, cap_cents / cents)
        )
    return _terms(name, spread, top_prize)


@lru_cache(1024)
def _five_card_terms(encoded: bytes, cents: int) -> Terms:
    bonus = GrandPrixSettings.FromString(encoded).five_card_bonus
    prizes = _slashed(format_money(prize).replace(",", "") for prize in bonus.prizes_cents)
    name = f"five-card bonus {prizes} for {format_money(cents)}{' returned' * bonus.stake_returned}"
    return _terms(name, five_card_bonus_odds(bonus), max(bonus.prizes_cents) / cents)


@lru_cache(1024)
def _three_card_terms(encoded: bytes, cents: int) -> Terms:
    pays = tuple(GrandPrixSettings.FromString(encoded).three_card_bonus.pays)
    return _terms(f"three-card bonus {_slashed(pays)}", three_card_bonus_odds(pays), max(pays))


def _terms(name: str, spread: Spread, top_prize: float) -> Terms:
    return Terms(name, float(spread.mean), spread.standard_deviation, top_prize)


def _slashed(pays: Iterable[object]) -> str:
    return "/".join(map(str, pays))
