"""Jackpots at tables with real cards, where only the hands that the table learns can win."""

import pytest

from croupier.cards.card import parse_cards
from croupier.jackpots.prizes import LOSER, ROYAL_FLUSH, TABLE_SHARE, WINNER
from croupier.jackpots.tables import with_jackpot
from croupier.v1.action_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK, ACTION_KIND_SHOW
from tests.games.holdem.driver import holdem_settings, stacked_deck
from tests.games.physical import driver
from tests.games.physical.driver import KEYED, SHOE
from tests.jackpots.terms import bad_beat, progressive
from tests.jackpots.test_tables import checked, known, naming

# From seat 2, since seat 1 has the button.
BAD_BEAT = stacked_deck(["9c 9d", "2c 3d", "2d 3c", "8c 8d"], "8h 8s 9h 9s Kd")
_STAYING_IN = (ACTION_KIND_CHECK, ACTION_KIND_CALL, ACTION_KIND_SHOW)


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_a_royal_claims_the_meter(cards, monkeypatch):
    plain, terms = driver.settings, known(j=progressive())
    monkeypatch.setattr(driver, "settings", lambda: with_jackpot(naming(plain()), terms))
    table, deck = driver.GrandPrix(cards), parse_cards("As Ks Qs 2c Js Ts")
    table.bet(table.players[0], entropy=b"", progressive_cents=100)
    for bet in 1, 2:
        table.deal_from(deck)
        table.all_ride(bet)
    table.deal_from(deck)
    claim = checked(table).jackpot
    assert (claim.staked_cents, [hit.kind for hit in claim.hits]) == (100, [ROYAL_FLUSH])
    table.replayed()


@pytest.mark.parametrize(("cards", "loser_mucks"), [(SHOE, False), (KEYED, False), (KEYED, True)])
def test_a_bad_beat_counts_unless_its_loser_mucks_unseen(cards, loser_mucks, monkeypatch):
    terms = known(j=bad_beat())
    monkeypatch.setattr(
        "tests.games.holdem.driver.holdem_settings",
        lambda **it: with_jackpot(naming(holdem_settings((500, 1_000), **it)), terms),
    )
    table = driver.Holdem(cards, [100_000] * 4)
    while table.deal_from(BAD_BEAT) or table.table.hand:
        if loser_mucks and table.turn == 1 and "muck" in table.menu:
            table.play("1 muck")
            continue
        sitting = table.ids[table.turn]
        options = table.table.hand.options(sitting)
        table.act(sitting, next(each.kind for each in options if each.kind in _STAYING_IN))
    claim = checked(table).jackpot
    hits = {table.seat_of(hit.sitting): hit.kind for hit in claim.hits}
    assert hits == ({} if loser_mucks else {1: LOSER, 2: WINNER, 3: TABLE_SHARE, 4: TABLE_SHARE})
    assert claim.drop_cents == 100
    table.replayed()
