"""The part of a jackpot's settings that a table plays by, which its own settings carry a copy of.

With the copy in its own events, a table never waits for the pool, and its hands replay alone.
"""

from collections.abc import Mapping

from google.protobuf.message import Message

from croupier.games.setting_checks import bad_setting
from croupier.jackpots.games.registry import jackpot_game
from croupier.jackpots.pools import present_id
from croupier.money import format_money
from croupier.v1.jackpot_pb2 import JackpotSettings, JackpotTerms
from croupier.v1.table_pb2 import TableSettings

Known = Mapping[str, JackpotTerms]


def played_by(jackpot: JackpotSettings) -> Message:
    return jackpot_game(jackpot).played_by(jackpot)


def copy_at(table: TableSettings) -> Message | None:
    """Settings that name no game have no copy. The check of a table's settings refuses them."""
    return jackpot_game(table).copy_at(table) if table.WhichOneof("game") else None


def check_can_join(table: TableSettings, known: Known) -> None:
    """Refuses a table's settings that name a jackpot which it cannot play for."""
    if table.jackpot_id and (cause := _misfit(table, table.jackpot_id, known)):
        raise bad_setting("jackpot_id", cause)


def with_jackpot(table: TableSettings, known: Known) -> TableSettings:
    """The settings with the present terms of their jackpot. If they have them, the same object.

    A table whose jackpot is not yet opened, or does not fit it, gets none and offers nothing.
    """
    jackpot_id = present_id(known, table.jackpot_id)
    jackpot = None if _misfit(table, jackpot_id, known) else known[jackpot_id].settings
    due = None if jackpot is None else played_by(jackpot)
    if jackpot_id == table.jackpot_id and due == copy_at(table):
        return table
    settings = TableSettings()
    settings.CopyFrom(table)
    settings.jackpot_id = jackpot_id
    jackpot_game(table).set_copy(settings, jackpot)
    return settings


def _misfit(table: TableSettings, jackpot_id: str, known: Known) -> str | None:
    if (terms := known.get(jackpot_id)) is None:
        return f"must be one of the floor's jackpots, not {jackpot_id[:50]!r}"
    if terms.successor_id:
        return f"is retired: its money went to {terms.successor_id}"
    if terms.settings.WhichOneof("game") != table.WhichOneof("game"):
        return "is a jackpot of another game"
    for cents in jackpot_game(table).chip_amounts(terms.settings):
        if cents % table.chip_cents:
            chips = f"a whole number of {format_money(table.chip_cents)} chips"
            return f"has the amount {format_money(cents)}, which is not {chips}"
    return None
