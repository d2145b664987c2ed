"""The Pluribus hands, fed card by card through a shoe."""

import pytest

from croupier.cards.card import parse_cards
from croupier.phh.files import read_hands
from tests.games.holdem.driver import stacked_deck
from tests.games.physical.driver import SHOE, Holdem
from tests.phh.test_replay import REAL_HANDS

# A split pot leaves half chips in the recorded stacks.
CENTS = 2


def finishing_stacks(fields):
    # The record lists the players from the left of the button, which is seat 1 here.
    *others, button = (round(stack * CENTS) for stack in fields["starting_stacks"])
    blinds = [blind * CENTS for blind in fields["blinds_or_straddles"][:2]]
    table = Holdem(SHOE, [button, *others], blinds=blinds)
    actions = [action.split() for action in fields["actions"]]
    hands = [action[3] for action in actions if action[1] == "dh"]
    board = "".join(action[2] for action in actions if action[1] == "db")
    assert len(parse_cards("".join(hands))) == 2 * len(table.ids)
    deck = stacked_deck(hands, board)
    for player, verb, *amount in actions:
        table.deal_from(deck)
        if verb in ("f", "cc", "cbr"):
            seat, menu = int(player[1:]) % len(table.ids) + 1, table.menu
            kind = {
                "f": "fold",
                "cc": "call" if "call" in menu else "check",
                "cbr": "raise" if "raise" in menu else "bet",
            }[verb]
            table.play(f"{seat} {kind} {int(*amount) * CENTS}")
    assert table.table.hand is None
    return [cents / CENTS for cents in (*table.stacks[1:], table.stacks[0])]


@pytest.mark.skipif(not REAL_HANDS.is_dir(), reason="the real hands are not beside the checkout")
@pytest.mark.parametrize("every", [40, pytest.param(1, marks=pytest.mark.long)])
def test_the_pluribus_hands_come_to_their_recorded_stacks(every):
    hands = list(read_hands(REAL_HANDS / "pluribus.phhs"))
    assert len(hands) == 10_000
    for hand in hands[::every]:
        assert finishing_stacks(hand.fields) == hand.fields["finishing_stacks"], hand.name
