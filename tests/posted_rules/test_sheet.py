import copy
from string import Formatter

import pytest

from croupier.cards.ranking import Category
from croupier.posted_rules import LANGUAGES, catalogue, rules_sheet
from croupier.refusals import Refused
from croupier.seeds import change_settings, load_tables, packaged_seeds


@pytest.fixture(scope="module")
def tables():
    return load_tables(packaged_seeds())


def lines(settings, language):
    sheet = rules_sheet(settings, language)
    return [" ".join(line.split()) for section in sheet.sections for line in section.lines]


def setting_paths(message):
    for field in message.DESCRIPTOR.fields:
        if field.message_type is None:
            yield (field.name,)
        elif message.HasField(field.name):
            yield from ((field.name, *path) for path in setting_paths(getattr(message, field.name)))


def with_one_changed(settings, path):
    changed = message = copy.deepcopy(settings)
    for name in path[:-1]:
        message = getattr(message, name)
    value = getattr(message, path[-1])
    if isinstance(value, bool):
        setattr(message, path[-1], not value)
    elif isinstance(value, int | str):
        setattr(message, path[-1], value + ("!" if isinstance(value, str) else -1 if value else 1))
    else:
        value[0] += 1
    return changed


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("table_id", "changes"),
    [
        ("grand-prix-5", ["payout_cap.amount=50000"]),
        ("holdem-fixed-limit", ["rake=5%", "rake_cap=3", "ante=1"]),
    ],
)
def test_the_sheet_follows_every_setting(tables, table_id, changes, language):
    settings = change_settings(tables[table_id], changes)
    sheet, paths = rules_sheet(settings, language), list(setting_paths(settings))
    assert len(paths) > 15
    # A jackpot's rules come from its own settings, and are tested with it.
    for path in set(paths) - {("jackpot_id",)}:
        assert rules_sheet(with_one_changed(settings, path), language) != sheet, path


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_packaged_table_has_a_sheet_with_no_empty_section(tables, language):
    for settings in tables.values():
        sheet = rules_sheet(settings, language)
        assert settings.name in sheet.title
        assert all(section.heading and section.lines for section in sheet.sections)


def test_all_catalogues_have_the_same_keys_and_blanks():
    def blanks(language):
        return {
            (section, key): {name for _, name, _, _ in Formatter().parse(text) if name}
            for section, texts in catalogue(language).texts.items()
            for key, text in texts.items()
        }

    assert all(blanks(language) == blanks("en") for language in LANGUAGES)


def test_in_quebec_a_quinte_is_a_straight_flush(tables):
    posted = set(lines(tables["grand-prix-1"], "fr-CA"))
    assert {"Quinte : 200 contre 1", "Séquence : 5 contre 1"} <= posted
    assert catalogue("FR").hand_name(Category.FULL_HOUSE) == "main pleine"


@pytest.mark.parametrize(
    ("language", "amount", "edge"),
    [("", "5,000.00", "3.51%"), ("fr", "5 000,00", "3,51 %"), ("sk", "5 000,00", "3,51 %")],
)
def test_figures_are_written_as_each_language_writes_them(tables, language, amount, edge):
    text = "\n".join(lines(tables["grand-prix-5"], language))
    assert amount in text
    assert edge in text


def test_what_is_switched_off_is_not_posted(tables):
    text = "\n".join(lines(tables["grand-prix-1"], "en") + lines(tables["holdem-micro"], "en"))
    assert not [word for word in ("optional", "supervisor", " ante", "straddle") if word in text]


def test_a_tables_name_stays_text(tables):
    settings = change_settings(tables["grand-prix-1"], ["name={name.x} <b>"])
    assert rules_sheet(settings).title == "Poker Grand Prix: {name.x} <b>"


@pytest.mark.parametrize("language", ["de", "../en", "english"])
def test_an_unknown_language_is_refused(tables, language):
    with pytest.raises(Refused, match="en, fr, sk") as refused:
        rules_sheet(tables["grand-prix-1"], language)
    assert refused.value.reason == "UNKNOWN_LANGUAGE"
