from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from croupier.refusals import Refused
from croupier.seeds import load_tournaments, packaged_seeds, read_tournament, tournament_from

ZONE = "America/Montreal"
# A Wednesday. The clocks go forward on the Sunday after it.
NOW_MS = int(datetime(2027, 3, 10, 12, tzinfo=ZoneInfo(ZONE)).timestamp()) * 1000
LEAST = 'name = "Salle Québec"\nbuy_in = 10\n'


@pytest.fixture
def write(tmp_path):
    (tmp_path / "tournaments").mkdir()

    def write(text, name="sunday"):
        path = tmp_path / f"tournaments/{name}.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def event(**typed):
    return tournament_from({"name": "Test", "buy_in": "10", **typed}, ZONE, NOW_MS)


def mistake(attempt):
    with pytest.raises(Refused) as refused:
        attempt()
    assert refused.value.reason == "BAD_SEED"
    return refused.value.message


def test_a_name_and_a_buy_in_make_a_sit_and_go_of_one_table(write):
    settings = read_tournament(write(LEAST), ZONE, NOW_MS)
    assert (settings.buy_in_cents, settings.starts_ms) == (10_00, 0)
    assert (settings.seats, settings.max_entries, settings.starting_chips) == (9, 9, 10_000)
    assert (event(seats="6").max_entries, event(max_entries="2").seats) == (6, 2)


def test_a_real_floor_opens_none_of_the_packaged_events():
    assert load_tournaments(packaged_seeds(), ZONE, NOW_MS, demo=False) == {}


def test_an_event_for_demos_opens_only_on_one(write, tmp_path):
    write(LEAST + "demo_only = true", "Play")
    write(LEAST, "real")
    assert list(load_tournaments(tmp_path, ZONE, NOW_MS, demo=False)) == ["real"]
    assert list(load_tournaments(tmp_path, ZONE, NOW_MS, demo=True)) == ["play", "real"]


@pytest.mark.parametrize(
    ("name", "big_blinds", "minutes"), [("Turbo", 50, 5), ("regular", 100, 10), ("deep", 300, 20)]
)
def test_each_ready_structure_breaks_hourly_and_has_levels_for_a_thousand_players(
    name, big_blinds, minutes
):
    settings = event(structure=name)
    first = settings.levels[0]
    assert settings.starting_chips == big_blinds * first.big_blind_chips
    assert first.length_ms == minutes * 60_000
    assert [bool(each.break_ms) for each in settings.levels].index(True) + 1 == 60 // minutes
    assert settings.levels[-1].big_blind_chips * 100 >= settings.starting_chips * 1_000


@pytest.mark.parametrize(
    ("typed", "utc", "repeat_days"),
    [
        ('"2027-03-14 20:00"', "03-15 00:00", 0),
        ("2027-03-13T20:00:00", "03-14 01:00", 0),
        ("2027-03-13 20:00:00+01:00", "03-13 19:00", 0),
        ('"2027-03-13 at 8:30 P.M."', "03-14 01:30", 0),
        ('"Sunday 8pm"', "03-15 00:00", 0),
        ('"wed 11:00"', "03-17 15:00", 0),
        ('"every Sunday, 20h30"', "03-15 00:30", 7),
        ('"Sundays at 12 am"', "03-14 05:00", 7),
        ('"every day 9.15"', "03-11 14:15", 1),
        ('"daily 20h"', "03-11 01:00", 1),
        ("20:00:00", "03-11 01:00", 0),
        ('"at 13:00"', "03-10 18:00", 0),
        ('"tomorrow 12 pm"', "03-11 17:00", 0),
        ('"in 10 min"', "03-10 17:10", 0),
        ('"Friday 20:00 Europe/Bratislava"', "03-12 19:00", 0),
        ('"20:00 utc"', "03-10 20:00", 0),
        ('"20:00"\ntime_zone = "Asia/Tokyo"\nrepeat = "every 2 weeks"', "03-11 11:00", 14),
        ('"2027-03-07 20:00"\nrepeat = "weekly"', "03-15 00:00", 7),
    ],
)
def test_a_start_is_read_as_people_write_it(write, typed, utc, repeat_days):
    settings = read_tournament(write(f"{LEAST}starts = {typed}"), ZONE, NOW_MS)
    moment = datetime.fromtimestamp(settings.starts_ms / 1000, ZoneInfo("UTC"))
    assert (f"{moment:%m-%d %H:%M}", settings.repeat_days) == (utc, repeat_days)
    assert (settings.min_entries, settings.max_entries) == (2, 10_000)


