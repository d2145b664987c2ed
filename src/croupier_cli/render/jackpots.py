"""Jackpots as text."""

from collections.abc import Iterable

from croupier.money import format_money
from croupier.seeds.jackpots import jackpot_as_toml
from croupier.v1.jackpot_service_pb2 import Jackpot
from croupier_cli.render.text import columns


def jackpots_text(jackpots: Iterable[Jackpot]) -> str:
    headings = ["Jackpot", "Name", "Meter", "Reserve", "Overflow", "Prizes", ""]
    return columns(headings, map(_row, jackpots), "No jackpot is open.")


def _row(jackpot: Jackpot) -> list[str]:
    funds = jackpot.funds
    amounts = funds.meter_cents, funds.reserve_cents, funds.overflow_cents, jackpot.prizes_cents
    note = "a change waits for the next win" if jackpot.HasField("next_settings") else ""
    if jackpot.successor_id:
        note = f"retired into {jackpot.successor_id}"
    return [jackpot.jackpot_id, jackpot.settings.name, *map(format_money, amounts), note]


def settings_text(jackpot: Jackpot) -> str:
    """The settings as a file, and as comments any that wait."""
    text = jackpot_as_toml(jackpot.settings)
    if jackpot.HasField("next_settings"):
        lines, coming = text.splitlines(), jackpot_as_toml(jackpot.next_settings).splitlines()
        text += "\n# From the next win:\n"
        text += "".join(f"# {line}\n" for line in coming if line not in lines)
    return text
