from croupier_cli.render.text import columns


def test_text_is_aligned_left_and_figures_right_by_the_places_that_they_take():
    rows = [["山田", "5.00", "a"], ["Zoe\u0301", "1,250.00", ""], ["[b]\x1b", "", "c"]]
    assert columns(["Name", "Amount", "Note"], rows).splitlines() == [
        "Name       Amount  Note",
        "山田         5.00  a",
        "Zoe\u0301      1,250.00",
        "[b]\\x1b            c",
    ]


def test_no_rows_give_the_words_for_that_and_no_headings():
    assert columns(["Name"], iter([]), "Nobody.") == "Nobody."
