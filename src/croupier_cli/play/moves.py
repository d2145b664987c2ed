"""Moves as people type them, and the moves that a turn offers."""

import re

from croupier.client import actions
from croupier.money import format_money, parse_money
from croupier.v1 import action_pb2 as pb
from croupier.v1.action_pb2 import Action, LegalAction, Turn
from croupier.v1.table_pb2 import TableSettings
from croupier_cli.render.table import span
from croupier_ops.errors import UsageError

_SPELLINGS = {
    "fold": "f|fold",
    "check": "k|x|check",
    "call": "c|call",
    "all_in": "a|all[ -]?in|shove",
    "bet": "b|bet|raise(?: to)?",
    "r": "r(?: to)?",
    "ride": "ride|let it ride|stay",
    "withdraw": "w|withdraw|pull|take (?:it )?back",
    "pass": "p|pass",
}
_MOVE = re.compile("|".join(f"(?P<{move}>{words})(?![a-z])" for move, words in _SPELLINGS.items()))
_BARE_AMOUNT = re.compile(r"[$€£]?\d")
_BONUS = re.compile(r"\b(five|three)\b(?:[ -]card)?(?: bonus)?")
_WAGERS = (pb.ACTION_KIND_BET, pb.ACTION_KIND_RAISE)


def move_in(line: str) -> tuple[str, str] | None:
    """The move that a line in lower case begins with, and the rest of the line."""
    if _BARE_AMOUNT.match(line):
        return "bet", line
    if (typed := _MOVE.match(line)) and typed.lastgroup:
        return typed.lastgroup, line[typed.end() :].strip()
    return None


def action_for(
    move: str, rest: str, turn: Turn, settings: TableSettings, commitment: bytes
) -> Action:
    """Raises `UsageError` if the turn does not offer the move."""
    if move == "r":
        move = "bet" if settings.HasField("holdem") else "ride"
    if bets := actions.legal(turn, pb.ACTION_KIND_PLACE_BETS):
        action = _opening_move(move, rest, bets, settings, commitment)
    elif ride := actions.legal(turn, pb.ACTION_KIND_LET_IT_RIDE):
        action = _riding_move(move, rest, ride.bet)
    else:
        action = _holdem_move(move, rest, turn)
    if action is None:
        raise UsageError(f"You cannot do that now. You can: {offer_text(turn, settings)}")
    return action


def offer_text(turn: Turn, settings: TableSettings) -> str:
    return " | ".join(_offer(legal, settings) for legal in turn.legal_actions)


def _offer(legal: LegalAction, settings: TableSettings) -> str:
    amounts = span(legal.min_cents, legal.max_cents)
    all_in = " | all-in" * legal.all_in
    match legal.kind:
        case pb.ACTION_KIND_CALL:
            return f"call {amounts}" + " (all-in)" * legal.all_in
        case pb.ACTION_KIND_BET:
            return f"bet {amounts}{all_in}"
        case pb.ACTION_KIND_RAISE:
            return f"raise {amounts}{all_in}"
        case pb.ACTION_KIND_PLACE_BETS:
            return f"bet {amounts}{_bonus_offer(settings)}"
        case pb.ACTION_KIND_LET_IT_RIDE:
            return f"ride (bet {legal.bet} stays)"
        case pb.ACTION_KIND_WITHDRAW:
            return f"withdraw (bet {legal.bet} comes back)"
    return pb.ActionKind.Name(legal.kind).removeprefix("ACTION_KIND_").lower()


def _bonus_offer(settings: TableSettings) -> str:
    rules, three = settings.grand_prix, settings.grand_prix.three_card_bonus
    offer = " [five]" * rules.HasField("five_card_bonus")
    if rules.HasField("three_card_bonus"):
        offer += f" [three {span(three.min_bet_cents, three.max_bet_cents)}]"
    return offer


def _holdem_move(move: str, rest: str, turn: Turn) -> Action | None:
    call, wager = actions.legal(turn, pb.ACTION_KIND_CALL), actions.legal(turn, *_WAGERS)
    match move:
        case "fold":
            return actions.FOLD
        case "check" | "call" if not call:
            return actions.CHECK
        case "call" if call:
            if rest and parse_money(rest) != call.min_cents:
                raise UsageError(f"A call costs {format_money(call.min_cents)}, not {rest}")
            return actions.CALL
        case "all_in" if wager and wager.all_in:
            return Action(kind=wager.kind, amount_cents=wager.max_cents)
        case "all_in" if call and call.all_in:
            return actions.CALL
        case "bet" if wager:
            return Action(kind=wager.kind, amount_cents=_amount_within(rest, wager))
    return None


def _opening_move(
    move: str, rest: str, bets: LegalAction, settings: TableSettings, commitment: bytes
) -> Action | None:
    if move in ("pass", "fold"):
        return actions.PASS
    if move != "bet":
        return None
    amount, *bonuses = map(str.strip, _BONUS.split(rest))
    rules = settings.grand_prix
    usual_cents = {
        "five": rules.five_card_bonus.stake_cents,
        "three": rules.three_card_bonus.min_bet_cents,
    }
    cents = dict.fromkeys(usual_cents, 0)
    for bonus, typed in zip(bonuses[::2], bonuses[1::2], strict=True):
        if not usual_cents[bonus]:
            raise UsageError(f"This table has no {bonus}-card bonus")
        cents[bonus] = parse_money(typed) if typed else usual_cents[bonus]
    return actions.place_bets(
        _amount_within(amount, bets),
        commitment,
        five_card_bonus_cents=cents["five"],
        three_card_bonus_cents=cents["three"],
    )


def _riding_move(move: str, rest: str, open_bet: int) -> Action | None:
    if move not in ("ride", "withdraw"):
        return None
    if rest.removeprefix("bet").strip() not in ("", str(open_bet)):
        raise UsageError(f"Only bet {open_bet} can ride or come back now. Bet 3 always stays")
    return actions.let_it_ride(open_bet) if move == "ride" else actions.withdraw(open_bet)


def _amount_within(typed: str, legal: LegalAction) -> int:
    named = {"": legal.min_cents, "min": legal.min_cents, "max": legal.max_cents}
    cents = named[typed] if typed in named else parse_money(typed)
    if not legal.min_cents <= cents <= legal.max_cents:
        allowed = span(legal.min_cents, legal.max_cents)
        raise UsageError(f"{format_money(cents)} is not allowed. It can be {allowed}")
    return cents
