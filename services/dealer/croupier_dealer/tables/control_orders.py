"""What a table has yet to do about the control log: bars, sign-outs, freezes, jackpots and more."""

from croupier.games.events import Fact
from croupier.games.game import Sitting
from croupier.games.table import dealing, pit, seating
from croupier.games.table.state import Table
from croupier.jackpots.tables import with_jackpot
from croupier.runtime.control import Control
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED


def due_facts(table: Table, control: Control) -> list[Fact]:
    if table.settings.tournament_id:
        # Nobody leaves a tournament. A barred player is blinded off.
        present = [each for each in table.sittings.values() if not each.sitting_out]
        return [seating.sit_out(table, s.id) for s in present if control.is_barred(s.player_id)]
    facts = [
        seating.leave(table, sitting.id, finish_hand=True)
        for sitting in table.sittings.values()
        if not sitting.leaving and _must_leave(sitting, control)
    ]
    if table.croupier_id and (
        control.shut or control.revocations.left_since(table.croupier_id, table.croupier_position)
    ):
        facts.append(dealing.leave_table(table))
    if (frozen := table.id in control.frozen) != table.frozen:
        facts.append(pit.set_frozen(frozen))
    if table.settings.jackpot_id:
        facts += _jackpot_facts(table, control)
    return facts


def _jackpot_facts(table: Table, control: Control) -> list[Fact]:
    """Schedules the jackpot's present terms. The pit's own change, if one waits, goes first."""
    if table.next_settings is not None or table.status == TABLE_STATUS_CLOSED:
        return []
    settings = with_jackpot(table.settings, control.jackpots)
    return [] if settings is table.settings else [pit.change_settings(table, settings)]


def _must_leave(sitting: Sitting, control: Control) -> bool:
    if control.shut or control.is_barred(sitting.player_id):
        return True
    # A player with chips keeps their seat through a sign-out, and may sign in again to play on.
    if sitting.has_bought or sitting.buy_in_request:
        return False
    if sitting.ticket and sitting.ticket not in control.tickets:
        # The called player has left the list, or has taken a seat at another table.
        return True
    return control.revocations.left_since(sitting.player_id, sitting.control_position)
