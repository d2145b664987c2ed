"""The cage's commands for a player's limits and self-exclusion."""

from enum import StrEnum, auto
from typing import Annotated

import typer

from croupier.plurals import counted
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import TAKES_AN_AMOUNT, Player, player_id, player_name, wallet_at
from croupier_cli.options import Json, Yes
from croupier_cli.prompts import confirm
from croupier_ops.errors import UsageError

app = typer.Typer()


_CHANGES = {
    "binds_now": "The limit binds from now.",
    "loosens_later": "The looser limit takes effect in 24 hours. The old one binds until then.",
    "ends_later": "The limit ends in 24 hours, and binds until then.",
    "loosening_cancelled": "The limit stays as it is, and the change that waited is cancelled.",
    "same_as_before": "That limit was already in force, so nothing changed.",
    "none_to_remove": "There was no such limit, so nothing changed.",
}


class Kind(StrEnum):
    DEPOSIT = auto()
    LOSS = auto()
    TIME = auto()


class Period(StrEnum):
    DAY = auto()
    WEEK = auto()
    MONTH = auto()


@app.command()
@with_target
async def limits(target: Target, player: Player, as_json: Json = False) -> None:
    """Show a player's limits, how much of each is used, and any exclusion."""
    from croupier.client.wallet import Wallet
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    async with wallet_at(target, "cashier") as connection:
        calendar = await Wallet(connection).calendar()
        player_limits = await Wallet(connection).limits(await player_id(connection, player))
    show(player_limits, wallet_text.limits(player_limits, calendar), json=as_json)


@app.command(context_settings=TAKES_AN_AMOUNT)
@with_target
async def limit(
    target: Target,
    player: Player,
    kind: Annotated[Kind, typer.Argument(case_sensitive=False)],
    most: Annotated[str, typer.Argument(help="An amount, a time such as 90min or 2h, or: none.")],
    per: Annotated[Period, typer.Option(case_sensitive=False)] = Period.DAY,
    as_json: Json = False,
) -> None:
    """Set a player's limit. A tighter one binds at once, and a looser one after 24 hours."""
    from croupier.client.limit_change import limit_change
    from croupier.client.wallet import Wallet
    from croupier.v1.ledger_pb2 import LimitKind, LimitPeriod
    from croupier_cli.render import wallet_text
    from croupier_cli.render.text import show

    figure = _figure(kind, most)
    async with wallet_at(target, "cashier") as connection:
        calendar = await Wallet(connection).calendar()
        whose, wallet = await player_id(connection, player), Wallet(connection)
        before = await wallet.limits(whose)
        change = await wallet.set_limit(
            LimitKind.Value(f"LIMIT_KIND_{kind.name}"),
            LimitPeriod.Value(f"LIMIT_PERIOD_{per.name}"),
            figure,
            whose,
        )
        player_limits = await wallet.limits(whose)
    said = _CHANGES[limit_change(before, change)]
    show(player_limits, f"{said}\n{wallet_text.limits(player_limits, calendar)}", json=as_json)


@app.command()
@with_target
async def exclude(
    target: Target,
    player: Player,
    days: Annotated[int, typer.Option(min=1, max=36_500, help="The term.")],
    yes: Yes = False,
) -> None:
    """Record a player's self-exclusion. Nobody can shorten it, and it never blocks a payout."""
    from croupier.client.wallet import Wallet
    from croupier_ops.time_text import when

    async with wallet_at(target, "cashier") as connection:
        calendar = await Wallet(connection).calendar()
        whose = await player_id(connection, player)
        name, before = await player_name(connection, whose), await Wallet(connection).limits(whose)
        confirm(f"Exclude {name} for {counted(days, 'day')}", yes=yes)
        until_ms = await Wallet(connection).self_exclude(days, whose)
    until = when(until_ms, calendar)
    if until_ms > before.excluded_until_ms:
        print(f"{whose} is self-excluded until {until}.")
    else:
        print(f"Nothing changed: {whose} was already self-excluded until {until}.")


def _figure(kind: Kind, text: str) -> int | None:
    from croupier.money import parse_money
    from croupier.seeds.values import read_duration

    if text.strip().lower() == "none":
        return None
    if kind != Kind.TIME:
        return parse_money(text)
    try:
        return read_duration(text)
    except ValueError:
        raise UsageError(f"{text[:40]!r} is not a time such as 90min or 2h") from None
