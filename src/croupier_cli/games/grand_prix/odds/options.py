"""From the command's options to the settings whose odds are wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from croupier.games.grand_prix.pay_table import STANDARD_PAYS, Line, ThreeCardLine
from croupier.games.grand_prix.settings import check_best_first, check_pays
from croupier.refusals import Refused
from croupier.seeds import read_table
from croupier.seeds.pay_tables import PayTables
from croupier.seeds.values import read_list, read_money
from croupier.v1.grand_prix_pb2 import GrandPrixSettings
from croupier_ops.errors import UsageError

_ONE_CENTS = 100


def starting_rules(table: Path | None) -> GrandPrixSettings:
    """The settings before the options change them. `max_bet_cents` holds the bet to work out."""
    if table is None:
        return GrandPrixSettings(pays=STANDARD_PAYS, max_bet_cents=_ONE_CENTS)
    settings = read_table(table)
    if not settings.HasField("grand_prix"):
        raise UsageError(f"{table} is not a Grand Prix table")
    return settings.grand_prix


def set_pays(rules: GrandPrixSettings, pays: str | None, three_card_pays: str | None) -> None:
    if pays is not None:
        rules.pays[:] = _read_pays("--pays", pays, Line)
    if three_card_pays is not None:
        odds = _read_pays("--three-card-pays", three_card_pays, ThreeCardLine)
        rules.three_card_bonus.pays[:] = odds


def set_five_card_bonus(rules: GrandPrixSettings, prizes: str | None, returned: bool) -> None:
    if prizes is not None:
        with reading("--five-card-prizes"):
            rules.five_card_bonus.prizes_cents[:] = read_list(prizes, read_money)
            # This also catches "20,000", which a list with commas reads as 20 and 0.
            check_best_first("prizes", rules.five_card_bonus.prizes_cents)
        if len(rules.five_card_bonus.prizes_cents) > Line.NOTHING:
            raise UsageError(f"--five-card-prizes must list at most {Line.NOTHING} prizes")
        rules.five_card_bonus.stake_cents = _ONE_CENTS
    if returned:
        if not rules.HasField("five_card_bonus"):
            raise UsageError("--stake-returned needs --five-card-prizes")
        rules.five_card_bonus.stake_returned = True


def set_cap(rules: GrandPrixSettings, cap: str | None, bet: str | None) -> None:
    if cap is not None:
        with reading("--cap"):
            rules.payout_cap.amount_cents = read_money(cap)
    if bet is not None:
        with reading("--bet"):
            rules.max_bet_cents = read_money(bet)
    if not rules.max_bet_cents:
        raise UsageError("--bet must be more than 0")


def _read_pays(option: str, typed: str, lines: type[Line | ThreeCardLine]) -> list[int]:
    with reading(option):
        pays = PayTables().read(typed, lines)
        check_pays(option, pays, lines.NOTHING)
    return pays


@contextmanager
def reading(option: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{option} {error}") from None
    except Refused as refused:
        raise UsageError(f"{option} {refused.metadata.get('cause', refused)}") from None
