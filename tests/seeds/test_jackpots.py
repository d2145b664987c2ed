import shutil

import pytest

from croupier.cards.ranking import describe, rank
from croupier.jackpots.games.grand_prix import standard_progressive
from croupier.jackpots.games.holdem import standard_bad_beat
from croupier.refusals import Refused
from croupier.seeds import change_settings, load_jackpots, load_tables, packaged_seeds
from croupier.seeds.jackpots import change_jackpot, jackpot_as_toml, read_jackpot

PROGRESSIVE = "game=grand-prix", "stake=1"
BAD_BEAT = "game=holdem", "drop=1", "least_pot=20"


def mistake(read):
    with pytest.raises(Refused) as refused:
        read()
    return refused.value.message


@pytest.fixture
def seeds(tmp_path):
    return shutil.copytree(packaged_seeds(), tmp_path / "seeds")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_only_a_demo_floor_opens_the_packaged_jackpots_and_their_tables():
    assert list(load_jackpots(packaged_seeds(), demo=True)) == ["bad-beat", "progressive"]
    named = [table.jackpot_id for table in load_tables(packaged_seeds(), demo=True).values()]
    assert sorted(filter(None, named)) == ["bad-beat", "progressive"]
    assert load_jackpots(packaged_seeds(), demo=False) == {}
    assert not any(each.jackpot_id for each in load_tables(packaged_seeds(), demo=False).values())


def test_the_defaults_follow_the_stake():
    assert read_jackpot("j", None, ["game=Grand Prix", "stake=5"]).settings == (
        standard_progressive(5_00)
    )
    assert read_jackpot("j", None, BAD_BEAT).settings == standard_bad_beat(1_00, 20_00)


def test_printed_settings_read_back_the_same(tmp_path):
    for opening in load_jackpots(packaged_seeds(), demo=True).values():
        (file := tmp_path / "j.toml").write_text(jackpot_as_toml(opening.settings))
        assert read_jackpot("j", file).settings == opening.settings


@pytest.mark.parametrize(
    ("typed", "hand"),
    [("AAAJJ", "full house"), ("10 10 10 10 2", "four"), ("a-j-a-j-a", "full house"),
     ("5h 4h 3h 2h Ah", "straight flush"), ("75432", "high")],
)  # fmt: skip
def test_a_losing_hand_is_five_ranks_or_five_cards(typed, hand):
    settings = read_jackpot("j", None, [*BAD_BEAT, f"least_losing_hand={typed}"]).settings
    assert hand in describe(rank(settings.holdem.rules.least_losing_hand))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (["stake=1"], "game is missing"),
        (["game=grand-prix"], "stake is missing"),
        (["game=grand-prix", "stak=1"], "did you mean stake?"),
        ([*PROGRESSIVE, "drop=1"], "drop is not a known key"),
        ([*PROGRESSIVE, "contribution=0.2"], "contribution must be a percentage"),
        ([*PROGRESSIVE, "contribution=120%"], "contribution must be from 0.01% to 100%"),
        ([*PROGRESSIVE, "contribution=50%"], "returns 104.60% in the long run"),
        ([*PROGRESSIVE, "prizes=300,50"], "prizes must list 5 prizes"),
        ([*PROGRESSIVE, "ceiling=500"], "ceiling must be from 10,000.00"),
        ([*PROGRESSIVE, "meter=500"], "meter is below the seed, 10,000.00"),
        ([*BAD_BEAT, "least_losing_hand=quad eights"], 'must be a hand such as "88882"'),
        ([*BAD_BEAT, "least_losing_hand=88888"], "least_losing_hand must be"),
        ([*BAD_BEAT, "loser=80%"], "winner must be from 0% to 20%"),
    ],
)
def test_a_mistake_names_its_key_and_cause(changes, said):
    assert said in mistake(lambda: read_jackpot("j", None, changes))


def test_a_change_keeps_the_other_settings_and_the_game():
    capped = change_jackpot(standard_progressive(1_00), ["ceiling=200,000.00"])
    assert change_jackpot(capped, ["ceiling=off"]) == standard_progressive(1_00)
    assert "game must be" in mistake(lambda: change_jackpot(capped, ["game=holdem"]))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"bad-beat"', '"badbeat"', "jackpot needs the file jackpots/badbeat.toml"),
        ('"bad-beat"', '"progressive"', "jackpot is a jackpot of another game"),
        ('chip = "0.50"', 'chip = "1.00"', "0.50, which is not a whole number of 1.00 chips"),
    ],
)
def test_a_table_must_fit_a_jackpot_that_opens_with_it(seeds, old, new, said):
    edit(seeds / "tables/holdem-bad-beat.toml", old, new)
    assert said in mistake(lambda: load_tables(seeds, demo=True))


def test_a_real_table_cannot_name_a_jackpot_that_only_a_demo_opens(seeds):
    edit(seeds / "tables/holdem-bad-beat.toml", "demo_only = true", "")
    assert "no demo_only" in mistake(lambda: load_tables(seeds, demo=False))
    edit(seeds / "jackpots/bad-beat.toml", "demo_only = true", "")
    assert load_tables(seeds, demo=False)["holdem-bad-beat"].jackpot_id == "bad-beat"


def test_a_table_leaves_its_jackpot_and_cannot_type_its_terms():
    table = load_tables(packaged_seeds(), demo=True)["grand-prix-progressive"]
    assert change_settings(table, ["jackpot=off"]).jackpot_id == ""
    assert "not a known key" in mistake(lambda: change_settings(table, ["progressive.stake=2"]))
