"""What the wallet checks in a showdown of real cards, which no shuffle vouches for."""

import pytest

from croupier.cards.card import parse_cards
from croupier.games.physical.showdown_check import physical_fault
from tests.games.holdem.driver import holdem_settings
from tests.games.physical.driver import KEYED, SHOE, GrandPrix
from tests.wallet.harness import seeded
from tests.wallet.test_settlement import TWO_PAIR


@pytest.fixture
def played():
    table = GrandPrix(KEYED, players=2)
    table.all_bet()
    for bet in (1, 2):
        table.deal_from(range(52))
        table.all_ride(bet)
    table.deal_from(range(52))
    return table.table.settings, table.showdown


def test_a_showdown_has_the_tables_kind_of_cards(played):
    settings, showdown = played
    assert physical_fault(settings, showdown) is None
    for other in (holdem_settings(), holdem_settings(cards=SHOE)):
        assert "kind of cards" in physical_fault(other, showdown)


@pytest.mark.parametrize("cards", [parse_cards("2c Ks Kh"), bytes([50, 51, 255])])
def test_no_card_is_shown_twice_or_unknown(played, cards):
    settings, showdown = played
    showdown.results[1].cards = cards
    assert "one deck" in physical_fault(settings, showdown)


async def test_a_shuffled_hand_at_a_keyed_table_is_not_paid_and_freezes_it(harness):
    player, settings = await harness.player(100_00), seeded("grand-prix-5")
    settings.cards = KEYED
    table = harness.table(settings=settings)
    table.grand_prix(await table.join(player, 100_00), TWO_PAIR, bet=10_00, net=60_00)
    assert await harness.money(player) == (0, 100_00, 0)
    [frozen] = await harness.review.frozen_tables()
    assert "kind of cards" in frozen.fault
