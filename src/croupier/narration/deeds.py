"""What a player does in an event, as both the record and the live commentary tell it."""

from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.money import format_money as money
from croupier.narration.games import Narrator
from croupier.narration.phrases import Deed
from croupier.plurals import counted
from croupier.tournaments.chips import CHIPS, MONEY, Amounts
from croupier.v1.events_pb2 import TableEvent


def deed_of(
    event: TableEvent, narrator: Narrator, amounts: Amounts = MONEY, *, brief: bool
) -> Deed | None:
    """A move in the game, or a change of seat or chips. The `brief` form leaves out details."""
    match event.WhichOneof("fact"):
        case "player_sat" if event.player_sat.called and not event.player_sat.brought_cents:
            return Deed("get", "a seat from the waiting list")
        case "player_sat":
            return Deed("sit", "down")
        case "sat_out" if event.sat_out.timed_out and not brief:
            return Deed("run", "out of time")
        case "sat_out":
            return Deed("sit", "out")
        case "sat_in":
            return Deed("come", "back in")
        case "chips_bought" if amounts is CHIPS:
            return Deed("get", counted(event.chips_bought.amount_cents // CENTS_A_CHIP, "chip"))
        case "chips_bought":
            return Deed("buy", f"{money(event.chips_bought.amount_cents)} in chips")
        case "player_left" if event.player_left.moving_to:
            return Deed("move", f"to {event.player_left.moving_to}")
        case "player_left" if amounts is CHIPS:
            return Deed("leave", "the tournament")
        case "player_left":
            return Deed("leave", "" if brief else f"with {money(event.player_left.cash_out_cents)}")
    return narrator.deed(event, amounts, brief=brief)
