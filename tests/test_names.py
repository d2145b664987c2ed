import sys
import unicodedata
from hashlib import sha256

import pytest

from croupier.names import first_release_words, plain_words
from croupier.refusals import Refused
from croupier.runtime.limits import check_text
from croupier_cli.printable import printable

STEERING = "\n\x1b\x85\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
UNLIKE = [
    ("राम", "रीमा"),
    ("অমল", "অমলা"),
    ("கமல்", "கமலா"),
    ("สุดา", "สูดา"),
    ("カイ", "ガイ"),
    ("王\U00031350", "王\U00031351"),
]


@pytest.mark.parametrize(("one", "other"), UNLIKE)
def test_names_that_the_first_release_confused_differ(one, other):
    assert first_release_words(one)[0] == first_release_words(other)[0]
    assert plain_words(one) != plain_words(other)
    assert len(plain_words(one)) == len(plain_words(other)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë O’Brien", "ZOE o'bri\u00aden"),
        ("مُحَمَّد", "محمد"),
        ("ज़ोया", "जोया"),
        ("葛\U000e0100城", "葛城"),
        ("ｶﾞｲ", "ガイ"),
        ("𝐀nn", "ann"),
    ],
)
def test_spellings_of_one_name_agree(one, other):
    assert plain_words(one) == plain_words(other)


def test_every_character_gives_the_same_words_on_every_python():
    text = "a".join(map(chr, range(sys.maxunicode + 1)))
    words = " ".join(plain_words(text)).encode()
    assert sha256(words).hexdigest()[:16] == "3cde0ad4be29793d"


def test_a_letter_from_a_later_unicode_is_not_left_to_this_python(monkeypatch):
    # U+1E030 came with Unicode 15, where it decomposes to a Cyrillic letter.
    real = unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda f, s: real(f, s.replace("\U0001e030", "а"))
    )

    assert plain_words("x\U0001e030") == ["x\U0001e030"]
    assert first_release_words("x\U0001e030") == [["x"], ["xа"]]


@pytest.mark.parametrize("char", STEERING)
def test_a_character_that_steers_the_display_is_refused_and_never_printed(char):
    with pytest.raises(Refused, match=f"U\\+{ord(char):04X}"):
        check_text("name", f"Ann{char}Lee")
    assert printable(f"Ann{char}Lee").isascii()
    assert char not in printable(f"Ann{char}Lee")


@pytest.mark.parametrize("name", ["علی\u200cرضا", "ශ්\u200dරී", "山田\u3000太郎"])
def test_joiners_and_wide_spaces_are_part_of_a_name(name):
    assert printable(check_text("name", name)) == name
