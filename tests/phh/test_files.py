import pytest
import rtoml

from croupier.phh import files
from croupier.phh.faults import Unreadable
from croupier.phh.files import MAX_HAND_CHARS, parse_hands, read_hands
from tests.phh.histories import hand, many


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    fields = hand(players=["Žofia", "Éloïse", "p3"])
    path = tmp_path / "hands.PHHS"
    path.write_text(many(fields, fields), encoding="utf-8-sig", newline="\r\n")
    assert [(e.name, e.fields) for e in read_hands(path)] == [("1", fields), ("2", fields)]


def test_one_hand_may_have_tables_of_its_own():
    (entry,) = parse_hands(f"{rtoml.dumps(hand())}[_notes]\nby = 'me'")
    assert (entry.name, entry.fields) == ("", hand(_notes={"by": "me"}))


def test_hands_keep_their_order_and_files_may_be_joined():
    names = [entry.name for entry in parse_hands("# two files\n" + many(*[hand()] * 11) * 2)]
    assert names == [str(number) for number in range(1, 12)] * 2


def test_a_damaged_hand_names_its_line_and_spoils_no_other():
    text = many(hand(), hand(min_bet=7), hand()).replace("min_bet = 7", "min_bet = 0,50")
    line = text.splitlines().index("min_bet = 0,50") + 1
    first, second, third = parse_hands(text)
    assert first.fields == third.fields == hand()
    assert f"line {line}" in second.damage


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no hand"),
        (b"PokerStars Hand #1: Hold'em", "not valid TOML"),
        ("variant = 'NT'".encode("utf-16"), "not UTF-8"),
        (b"actions = " + b"[" * 40_000, "not valid TOML"),
        (b"a = " + b"{a=" * 20_000, "not valid TOML"),
        (b"a" + b".a" * 40_000 + b" = 1", "not valid TOML"),
        (b"a = '" + b"x" * MAX_HAND_CHARS + b"'", "over 100,000 characters"),
    ],
    ids=["empty", "prose", "utf-16", "lists", "tables", "keys", "long"],
)
def test_a_file_that_is_no_history_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "hand.phh").write_bytes(content)
    with pytest.raises(Unreadable, match=cause):
        list(read_hands(tmp_path / "hand.phh"))


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "hands.phhs").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(Unreadable, match="split it"):
        read_hands(tmp_path / "hands.phhs")


def test_a_long_file_streams_the_same_hands_and_names_the_same_lines(tmp_path):
    path, read = tmp_path / "hands.phhs", []
    text = many(*[hand(_note="x" * 9_000)] * 300, hand(min_bet=7))
    path.write_text(text.replace("min_bet = 7", "min_bet = 0,50"))
    streamed = [(e.name, e.fields, e.damage) for e in files.stream_hands(path, read.append)]
    assert streamed == [(e.name, e.fields, e.damage) for e in read_hands(path)]
    assert (len(streamed), len(read), sum(read)) == (301, 3, path.stat().st_size)
