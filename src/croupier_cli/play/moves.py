"""Moves as people type them, and the moves that a turn offers."""

import re

from croupier.enum_words import enum_word
from croupier.v1.action_pb2 import Action, ActionKind, Turn
from croupier.v1.table_pb2 import TableSettings
from croupier_cli.games.registry import PRESENTERS, presenter_for
from croupier_ops.errors import UsageError

# Each game decides what these mean. "r" is a raise in one game and a ride in another.
_SHARED_SPELLINGS = {"fold": "f|fold", "bet": "b|bet|raise(?: to)?", "r": "r(?: to)?"}
# Every game's moves are recognised at every table, so that a wrong one is answered with the offer.
_SPELLINGS = _SHARED_SPELLINGS | {
    move: words for each in PRESENTERS.values() for move, words in each.spellings.items()
}
_MOVE = re.compile("|".join(f"(?P<{move}>{words})(?![a-z])" for move, words in _SPELLINGS.items()))
_BARE_AMOUNT = re.compile(r"[$€£]?\d")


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
    action = presenter_for(settings).action(move, rest, turn, settings, commitment)
    if action is None:
        raise UsageError(f"You cannot do that now. You can: {offer_text(turn, settings)}")
    return action


def offer_text(turn: Turn, settings: TableSettings) -> str:
    offer = presenter_for(settings).offer
    return " | ".join(
        offer(legal, settings) or enum_word(ActionKind, legal.kind) for legal in turn.legal_actions
    )
