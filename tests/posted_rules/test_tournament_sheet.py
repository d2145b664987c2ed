import pytest

from croupier.posted_rules import LANGUAGES, rules_sheet
from croupier.tournaments.settings import check_settings, table_settings
from tests.posted_rules.test_sheet import with_one_changed
from tests.tournaments.room import HOUR_MS, START_MS, level, payouts, settings_of

EVERYTHING = settings_of(
    starts_ms=START_MS,
    min_entries=2,
    max_entries=90,
    bounty_cents=5_00,
    progressive=True,
    guarantee_cents=2_500_00,
    levels=[level(25, 50, break_ms=HOUR_MS // 12), level(500, 1_000, 1_000)],
    big_blind_ante=True,
    late_level=1,
    re_entries=2,
    rebuy_level=1,
    rebuy_cents=90_00,
    rebuy_chips=1_000,
    rebuy_ms=30_000,
    add_on_cents=50_00,
    add_on_chips=2_000,
    payouts=payouts(70, 30),
)
POSTED = """
    name buy_in_cents fee_cents bounty_cents progressive guarantee_cents seats starting_chips
    big_blind_ante late_level re_entries rebuy_level rebuy_cents rebuy_chips add_on_cents
    add_on_chips no_deals action_ms time_bank_ms between_hands_ms
"""


def text_of(settings, language="", level_number=2):
    sheet = rules_sheet(table_settings("cup-1", settings, level_number), language, settings)
    lines = (line for section in sheet.sections for line in section.lines)
    return "\n".join([sheet.title, *lines]).replace("\xa0", " ")


def test_stakes_are_whole_chips_and_prices_are_money():
    check_settings(EVERYTHING)
    assert {
        "An entry costs 115.00. Of that, 100.00 goes to the prizes and 10.00 to the house.",
        "Level 2: blinds 500 / 1,000, ante 1,000, 60 minutes",
        "The small blind is 500 and the big blind is 1,000.",
        "With 2 or more entries: 70% / 30%",
    } <= set(text_of(EVERYTHING).splitlines())


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_sheet_follows_every_term(language):
    text = text_of(EVERYTHING, language)
    for name in POSTED.split():
        assert text_of(with_one_changed(EVERYTHING, [name]), language) != text, name


def test_a_freezeout_posts_no_rule_of_cash_games_and_nothing_that_it_does_not_sell():
    text = text_of(settings_of(), level_number=1)
    unwanted = "The buy-in is", "is cashed out", "waits for the big", "returns within", "bounty"
    assert not [words for words in (*unwanted, "can rebuy", "one add-on") if words in text]
    assert "the winner takes all" in text
