"""Live posts, in a format that has none.

A newcomer's post cannot be one of the `blinds_or_straddles`: readers would take it for a straddle,
and start the betting to the poster's left. So the poster's first action pays it, or it is an ante
if that action is a fold. Every action keeps its turn. The field `_posts` has the posts themselves,
from which replay puts them back.
"""

from collections.abc import Sequence

from croupier.phh.faults import Illegal
from croupier.phh.notation import BETTING_VERBS, STEP_BY_ACTION
from croupier.refusals import Refused


def folds_at_once(actions: Sequence[str], place: int) -> bool:
    """Whether that player's first action is a fold."""
    for action in actions:
        try:
            step = STEP_BY_ACTION[action]
        except (Illegal, Refused):
            # Playing the hand reports it, with the action's number.
            continue
        if step.place == place and step.verb in BETTING_VERBS:
            return step.verb == "f"
    return False


def restore_posts(
    posts: Sequence[int], antes: Sequence[int], blinds: Sequence[int], actions: Sequence[str]
) -> tuple[list[int], list[int]]:
    """The antes and blinds as they were paid, with each post as a negative blind."""
    antes, blinds = list(antes), list(blinds)
    for position, post in enumerate(posts):
        if not post:
            continue
        if folds_at_once(actions, 1 - position if len(posts) == 2 else position):
            antes[position] -= post - blinds[position]
        if antes[position] < 0 or not 0 <= blinds[position] <= post:
            raise Illegal("_posts: does not fit the antes and the blinds")
        blinds[position] = -post
    return antes, blinds
