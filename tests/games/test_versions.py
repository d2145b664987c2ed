"""A hand is replayed by the versions that it names."""

from dataclasses import fields

import pytest

from croupier.cards import shuffle
from croupier.games import versions
from croupier.games.events import UnknownVersion
from croupier.games.game import Sitting
from croupier.games.grand_prix.game import GrandPrix
from croupier.games.holdem.game import Holdem
from croupier.games.table import play, replay, snapshot
from croupier.games.table.state import Table
from tests.games.grand_prix.driver import BETWEEN_HANDS_MS, GrandPrixDriver
from tests.games.holdem.driver import HoldemDriver


def come_back_after_missing_the_blinds(driver):
    driver.sit_out(4)
    driver.deal()
    driver.leave(4)
    driver.seat(4, post_blind=True)
    driver.deal()
    driver.deal()
    return driver.posted[2:]


def test_hands_of_the_first_rules_replay_beside_those_of_the_second(monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr(Holdem, "rules_version", 1)
        driver = HoldemDriver([100] * 5)
        assert come_back_after_missing_the_blinds(driver) == ["4 post 2"]
    driver.deal()
    assert [start.rules_version for start in driver.facts("hand_started")] == [1, 1, 1, 1, 2]
    assert driver.replayed() == driver.table
    assert come_back_after_missing_the_blinds(HoldemDriver([100] * 5)) == [
        "4 dead_blind 1",
        "4 post 2",
    ]


def test_only_the_second_grand_prix_rules_tell_of_the_dealers_cards(monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr(GrandPrix, "rules_version", 1)
        driver = GrandPrixDriver()
        driver.play()
    driver.wait(BETWEEN_HANDS_MS)
    driver.play()
    told = [(dealt.dealer_cards, dealt.set_aside) for dealt in driver.facts("cards_dealt")]
    assert told == [(0, 0), (0, 0), (0, 0), (3, 0), (0, 1), (0, 0)]
    assert driver.replayed() == driver.table


def test_a_hand_is_dealt_again_by_the_shuffle_that_it_names(monkeypatch):
    driver = HoldemDriver([100, 100])
    driver.check_down()
    monkeypatch.setitem(shuffle.SHUFFLES, 2, lambda *given: shuffle.shuffle(*given)[::-1])
    monkeypatch.setattr(versions, "SHUFFLE_VERSION", 2)
    driver.deal()
    driver.check_down()
    driver.history = [(fact, type(deck)(deck.secret)) for fact, deck in driver.history]
    assert [start.shuffle_version for start in driver.facts("hand_started")] == [1, 2]
    assert driver.replayed() == driver.table
    assert driver.deck.cards(None) == shuffle.shuffle(driver.deck.secret, count=12)[::-1]


@pytest.mark.parametrize("field", ["rules_version", "shuffle_version"])
@pytest.mark.parametrize("version", [0, 99])
def test_an_unknown_version_halts_replay_and_recovery(field, version):
    driver = HoldemDriver([100, 100])
    setattr(driver.facts("hand_started")[0], field, version)
    message = f"unknown {field.replace('_', ' ')} {version} .* newer release"
    with pytest.raises(UnknownVersion, match=message):
        driver.replayed()
    table = Table.new("test", driver.table.settings)
    with pytest.raises(UnknownVersion, match=message):
        for fact, _ in driver.history:
            table.evolve(fact)


def test_a_table_never_goes_back_to_older_rules():
    driver = HoldemDriver([100, 100])
    driver.fold_round()
    driver.now_ms += 1_000
    plan = driver.table.game.plan(driver.table.settings, driver.table.seated)
    start = play.start_hand(driver.table, plan, driver.deck)
    driver.table.stamp(start.event, driver.now_ms)
    start.event.hand_started.rules_version = 1
    assert replay.expected_event(driver.table, start, driver.deck).hand_started.rules_version == 2


def test_a_snapshot_of_newer_rules_is_not_used():
    table = HoldemDriver([100]).table
    table.rules_version = 99
    with pytest.raises(ValueError, match="99"):
        snapshot.load_table(snapshot.dump_table(table))


def test_the_snapshot_layout_is_raised_when_the_state_changes_shape():
    shapes = {shape.__name__: " ".join(shape.__slots__) for shape in (Table, Sitting)}
    shapes["Holdem"] = " ".join(field.name for field in fields(Holdem))
    assert (snapshot.LAYOUT, shapes) == (
        "5",
        {
            "Table": "id settings game version time_ms status orders frozen next_settings "
            "croupier_id croupier_position sittings "
            "waiting_list leavers away_since_ms left_with hand hand_number start_version finished "
            "rules_version control_position commitment timed_out clock_ends_ms next_hand_ms",
            "Sitting": "id player_id seat stack_cents waiting_cents has_bought buy_in_request "
            "buy_in_cents time_bank_ms post_blind owes_blind control_position ticket "
            "brought_cents entry moving_to fixed_seat sitting_out leaving absent ready",
            "Holdem": "small_blind_seat big_blind_seat was_new_game paid_big_blind owe_dead_blind "
            "misdealt_start",
        },
    )