def test_a_file_whose_event_is_over_stops_no_dealer_but_cannot_be_announced(write, tmp_path):
    path = write(LEAST + 'starts = "2027-01-01 20:00"')
    assert load_tournaments(tmp_path, ZONE, NOW_MS, demo=False)["sunday"].starts_ms < NOW_MS
    assert "starts is in the past" in mistake(lambda: read_tournament(path, ZONE, NOW_MS))


def test_levels_are_lines():
    typed = "25/50\r\n50/100 ante 10 for 20 min\nBreak 5 min\n\n1,000/2k/2 000; 10 min break"
    levels = event(levels=typed, level_length="8 min").levels
    assert [
        (it.small_blind_chips, it.big_blind_chips, it.ante_chips, it.length_ms, it.break_ms)
        for it in levels
    ] == [
        (25, 50, 0, 480_000, 0),
        (50, 100, 10, 1_200_000, 300_000),
        (1_000, 2_000, 2_000, 480_000, 600_000),
    ]


def test_rebuys_follow_the_entry_and_an_add_on_gets_its_break():
    settings = event(rebuy_level="4", add_on="5", fee="", deals="no")
    assert (settings.rebuy_cents, settings.rebuy_chips) == (10_00, 10_000)
    assert (settings.add_on_cents, settings.add_on_chips) == (5_00, 10_000)
    assert (settings.levels[3].break_ms, settings.no_deals) == (300_000, True)


def test_payouts_are_one_list_or_one_for_each_size_of_field(write):
    settings = event(payouts="50/30%/20", starts="20:00")
    assert (list(settings.payouts[0].basis_points), settings.min_entries) == ([5000, 3000, 2000], 3)
    path = write(LEAST + 'starts = "20:00"\n[payouts]\n10 = [62.5, 37.5]\n2 = "100%"')
    tables = read_tournament(path, ZONE, NOW_MS).payouts
    assert [(it.from_entries, list(it.basis_points)) for it in tables] == [
        (2, [10_000]),
        (10, [6_250, 3_750]),
    ]


def test_a_folder_has_structures_of_its_own_and_changes_have_the_last_word(write, tmp_path):
    (tmp_path / "structures.toml").write_text(
        '[house]\nstarting_chips = 500\nlevel_length = "1 min"\nbig_blind_ante = false\n'
        'levels = ["5/10"]'
    )
    path = write(LEAST + 'structure = "house"')
    settings = read_tournament(path, ZONE, NOW_MS, ["buy-in=2,50"])
    assert (settings.starting_chips, settings.buy_in_cents) == (500, 2_50)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("buyin = 5", "buyin is not a known key; did you mean buy_in?"),
        ('structure = "hyper"', "structure must be one of turbo, regular, deep, not 'hyper'"),
        ('starts = "Sunday 8"', "starts must be a time such as"),
        ("starts = 2027-03-14", "starts must be a time such as"),
        ('starts = "2027-02-30 20:00"', "starts must be a time such as"),
        ('starts = "20:00 EST"', "starts must be a time such as"),
        ('starts = "2027-03-14 02:30"', "is skipped on 2027-03-14, when the clocks in America/"),
        ('starts = "20:00 Mars/Olympus"', "starts needs a zone such as America/Montreal"),
        ('repeat = "weekly"', "repeat is only for an event with a start time"),
        ('levels = ["50-100"]', "levels has '50-100', which is not like"),
        ('levels = ["break 5 min"]', "which must follow a level"),
        ('levels = ["50/100", "20/40"]', "in level 2: its big blind must be from 100 to"),
        ("levels = []", "levels has too few or too many"),
        ("starting_chips = 1.5", "starting_chips must be a number of chips"),
        ('payouts = "50/30"', "payouts must add up to 100%, not 80.0%"),
        ('[payouts]\nmany = "100"', "payouts.many must be the least number of entries"),
        ('[payouts]\n20 = "100"', "payouts for 20 entries: the size of the field must be from"),
        ("rebuy = 10", "rebuy needs a level until which rebuys are sold"),
        ("add_on = 10", "add_on needs a level until which rebuys are sold"),
        ("seats = 11", "seats must be from 2 to 10, not 11"),
        ("progressive = true", "progressive needs a bounty"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(write, lines, said):
    path = write(LEAST + lines)
    message = mistake(lambda: read_tournament(path, ZONE, NOW_MS))
    assert said in message
    assert str(path) in message


def test_a_buy_in_is_never_assumed_and_a_file_name_must_suit_a_series(write, tmp_path):
    path = write('name = "Free"', "big one")
    assert "buy_in is missing" in mistake(lambda: read_tournament(path, ZONE, NOW_MS))
    said = mistake(lambda: load_tournaments(tmp_path, ZONE, NOW_MS, demo=False))
    assert "needs another file name" in said
