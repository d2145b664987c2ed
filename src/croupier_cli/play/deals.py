"""A deal at the final table, as a person proposes it and is shown it."""

from croupier.client.tournaments import Tournaments
from croupier.games.holdem.button import MAX_SEATS
from croupier.money import format_money, parse_money
from croupier.v1.tournament_pb2 import DEAL_METHOD_CHIPS, DEAL_METHOD_ICM, DEAL_METHOD_OWN_FIGURES
from croupier_cli.parse_list import parse_list
from croupier_cli.render.text import columns
from croupier_cli.render.tournament import time_text
from croupier_ops.errors import UsageError

_FORMULAS = {"icm": DEAL_METHOD_ICM, "chips": DEAL_METHOD_CHIPS, "chip": DEAL_METHOD_CHIPS}
_METHODS = {
    DEAL_METHOD_ICM: "ICM",
    DEAL_METHOD_CHIPS: "chips",
    DEAL_METHOD_OWN_FIGURES: "a player's own figures",
}


async def propose_deal(calls: Tournaments, tournament_id: str, typed: str) -> None:
    """`typed` names a formula, or has an amount for each player from the largest stack down."""
    if method := _FORMULAS.get(typed.lower().removeprefix("by ").strip()):
        return await calls.propose_deal(tournament_id, method)
    if not any(map(str.isdigit, typed)):
        raise UsageError("A deal is by icm, by chips, or by amounts such as 400/320/280")
    amounts = parse_list(typed, parse_money, "the deal")
    found = await calls.get(tournament_id, standings=MAX_SEATS)
    if len(amounts) != (left := found.tournament.view.players_left):
        raise UsageError(f"Give an amount for each of the {left:,} players, largest stack first")
    shares_cents = {
        each.entry: cents for each, cents in zip(found.standings, amounts, strict=False)
    }
    return await calls.propose_deal(tournament_id, DEAL_METHOD_OWN_FIGURES, shares_cents)


async def deal_text(calls: Tournaments, tournament_id: str) -> tuple[str, int]:
    """The deal that is on offer, and the number that names those figures, or else 0."""
    found = await calls.get(tournament_id, standings=MAX_SEATS)
    view, own_entry = found.tournament.view, found.tournament.own.standing.entry
    if not view.HasField("deal"):
        return "No deal is on offer.", 0
    deal, method = view.deal, _METHODS[view.deal.method]
    if not deal.offer:
        return f"A deal by {method} is proposed. Its figures come when this hand has ended.", 0
    shares_cents = {share.entry: share.amount_cents for share in deal.shares}
    rows = [
        [
            f"Seat {each.seat} {'(you)' if each.entry == own_entry else each.nickname}",
            f"{each.chips:,}",
            format_money(shares_cents[each.entry]),
            "agrees" * (each.entry in deal.agreed),
        ]
        for each in found.standings
        if each.entry in shares_cents
    ]
    heading = f"A deal by {method} is on offer for {time_text(deal.time_left_ms)}, if all agree."
    return f"{heading}\n{columns(['', 'Chips', 'Amount', ''], rows)}", deal.offer
