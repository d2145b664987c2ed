"""What a player may put up at the start of a round."""

from croupier.games.grand_prix.reasons import GrandPrixReason
from croupier.games.setting_checks import check_whole_chips
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.table_pb2 import TableSettings

BETS = 3


def check_bets(
    settings: TableSettings,
    bet_cents: int,
    five_card_cents: int,
    three_card_cents: int,
    progressive_cents: int = 0,
) -> None:
    """Refuses stakes that the table does not take."""
    rules = settings.grand_prix
    _check_limits("each bet", bet_cents, rules.min_bet_cents, rules.max_bet_cents)
    check_whole_chips(bet_cents, settings.chip_cents)
    if five_card_cents:
        if not rules.HasField("five_card_bonus"):
            raise Refused(GrandPrixReason.BONUS_NOT_OFFERED, "the five-card bonus")
        stake_cents = rules.five_card_bonus.stake_cents
        _check_limits("the five-card bonus", five_card_cents, stake_cents, stake_cents)
    if three_card_cents:
        if not rules.HasField("three_card_bonus"):
            raise Refused(GrandPrixReason.BONUS_NOT_OFFERED, "the three-card bonus")
        least, most = rules.three_card_bonus.min_bet_cents, rules.three_card_bonus.max_bet_cents
        _check_limits("the three-card bonus", three_card_cents, least, most)
        check_whole_chips(three_card_cents, settings.chip_cents)
    if progressive_cents:
        if not rules.HasField("progressive"):
            raise Refused(GrandPrixReason.BONUS_NOT_OFFERED, "the progressive bet")
        stake_cents = rules.progressive.stake_cents
        _check_limits("the progressive bet", progressive_cents, stake_cents, stake_cents)


def _check_limits(what: str, cents: int, least_cents: int, most_cents: int) -> None:
    if least_cents <= cents <= most_cents:
        return
    least, most = format_money(least_cents), format_money(most_cents)
    allowed = least if least == most else f"from {least} to {most}"
    detail = f"{what} is {allowed}, not {format_money(cents)}"
    raise Refused(GrandPrixReason.BET_OUTSIDE_LIMITS, detail)
