import pytest

from croupier.cards.card import DECK, format_cards, parse_cards
from croupier.cards.codes import card_named, parse_card_map
from croupier.refusals import Refused

NAMES = [format_cards(bytes([card])) for card in DECK]
CODES = [f"0{card + 10:X}F" for card in DECK]


def lines(form):
    return "".join(
        form.format(code=code, card=name, n=card + 1)
        for card, (code, name) in enumerate(zip(CODES, NAMES, strict=True))
    )


PLAIN = lines("{code},{card}\n")


@pytest.mark.parametrize(
    "line",
    ["Th", "10h", "10H\r", " t h ", "10♥", "10♥\ufe0f", "H10", "\x02TH\x03", "Ten of Hearts"],
)
def test_a_card_is_read_as_people_and_readers_write_it(line):
    assert card_named(line) == parse_cards("Th")[0]


def test_each_card_has_its_own_name_with_the_suit_last_or_first():
    assert [card_named(name) for name in NAMES] == list(DECK)
    assert [card_named(name[::-1]) for name in NAMES] == list(DECK)


@pytest.mark.parametrize("line", ["", "A", "1h", "11h", "AsKd", "Ax", "joker", "\ufffd"])
def test_anything_else_is_no_card(line):
    assert card_named(line) is None


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeffcode,card\r\n" + lines("{code},{card}\r\n"),
        "Angel shoe, table 4\n\nKód;Karta\n" + lines("{code};{card};;\n") + ";;;\nEnd of list\n",
        lines("{card}\t{code}\n"),
        "# The blue deck: As first\n" + lines('{code} = "{card}"\n'),
        lines("  {code}    {card}\r"),
        lines("{code}: {card}\n"),
        "No.,Card,Card code,Note\n" + lines('{n},{card},"{code}",blue\n'),
        PLAIN + "0FF,Joker\n0FE,Cut card\n" + PLAIN,
    ],
)
def test_a_map_is_read_however_it_was_saved(text):
    assert list(map(parse_card_map(text).card_of, CODES)) == list(DECK)


def test_a_code_survives_caps_lock_framing_and_a_spreadsheet_that_drops_zeros():
    card_map = parse_card_map(lines("{code},{card}\n").replace("\n0", "\n"))
    assert [card_map.card_of(f"\x02{code.lower()}\x03\r") for code in CODES] == list(DECK)


def test_codes_that_differ_only_in_case_stay_apart():
    card_map = parse_card_map(PLAIN + "x1,As\nX1,2c\n")
    assert [card_map.card_of(code) for code in ("x1", "X1", "0x1")] == [51, 0, None]


def test_a_code_that_looks_like_a_card_means_what_the_map_says():
    pairs = list(zip(reversed(NAMES), NAMES, strict=True))
    by_order = parse_card_map("".join(f"{code},{card}\n" for code, card in pairs))
    by_heading = parse_card_map("card,code\n" + "".join(f"{b},{a}\n" for a, b in pairs[1:] + pairs))
    assert by_order.card_of("As") == by_heading.card_of("As") == 0
    assert parse_card_map(PLAIN).card_of("As") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line has a code and a card"),
        (PLAIN.replace("0AF,2c\n", "").replace("0BF,2d\n", ""), "no code for 2c 2d"),
        (PLAIN + "0AF,As\n", "line 53: the code '0AF' is already"),
        (PLAIN + "0FF,1s\n", "line 53: '1s' is no card"),
        (PLAIN + ",As\n", "line 53 has no code"),
        (PLAIN + "4.00638E+12,As\n", "line 53: a spreadsheet rounded"),
        (lines("{n},{code},{card}\n"), "columns are unclear"),
        (PLAIN.encode("utf-16").decode(errors="replace"), "Save it as CSV UTF-8"),
        ("x" * 1_000_001, "over 1,000,000"),
    ],
    ids=range(9),
)
def test_a_mistake_in_a_map_is_named(text, cause):
    with pytest.raises(Refused, match=cause):
        parse_card_map(text)
