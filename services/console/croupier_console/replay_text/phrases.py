"""The pieces that every game's lines are made of."""

from collections.abc import Sequence
from itertools import pairwise

from croupier.cards.ranking import category, describe
from croupier.v1.auditor_pb2 import GetHandResponse, HandStep
from croupier_console.i18n import Translator


def ending_of(hand: GetHandResponse) -> tuple[HandStep, HandStep]:
    """The step before the showdown or void, and that step. Cards may be shown after it."""
    return next(
        (before, step)
        for before, step in pairwise(hand.steps)
        if step.event.WhichOneof("fact") in ("showdown", "hand_voided")
    )


class Phrases:
    """Writes the texts of the section `narration`, about the players of one hand."""

    def __init__(self, hand: GetHandResponse, t: Translator) -> None:
        self.t = t
        self._seats = {
            sitting.sitting: sitting.seat
            for step in hand.steps
            for sitting in step.view.sittings
            if sitting.seat
        }

    def __call__(self, name: str, /, **values: object) -> str:
        """A blank whose name ends in `cents` is written as money."""
        written = {
            blank: self.t.money(value) if blank.endswith("cents") else value
            for blank, value in values.items()
        }
        return self.t(f"narration.{name}", **written)

    def player(self, sitting: int) -> str:
        """A player as the subject of a sentence."""
        seat = self._seats.get(sitting)
        return self("player", seat=seat) if seat else self("waiting_player")

    def seats(self, sittings: Sequence[int]) -> str:
        """Such as "seat 3" or "seats 1, 2"."""
        numbers = ", ".join(str(self._seats[sitting]) for sitting in sittings)
        return self("several_seats" if len(sittings) > 1 else "one_seat", seats=numbers)

    def wins_or_loses(self, cents: int) -> str:
        return self("loses" if cents < 0 else "wins", cents=abs(cents))

    def hand(self, rank: int) -> str:
        """Only English names a hand's ranks as well as its kind."""
        is_english = self.t.language == "en"
        return describe(rank) if is_english else self.t.posted.hand_name(category(rank))
