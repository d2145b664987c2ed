"""Grand Prix's jackpot: the progressive bet."""

from collections.abc import Sequence
from fractions import Fraction

from croupier.games.grand_prix.progressive_odds import (
    FIXED_LINES,
    STRAIGHT_FLUSH_SHARE,
    Funding,
    Progressive,
    losing_fault,
)
from croupier.games.grand_prix.settings import MAX_SEATS, check_best_first
from croupier.games.setting_checks import bad_setting, check_range, check_stake
from croupier.jackpots.games.game import JackpotGame
from croupier.jackpots.prizes import ROYAL_FLUSH, STRAIGHT_FLUSH, Hits, shared
from croupier.money import BASIS_POINTS
from croupier.v1.jackpot_pb2 import JackpotClaim, JackpotPrize, JackpotSettings, ProgressiveBet
from croupier.v1.table_pb2 import TableSettings

# In stakes, from four of a kind down to three of a kind.
STANDARD_PRIZES = (300, 50, 40, 30, 9)


class ProgressiveJackpot(JackpotGame):
    kinds = ROYAL_FLUSH, STRAIGHT_FLUSH
    winning_kind = ROYAL_FLUSH

    def check(self, settings: JackpotSettings) -> None:
        progressive = settings.grand_prix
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
        if fault := losing_fault(*odds_of(settings)):
            raise bad_setting("grand_prix", fault)

    def benefits(self, settings: JackpotSettings) -> Sequence[int]:
        bet = settings.grand_prix.bet
        return settings.grand_prix.contribution_basis_points, *_envy(bet), *bet.prizes_cents

    def fixed(self, settings: JackpotSettings) -> dict[str, int]:
        return {"grand_prix.bet.stake_cents": settings.grand_prix.bet.stake_cents}

    def played_by(self, settings: JackpotSettings) -> ProgressiveBet:
        return settings.grand_prix.bet

    def chip_amounts(self, settings: JackpotSettings) -> Sequence[int]:
        bet = settings.grand_prix.bet
        return bet.stake_cents, *bet.prizes_cents, *_envy(bet)

    def copy_at(self, table: TableSettings) -> ProgressiveBet | None:
        return table.grand_prix.progressive if table.grand_prix.HasField("progressive") else None

    def set_copy(self, table: TableSettings, settings: JackpotSettings | None) -> None:
        if settings is None:
            table.grand_prix.ClearField("progressive")
        else:
            table.grand_prix.progressive.CopyFrom(self.played_by(settings))

    def amounts_fit(self, settings: JackpotSettings, claim: JackpotClaim) -> bool:
        most_cents = MAX_SEATS * settings.grand_prix.bet.stake_cents
        return 0 <= claim.staked_cents <= most_cents and not claim.drop_cents

    def contribution(self, settings: JackpotSettings, claim: JackpotClaim) -> tuple[int, int]:
        return claim.staked_cents, settings.grand_prix.contribution_basis_points

    def lesser_prizes(self, hits: Hits, meter_cents: int) -> list[JackpotPrize]:
        """Each straight flush takes a tenth of what the one before left, and they share the sum."""
        count = sum(hit.kind == STRAIGHT_FLUSH for hit in hits)
        pooled_cents = int(meter_cents * (1 - (1 - STRAIGHT_FLUSH_SHARE) ** count))
        return shared(hits, STRAIGHT_FLUSH, pooled_cents)

    def winning_prizes(
        self, settings: JackpotSettings, hits: Hits, meter_cents: int
    ) -> list[JackpotPrize]:
        return shared(hits, ROYAL_FLUSH, meter_cents)


def standard_progressive(stake_cents: int, name: str = "Progressive") -> JackpotSettings:
    settings = JackpotSettings(name=name, seed_cents=10_000 * stake_cents)
    settings.grand_prix.contribution_basis_points = 2_000
    settings.grand_prix.bet.stake_cents = stake_cents
    settings.grand_prix.bet.prizes_cents.extend(each * stake_cents for each in STANDARD_PRIZES)
    return settings


def odds_of(settings: JackpotSettings, seats: int = MAX_SEATS) -> tuple[Progressive, Funding]:
    """The settings in the terms of the odds. By default for a full table, where envy costs most."""
    bet = settings.grand_prix.bet
    return (
        Progressive(bet.stake_cents, tuple(bet.prizes_cents), _envy(bet), seats),
        Funding(
            settings.seed_cents,
            Fraction(settings.grand_prix.contribution_basis_points, BASIS_POINTS),
            Fraction(settings.reserve_basis_points, BASIS_POINTS),
            settings.ceiling_cents,
        ),
    )


def _envy(bet: ProgressiveBet) -> tuple[int, int]:
    return bet.royal_envy_cents, bet.straight_flush_envy_cents
