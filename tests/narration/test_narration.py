import pytest

from croupier.games.registry import UnknownGame
from croupier.narration.games import NARRATORS, narrator_of
from croupier.narration.live import LiveNarration
from croupier.narration.record import arithmetic, narrate
from croupier.tournaments.chips import MONEY
from croupier.v1.action_pb2 import ACTION_KIND_FOLD, ACTION_KIND_RAISE
from croupier.v1.auditor_pb2 import HandStep
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.holdem_pb2 import FORCED_BET_POST
from croupier.v1.table_pb2 import TableSettings, TableView

RAISE = {"kind": ACTION_KIND_RAISE, "total_cents": 600, "all_in": True}
POST = {"kind": FORCED_BET_POST, "amount_cents": 200}
BETS = {"bet_cents": 500, "five_card_bonus_cents": 100}


@pytest.mark.parametrize(
    ("game", "fact", "recorded", "live"),
    [
        ("holdem", {"player_acted": {"kind": ACTION_KIND_FOLD}}, "folds", "fold"),
        ("holdem", {"player_acted": RAISE}, "raises to 6.00, all-in", "raise to 6.00, all-in"),
        ("holdem", {"blind_posted": POST}, "posts 2.00 to be dealt in", "post 2.00 to be dealt in"),
        ("holdem", {"sat_in": {}}, "comes back in", "come back in"),
        ("holdem", {"player_left": {"cash_out_cents": 50}}, "leaves with 0.50", "leave"),
        ("holdem", {"player_left": {"moving_to": "u"}}, "moves to u", "move to u"),
        ("grand_prix", {"round_passed": {}}, "passes this round", "pass"),
        (
            "grand_prix",
            {"bets_placed": BETS},
            "places three bets of 5.00, 1.00 on the five-card bonus",
            "bet 3 × 5.00, and 1.00 on bonuses",
        ),
    ],
)
def test_a_deed_is_told_in_full_for_the_record_and_briefly_live(game, fact, recorded, live):
    event, view = TableEvent(sitting=7, **fact), TableView(settings={game: {}})
    assert narrate(event, NARRATORS[game], {7: 3}, MONEY) == f"Seat 3 {recorded}"
    [line] = LiveNarration(7, view, {}).on(TableUpdate(events=[event], view=view))
    assert line.words == f"You {live}."


def test_only_a_void_returns_every_stake_and_an_unknown_game_raises():
    before = HandStep(pot_cents=300)
    void = HandStep(event=TableEvent(hand_voided={}))
    assert list(arithmetic([before, void], {}, MONEY)) == ["Every stake is returned: 3.00 in all"]
    with pytest.raises(UnknownGame):
        list(arithmetic([before, HandStep(event=TableEvent(showdown={}))], {}, MONEY))
    with pytest.raises(UnknownGame):
        narrator_of(TableSettings())
    with pytest.raises(UnknownGame):
        LiveNarration(7, TableView(), {})
