"""The part of a jackpot's settings that a table plays by, which its own settings carry a copy of.

With the copy in its own events, a table never waits for the pool, and its hands replay alone.
"""

from collections.abc import Mapping

from croupier.games.setting_checks import bad_setting
from croupier.jackpots.pools import present_id
from croupier.money import format_money
from croupier.v1.jackpot_pb2 import BadBeatRules, JackpotSettings, JackpotTerms, ProgressiveBet
from croupier.v1.table_pb2 import TableSettings

Known = Mapping[str, JackpotTerms]
PlayedBy = ProgressiveBet | BadBeatRules


def played_by(jackpot: JackpotSettings) -> PlayedBy:
    return jackpot.grand_prix.bet if jackpot.HasField("grand_prix") else jackpot.holdem.rules


def copy_at(table: TableSettings) -> PlayedBy | None:
    if table.grand_prix.HasField("progressive"):
        return table.grand_prix.progressive
    return table.holdem.bad_beat if table.holdem.HasField("bad_beat") else None


def check_can_join(table: TableSettings, known: Known) -> None:
    """Refuses a table's settings that name a jackpot which it cannot play for."""
    if table.jackpot_id and (cause := _misfit(table, table.jackpot_id, known)):
        raise bad_setting("jackpot_id", cause)


def with_jackpot(table: TableSettings, known: Known) -> TableSettings:
    """The settings with the present terms of their jackpot. If they have them, the same object.

    A table whose jackpot is not yet opened, or does not fit it, gets none and offers nothing.
    """
    jackpot_id = present_id(known, table.jackpot_id)
    due = None if _misfit(table, jackpot_id, known) else played_by(known[jackpot_id].settings)
    if jackpot_id == table.jackpot_id and due == copy_at(table):
        return table
    settings = TableSettings()
    settings.CopyFrom(table)
    settings.jackpot_id = jackpot_id
    if isinstance(due, ProgressiveBet):
        settings.grand_prix.progressive.CopyFrom(due)
    elif due is not None:
        settings.holdem.bad_beat.CopyFrom(due)
    elif settings.HasField("grand_prix"):
        settings.grand_prix.ClearField("progressive")
    elif settings.HasField("holdem"):
        settings.holdem.ClearField("bad_beat")
    return settings


def _misfit(table: TableSettings, jackpot_id: str, known: Known) -> str | None:
    if (terms := known.get(jackpot_id)) is None:
        return f"must be one of the floor's jackpots, not {jackpot_id[:50]!r}"
    if terms.successor_id:
        return f"is retired: its money went to {terms.successor_id}"
    if terms.settings.WhichOneof("game") != table.WhichOneof("game"):
        return "is a jackpot of another game"
    bet, drop_cents = terms.settings.grand_prix.bet, terms.settings.holdem.rules.drop_cents
    envy = bet.royal_envy_cents, bet.straight_flush_envy_cents
    for cents in (drop_cents, bet.stake_cents, *bet.prizes_cents, *envy):
        if cents % table.chip_cents:
            chips = f"a whole number of {format_money(table.chip_cents)} chips"
            return f"has the amount {format_money(cents)}, which is not {chips}"
    return None
