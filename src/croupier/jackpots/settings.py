"""Which settings a jackpot may have, the usual ones, and which changes are worse for players."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from croupier.cards.card import parse_cards
from croupier.cards.ranking import BEST_RANK, rank
from croupier.games.grand_prix.progressive_odds import FIXED_LINES, losing_fault
from croupier.games.grand_prix.settings import check_best_first
from croupier.games.holdem.button import MAX_SEATS
from croupier.games.holdem.pots import BASIS_POINTS
from croupier.games.setting_checks import bad_setting, check_name, check_range, check_stake
from croupier.jackpots.odds import odds_of
from croupier.jackpots.reasons import JackpotReason
from croupier.refusals import Refused
from croupier.v1.jackpot_pb2 import BadBeatSettings, JackpotSettings, ProgressiveSettings

# In stakes, from four of a kind down to three of a kind.
STANDARD_PRIZES = (300, 50, 40, 30, 9)
FOUR_EIGHTS = parse_cards("8c 8d 8h 8s 2c")

# An id goes into NATS subjects as it is.
_JACKPOT_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")


def standard_progressive(stake_cents: int, name: str = "Progressive") -> JackpotSettings:
    settings = JackpotSettings(name=name, seed_cents=10_000 * stake_cents)
    settings.grand_prix.contribution_basis_points = 2_000
    settings.grand_prix.bet.stake_cents = stake_cents
    settings.grand_prix.bet.prizes_cents.extend(each * stake_cents for each in STANDARD_PRIZES)
    return settings


def standard_bad_beat(
    drop_cents: int, least_pot_cents: int, name: str = "Bad beat"
) -> JackpotSettings:
    """It has no seed."""
    shares = BadBeatSettings(
        paid_basis_points=7_000, loser_basis_points=5_000, winner_basis_points=2_500
    )
    shares.rules.drop_cents, shares.rules.least_pot_cents = drop_cents, least_pot_cents
    shares.rules.least_losing_hand, shares.rules.least_players = FOUR_EIGHTS, 4
    return JackpotSettings(name=name, holdem=shares)


def check_jackpot_id(jackpot_id: str) -> None:
    if not _JACKPOT_ID.fullmatch(jackpot_id):
        raise Refused(JackpotReason.BAD_JACKPOT_ID, f"{jackpot_id[:50]!r} is not")


def bad_jackpot_setting(key: str, cause: str, **bounds: str) -> Refused:
    """`key` is the field's path in the `JackpotSettings` message."""
    reason = JackpotReason.BAD_JACKPOT_SETTINGS
    return Refused(reason, f"{key} {cause}", key=key, cause=cause, **bounds)


def check_jackpot(settings: JackpotSettings) -> None:
    """Refuses with the metadata of a table's bad setting. The odds can take a moment of CPU."""
    try:
        _check(settings)
    except Refused as refused:
        raise bad_jackpot_setting(**refused.metadata) from None


def lowers_return(old: JackpotSettings, new: JackpotSettings) -> bool:
    """Whether any one part of a change is worse for players, whatever the other parts give."""
    return any(now < was for was, now in zip_longest(_benefits(old), _benefits(new), fillvalue=0))


def _benefits(settings: JackpotSettings) -> Sequence[float]:
    """Each figure that the return depends on, signed so that more is better."""
    shared = settings.seed_cents, -settings.reserve_basis_points
    ceiling = settings.ceiling_cents or float("inf")
    if settings.HasField("grand_prix"):
        bet = settings.grand_prix.bet
        envy = bet.royal_envy_cents, bet.straight_flush_envy_cents
        contribution = settings.grand_prix.contribution_basis_points
        return *shared, ceiling, contribution, *envy, *bet.prizes_cents
    rules = settings.holdem.rules
    qualifier = -rank(rules.least_losing_hand), -rules.least_players, rules.any_hole_cards
    # A larger or more frequent drop makes the same chance of the same meter cost more.
    cost = -rules.drop_cents, rules.least_pot_cents
    return *shared, ceiling, settings.holdem.paid_basis_points, *qualifier, *cost


def _check(settings: JackpotSettings) -> None:
    check_name(settings.name)
    check_stake("seed_cents", settings.seed_cents, 0, 1)
    check_range("reserve_basis_points", settings.reserve_basis_points, 0, BASIS_POINTS - 1)
    if settings.ceiling_cents:
        check_stake("ceiling_cents", settings.ceiling_cents, max(settings.seed_cents, 1), 1)
    match settings.WhichOneof("game"):
        case "grand_prix":
            _check_progressive(settings.grand_prix)
            if fault := losing_fault(*odds_of(settings)):
                raise bad_setting("grand_prix", fault)
        case "holdem":
            _check_bad_beat(settings.holdem)
        case _:
            raise bad_setting("game", "must be grand_prix or holdem")


def _check_progressive(progressive: ProgressiveSettings) -> None:
    bet, key = progressive.bet, "grand_prix.bet.prizes_cents"
    check_stake("grand_prix.bet.stake_cents", bet.stake_cents, 1, 1)
    if len(bet.prizes_cents) != len(FIXED_LINES):
        count = f"{len(FIXED_LINES)} prizes, from four of a kind down to three of a kind"
        raise bad_setting(key, f"must list {count}, not {len(bet.prizes_cents)}")
    for prize_cents in bet.prizes_cents:
        check_stake(key, prize_cents, 0, 1)
    check_best_first(key, bet.prizes_cents)
    check_stake("grand_prix.bet.royal_envy_cents", bet.royal_envy_cents, 0, 1)
    check_stake("grand_prix.bet.straight_flush_envy_cents", bet.straight_flush_envy_cents, 0, 1)
    contribution = progressive.contribution_basis_points
    check_range("grand_prix.contribution_basis_points", contribution, 1, BASIS_POINTS)


def _check_bad_beat(shares: BadBeatSettings) -> None:
    rules, loser = shares.rules, shares.loser_basis_points
    check_stake("holdem.rules.drop_cents", rules.drop_cents, 1, 1)
    # At least twice the drop, so that no pot is ever dropped whole.
    check_stake("holdem.rules.least_pot_cents", rules.least_pot_cents, 2 * rules.drop_cents, 1)
    _check_losing_hand(rules.least_losing_hand)
    check_range("holdem.rules.least_players", rules.least_players, 2, MAX_SEATS)
    check_range("holdem.paid_basis_points", shares.paid_basis_points, 1, BASIS_POINTS)
    check_range("holdem.loser_basis_points", loser, 1, BASIS_POINTS)
    check_range("holdem.winner_basis_points", shares.winner_basis_points, 0, BASIS_POINTS - loser)


def _check_losing_hand(cards: bytes) -> None:
    key = "holdem.rules.least_losing_hand"
    if len(cards) != 5 or len(set(cards)) != 5 or max(cards) >= 52:
        raise bad_setting(key, "must be five different cards")
    if rank(cards) == BEST_RANK:
        raise bad_setting(key, "must be a hand that can lose")
