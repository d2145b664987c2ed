"""What a player can choose. The constants are shared, so do not change them."""

import secrets

from croupier.v1 import action_pb2 as pb
from croupier.v1.action_pb2 import Action, ActionKind, LegalAction, Turn

_ENTROPY_BYTES = 16

FOLD = Action(kind=pb.ACTION_KIND_FOLD)
CHECK = Action(kind=pb.ACTION_KIND_CHECK)
CALL = Action(kind=pb.ACTION_KIND_CALL)
PASS = Action(kind=pb.ACTION_KIND_PASS)
SHOW = Action(kind=pb.ACTION_KIND_SHOW)
MUCK = Action(kind=pb.ACTION_KIND_MUCK)


def bet(amount_cents: int) -> Action:
    return Action(kind=pb.ACTION_KIND_BET, amount_cents=amount_cents)


def raise_to(total_cents: int) -> Action:
    return Action(kind=pb.ACTION_KIND_RAISE, amount_cents=total_cents)


def place_bets(
    each_cents: int,
    commitment: bytes,
    *,
    five_card_bonus_cents: int = 0,
    three_card_bonus_cents: int = 0,
    progressive_cents: int = 0,
) -> Action:
    """Three equal bets on the round with this commitment, and fresh entropy for its shuffle."""
    action = Action()
    action.kind, action.commitment = pb.ACTION_KIND_PLACE_BETS, commitment
    action.bets_cents.extend([each_cents] * 3)
    action.five_card_bonus_cents = five_card_bonus_cents
    action.three_card_bonus_cents = three_card_bonus_cents
    action.progressive_cents = progressive_cents
    action.entropy = secrets.token_bytes(_ENTROPY_BYTES)
    return action


def let_it_ride(bet: int) -> Action:
    return Action(kind=pb.ACTION_KIND_LET_IT_RIDE, bet=bet)


def withdraw(bet: int) -> Action:
    return Action(kind=pb.ACTION_KIND_WITHDRAW, bet=bet)


def legal(turn: Turn, *kinds: ActionKind.ValueType) -> LegalAction | None:
    """The turn's legal action of one of these kinds, with its amounts."""
    return next((action for action in turn.legal_actions if action.kind in kinds), None)
