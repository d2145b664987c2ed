"""Grand Prix's `GameReporting`: its pay tables' returns, and how often each line is dealt."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from croupier.games.events import Fact
from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.odds import Spread, five_card_bonus_odds, odds, three_card_bonus_odds
from croupier.games.grand_prix.pay_table import HANDS_BY_LINE, Line, line_of
from croupier.games.grand_prix.progressive_odds import Progressive, house_cost
from croupier.games.grand_prix.receipt import DealReceipt
from croupier.games.table.state import Table
from croupier.jackpots.games.grand_prix import odds_of
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.grand_prix_pb2 import GrandPrixResult, GrandPrixSettings
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.ledger_pb2 import JackpotPlayed
from croupier.v1.table_pb2 import TableSettings
from croupier_auditor.games.figures import MICRO, Category, JackpotBetFigures, Rating, ReturnFigures

_LABELS = {Line.HIGH_PAIR: "pair of tens or better", Line.NOTHING: "anything lower"}


class Terms(NamedTuple):
    """A pay table's name, and for each cent bet its mean, standard deviation and top prize."""

    name: str
    mean: float
    deviation: float
    top_prize: float


def categories() -> Mapping[str, Category]:
    hands = sum(HANDS_BY_LINE.values())
    return {
        line.name: Category(
            _LABELS.get(line, line.name.lower().replace("_", " ")), HANDS_BY_LINE[line] / hands
        )
        for line in Line
    }


def category_dealt(showdown: Showdown) -> str | None:
    """Counts only the first player's hand: seats share cards, so theirs are not independent."""
    return line_of(showdown.results[0].rank).name


def cards_by_chance(showdown: Showdown) -> bytes:
    return showdown.board + b"".join(result.cards for result in showdown.results)


def hand_history(table: Table, facts: Sequence[Fact], secret: bytes) -> str | None:
    return None


def receipt(events: Sequence[TableEvent], cards: Mapping[int, bytes]) -> str:
    if events[0].hand_started.settings.cards:
        return ""
    try:
        return replace(DealReceipt.from_events(events), cards=cards).to_json()
    except Refused:
        # The round's secret was lost, or its events break the rules. It can still be replayed.
        return ""


def returns(settings: TableSettings, showdown: Showdown) -> Iterator[ReturnFigures]:
    encoded = settings.grand_prix.SerializeToString()
    bets: dict[str, list[tuple[Terms, int, int]]] = defaultdict(list)
    for player in showdown.grand_prix.players:
        for terms, cents, net_cents in _bets_of(encoded, player):
            bets[terms.name].append((terms, cents, net_cents))
    for name, placed in bets.items():
        yield name, _tallies(placed)


def jackpot_figures(
    settings: JackpotSettings, meter_cents: int, played: JackpotPlayed
) -> JackpotBetFigures:
    """The return is expected at this meter. The loss is what the house keeps in the long run."""
    plays = {part.sitting: part.play for part in played.claim.parts if part.play.staked_cents > 0}
    if not plays:
        return JackpotBetFigures([], {})
    bet, edge = _progressive(settings.SerializeToString(), len(plays))
    name = f"progressive bet on {played.claim.jackpot_id}"
    spread = Spread(bet.return_at(meter_cents) - 1, bet.variance_at(meter_cents))
    terms = _terms(name, spread, max(meter_cents, *bet.prizes_cents) / bet.stake_cents)
    won = {prize.sitting: prize.amount_cents for prize in played.prizes}
    placed = [
        (terms, play.staked_cents, play.paid_cents + won.get(sitting, 0) - play.staked_cents)
        for sitting, play in plays.items()
    ]
    losses = {sitting: round(edge * play.staked_cents * MICRO) for sitting, play in plays.items()}
    return JackpotBetFigures([(name, _tallies(placed))], losses)


def ratings(settings: TableSettings, showdown: Showdown) -> Mapping[int, Rating]:
    encoded, rated = settings.grand_prix.SerializeToString(), {}
    for player in showdown.grand_prix.players:
        bonuses_cents = player.five_card_bonus_cents + player.three_card_bonus_cents
        staked_cents = player.bet_cents * player.bets_in_play + bonuses_cents
        staked_cents += player.progressive_cents
        expected_cents = sum(terms.mean * cents for terms, cents, _ in _bets_of(encoded, player))
        rated[player.sitting] = Rating(staked_cents, 0, -round(expected_cents * MICRO))
    return rated


def _tallies(placed: Sequence[tuple[Terms, int, int]]) -> dict[str, int]:
    """Of one round's bets on one pay table, each with its terms, its base bet and its net."""
    return {
        "bets": len(placed),
        "base": sum(cents for _, cents, _ in placed),
        "net": sum(net_cents for _, _, net_cents in placed),
        "theory": round(sum(terms.mean * cents for terms, cents, _ in placed) * MICRO),
        # Seats share the common cards, so deviations add within a round, and variances across.
        "variance": round(sum(terms.deviation * cents for terms, cents, _ in placed) ** 2),
        "top_prizes": round(sum(terms.top_prize * cents for terms, cents, _ in placed)),
    }


@lru_cache(1024)
def _progressive(encoded: bytes, seats: int) -> tuple[Progressive, float]:
    """The bet when that many make it, and the house's edge on it in the long run."""
    bet, funding = odds_of(JackpotSettings.FromString(encoded), seats)
    return bet, float(1 - house_cost(bet, funding))


def _bets_of(encoded: bytes, player: GrandPrixResult.Player) -> Iterator[tuple[Terms, int, int]]:
    """The terms, the base bet and the net of the main game, and of each bonus that was bet on."""
    for terms_of, cents, net_cents in (
        (_main_terms, player.bet_cents, player.bets_net_cents),
        (_five_card_terms, player.five_card_bonus_cents, player.five_card_bonus_net_cents),
        (_three_card_terms, player.three_card_bonus_cents, player.three_card_bonus_net_cents),
    ):
        if cents > 0:
            yield terms_of(encoded, cents), cents, net_cents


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
