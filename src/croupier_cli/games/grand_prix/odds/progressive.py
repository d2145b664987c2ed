"""The progressive bet's part of `croupier odds`: its options, its figures and its text."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from croupier.games.grand_prix.progressive_odds import (
    FIXED_LINES,
    Funding,
    Progressive,
    house_cost,
    long_run_return,
    losing_fault,
)
from croupier.games.grand_prix.settings import MAX_SEATS, check_best_first
from croupier.money import format_money
from croupier.plurals import counted
from croupier.seeds.values import read_list, read_money, read_number, read_percentage
from croupier_cli.games.grand_prix.odds.figures import Figures
from croupier_cli.games.grand_prix.odds.options import reading
from croupier_cli.games.grand_prix.odds.sheet import row
from croupier_ops.errors import UsageError

_SEED_STAKES = 10_000
_CONTRIBUTION = Fraction(1, 5)


class Typed(NamedTuple):
    """The options as they were typed, each named after its flag."""

    progressive: str | None
    progressive_stake: str | None
    envy: str | None
    players: str | None
    meter: str | None
    seed: str | None
    contribution: str | None
    reserve: str | None
    ceiling: str | None

    def read(self, name: str, reader: Callable[[object], int], default: int) -> int:
        text = getattr(self, name)
        with reading(_flag(name)):
            return default if text is None else reader(text)

    def prizes(self, name: str, hands: str, default: tuple[int, ...]) -> tuple[int, ...]:
        if (text := getattr(self, name)) is None:
            return default
        with reading(_flag(name)):
            prizes = tuple(read_list(text, read_money))
            if len(prizes) != len(default):
                raise ValueError(f"must list {len(default)} prizes, for {hands}")
            check_best_first(name, prizes)
        return prizes

    def part(self, name: str, default: Fraction) -> Fraction:
        part = Fraction(self.read(name, read_percentage, int(default * 10_000)), 10_000)
        if part > 1:
            raise UsageError(f"{_flag(name)} must be at most 100%")
        return part


def work_out(typed: Typed) -> Figures:
    """Empty if no progressive bet was asked for."""
    if typed.progressive is None:
        for name, text in typed._asdict().items():
            if text is not None:
                raise UsageError(f"{_flag(name)} needs --progressive, such as 300,50,40,30,9")
        return {}
    bet = _bet(typed, Progressive(1_00, (0,) * len(FIXED_LINES), seats=MAX_SEATS))
    funding = _funding(typed, Funding(_SEED_STAKES * bet.stake_cents, _CONTRIBUTION))
    meter_cents = typed.read("meter", read_money, funding.seed_cents)
    return {
        "progressive_return": float(bet.return_at(meter_cents)),
        "break_even_meter": float(bet.break_even_meter_cents / 100),
        "long_run_return": float(long_run_return(bet, funding)),
        "progressive": {
            **bet._asdict(),
            "meter_cents": meter_cents,
            "seed_cents": funding.seed_cents,
            "contribution": float(funding.contribution),
            "reserve_share": float(funding.reserve_share),
            "ceiling_cents": funding.ceiling_cents,
            "fixed_return": float(bet.fixed_return),
            "envy_return": float(bet.envy_return),
            "long_run_house_edge": float(1 - house_cost(bet, funding)),
            "refused_because": losing_fault(bet, funding),
        },
    }


def _bet(typed: Typed, start: Progressive) -> Progressive:
    stake_cents = typed.read("progressive_stake", read_money, start.stake_cents)
    if not stake_cents:
        raise UsageError("--progressive-stake must be more than 0")
    players = typed.read("players", read_number, start.seats)
    if not 1 <= players <= MAX_SEATS:
        raise UsageError(f"--players must be from 1 to {MAX_SEATS}")
    fixed = "four of a kind down to three of a kind"
    royal, straight = typed.prizes("envy", "a royal and a straight flush", start.envy_cents)
    prizes = typed.prizes("progressive", fixed, start.prizes_cents)
    return Progressive(stake_cents, prizes, (royal, straight), players)


def _funding(typed: Typed, start: Funding) -> Funding:
    funding = Funding(
        typed.read("seed", read_money, start.seed_cents),
        typed.part("contribution", start.contribution),
        typed.part("reserve", start.reserve_share),
        typed.read("ceiling", read_money, start.ceiling_cents),
    )
    if 0 < funding.ceiling_cents < funding.seed_cents:
        raise UsageError(f"--ceiling must be at least the seed, {format_money(funding.seed_cents)}")
    return funding


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_text(figures: Figures) -> str:
    found = figures["progressive"]
    money = {name: format_money(n) for name, n in found.items() if isinstance(n, int)}
    prizes = "/".join(format_money(cents).removesuffix(".00") for cents in found["prizes_cents"])
    funding = f"a seed of {money['seed_cents']} and a contribution of {found['contribution']:.2%}"
    if found["reserve_share"]:
        funding += f", {found['reserve_share']:.2%} of it to the reserve"
    if found["ceiling_cents"]:
        funding += f", under a ceiling of {money['ceiling_cents']}"
    lines = [
        f"Progressive bet of {money['stake_cents']}, with fixed prizes of {prizes}",
        row("Fixed prizes", f"return {found['fixed_return']:.4%}"),
    ]
    if any(found["envy_cents"]):
        players = counted(found["seats"], "player")
        lines += [row("Envy", f"returns {found['envy_return']:.4%} with {players}")]
    lines += [
        row("Return", f"{figures['progressive_return']:.4%} at a meter of {money['meter_cents']}"),
        row("Break-even meter", f"{figures['break_even_meter']:,.2f}"),
        row("Long-run return", f"{figures['long_run_return']:.2%}, with {funding}"),
        row("House edge", f"{found['long_run_house_edge']:.2%} in the long run"),
    ]
    if (unpaid := 1 - found["long_run_house_edge"] - figures["long_run_return"]) >= 0.0001:
        lines += [row("", f"The ceiling is so low that {unpaid:.2%} piles up in the overflow")]
    if fault := found["refused_because"]:
        lines += ["", f"A table would refuse this: it {fault}."]
    return "\n".join(lines)
