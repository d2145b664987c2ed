import pytest

from croupier.plurals import counted


@pytest.mark.parametrize(
    ("count", "words", "text"),
    [
        (0, ["hand"], "0 hands"),
        (1, ["hand"], "1 hand"),
        (-1, ["cent"], "-1 cent"),
        (1_200, ["hand"], "1,200 hands"),
        (1, ["entry is", "entries are"], "1 entry is"),
        (2, ["entry is", "entries are"], "2 entries are"),
    ],
)
def test_a_count_agrees_with_its_noun(count, words, text):
    assert counted(count, *words) == text
