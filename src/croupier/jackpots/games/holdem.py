"""Hold'em's jackpot: the bad beat."""

from collections.abc import Sequence

from croupier.cards.card import parse_cards
from croupier.cards.ranking import BEST_RANK, rank
from croupier.games.holdem.button import MAX_SEATS
from croupier.games.setting_checks import bad_setting, check_range, check_stake
from croupier.jackpots.games.game import JackpotGame
from croupier.jackpots.prizes import LOSER, TABLE_SHARE, WINNER, Hits, shared
from croupier.money import BASIS_POINTS, MAX_CENTS
from croupier.v1.jackpot_pb2 import (
    BadBeatRules,
    BadBeatSettings,
    JackpotClaim,
    JackpotPrize,
    JackpotSettings,
)
from croupier.v1.table_pb2 import TableSettings

FOUR_EIGHTS = parse_cards("8c 8d 8h 8s 2c")


class BadBeatJackpot(JackpotGame):
    kinds = LOSER, WINNER, TABLE_SHARE
    winning_kind = LOSER

    def check(self, settings: JackpotSettings) -> None:
        shares = settings.holdem
        rules, loser = shares.rules, shares.loser_basis_points
        check_stake("holdem.rules.drop_cents", rules.drop_cents, 1, 1)
        # At least twice the drop, so that no pot is ever dropped whole.
        check_stake("holdem.rules.least_pot_cents", rules.least_pot_cents, 2 * rules.drop_cents, 1)
        _check_losing_hand(rules.least_losing_hand)
        check_range("holdem.rules.least_players", rules.least_players, 2, MAX_SEATS)
        check_range("holdem.paid_basis_points", shares.paid_basis_points, 1, BASIS_POINTS)
        check_range("holdem.loser_basis_points", loser, 1, BASIS_POINTS)
        check_range(
            "holdem.winner_basis_points", shares.winner_basis_points, 0, BASIS_POINTS - loser
        )

    def benefits(self, settings: JackpotSettings) -> Sequence[int]:
        rules = settings.holdem.rules
        qualifier = -rank(rules.least_losing_hand), -rules.least_players, rules.any_hole_cards
        # A larger or more frequent drop makes the same chance of the same meter cost more.
        cost = -rules.drop_cents, rules.least_pot_cents
        return settings.holdem.paid_basis_points, *qualifier, *cost

    def played_by(self, settings: JackpotSettings) -> BadBeatRules:
        return settings.holdem.rules

    def chip_amounts(self, settings: JackpotSettings) -> Sequence[int]:
        return [settings.holdem.rules.drop_cents]

    def copy_at(self, table: TableSettings) -> BadBeatRules | None:
        return table.holdem.bad_beat if table.holdem.HasField("bad_beat") else None

    def set_copy(self, table: TableSettings, settings: JackpotSettings | None) -> None:
        if settings is None:
            table.holdem.ClearField("bad_beat")
        else:
            table.holdem.bad_beat.CopyFrom(self.played_by(settings))

    def amounts_fit(self, settings: JackpotSettings, claim: JackpotClaim) -> bool:
        return 0 <= claim.drop_cents <= MAX_CENTS and not claim.staked_cents

    def contribution(self, settings: JackpotSettings, claim: JackpotClaim) -> tuple[int, int]:
        return claim.drop_cents, BASIS_POINTS

    def winning_prizes(
        self, settings: JackpotSettings, hits: Hits, meter_cents: int
    ) -> list[JackpotPrize]:
        terms, prizes = settings.holdem, []
        loser, winner = terms.loser_basis_points, terms.winner_basis_points
        shares = {LOSER: loser, WINNER: winner, TABLE_SHARE: BASIS_POINTS - loser - winner}
        for kind, share in shares.items():
            cents = meter_cents * terms.paid_basis_points * share // BASIS_POINTS**2
            prizes += shared(hits, kind, cents)
        return prizes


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


def _check_losing_hand(cards: bytes) -> None:
    key = "holdem.rules.least_losing_hand"
    if len(cards) != 5 or len(set(cards)) != 5 or max(cards) >= 52:
        raise bad_setting(key, "must be five different cards")
    if rank(cards) == BEST_RANK:
        raise bad_setting(key, "must be a hand that can lose")
