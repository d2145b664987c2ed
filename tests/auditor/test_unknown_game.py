"""No figure is booked to a game by guesswork, and no journal can stop the audit by naming none."""

import io
from collections import Counter

import pytest

from croupier.games.registry import GAMES, UnknownGame
from croupier.narration.games import NARRATORS
from croupier.v1.table_pb2 import TableSettings
from croupier_auditor.games.registry import REPORTING, reporting_for
from croupier_auditor.offline.exports import HandHistories
from croupier_auditor.queries.reports import table_figures
from tests.auditor import journal_builder
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, seeds
from tests.auditor.test_review import RealWallet
from tests.auditor.test_service import DAY, as_role, refusal


def play_a_hand_of_no_game(builder, table):
    """Gives its showdown, which moves a chip to the house and names no game."""
    changed = []

    def drop_the_game(_, fact):
        if fact.event.HasField("showdown"):
            showdown = fact.event.showdown
            showdown.ClearField("game")
            showdown.results[0].net_cents -= 100
            showdown.house_cents += 100
            changed.append(fact.event)

    builder.dealer_cheat = drop_the_game
    table.begin()
    while table.table.hand:
        table.move()
    builder.dealer_cheat = lambda table, fact: None
    [event] = changed
    assert event.showdown.house_cents
    return event


def test_every_game_is_reported_and_narrated():
    assert REPORTING.keys() == NARRATORS.keys() == GAMES.keys()


@pytest.mark.parametrize("game", ["baccarat", ""])
def test_an_unknown_games_house_figure_is_booked_as_neither_win_nor_rake(game):
    with pytest.raises(UnknownGame):
        list(table_figures({(DAY, f"table/{game}"): Counter(house=500)}))
    with pytest.raises(UnknownGame):
        reporting_for(game)


@pytest.mark.parametrize("hidden_cards", [True, False])
@pytest.mark.parametrize("game", [HOLDEM, GRAND_PRIX])
def test_a_showdown_of_no_game_and_a_wallet_that_settles_it_are_both_named(
    builder, monkeypatch, game, hidden_cards
):
    table = builder.open(game).play(1)
    builder.settle()
    event = play_a_hand_of_no_game(builder, table)
    monkeypatch.setattr(journal_builder, "showdown_postings", lambda *_: [])
    histories = HandHistories(io.BytesIO())
    findings = builder.close().verify(hidden_cards=hidden_cards, observer=histories).findings
    by_check = {found.check: found for found in findings}
    assert by_check.keys() == {"rules", "postings"}
    assert by_check["rules"].version == by_check["postings"].version == event.version
    assert "no known game" in by_check["postings"].expected
    assert histories.count == int(game == HOLDEM and hidden_cards)


async def test_a_wallet_that_sets_it_aside_is_not_blamed_and_the_day_adds_up(builder, services):
    wallet = RealWallet(builder)
    event = play_a_hand_of_no_game(builder, wallet.table)
    wallet.settle()
    wallet.record(wallet.release())
    [found] = builder.close().verify().findings
    assert (found.check, found.version) == ("rules", event.version)

    builder.store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    assert [found.check for found in (await auditor.caught_up()).findings] == ["rules"]
    [day] = (await auditor.report(DAY)).days
    assert (day.hands, day.win_cents, day.rake_cents) == (1, 0, 0)
    assert day.owed_to_players_cents == day.deposits_cents + day.adjustments_cents
    assert [hand.hand for hand in (await auditor.find_hands()).hands] == [1]
    assert await refusal(auditor.hand(GRAND_PRIX, 1)) == "NEWER_HISTORY"


def test_a_table_of_no_game_is_named(builder):
    builder.dealer_cheat = lambda _, fact: fact.event.table_opened.settings.ClearField("game")
    settings = TableSettings()
    settings.CopyFrom(seeds()[HOLDEM])
    journal_builder.DealtTable(builder, HOLDEM, settings)
    findings = builder.close().verify().findings
    assert {(found.check, found.table_id, found.expected) for found in findings} == {
        ("columns", HOLDEM, "the table's opening"),
        ("citation", "", "a cause that waits for the wallet"),
    }
