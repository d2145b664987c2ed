import pytest

from croupier.money import MAX_CENTS, check_amount, format_money, parse_money
from croupier.refusals import CallReason, Refused


@pytest.mark.parametrize(
    ("typed", "cents"),
    [
        ("0", 0),
        ("5", 5_00),
        ("0.07", 7),
        ("19.99", 19_99),
        (".50", 50),
        (",5", 50),
        ("50.", 50_00),
        ("1,250.", 1_250_00),
        ("12.5", 12_50),
        ("12,50", 12_50),
        (" £ 12.50\r\n", 12_50),
        ("$1,250.00", 1_250_00),
        ("1.250,00", 1_250_00),
        ("1 250", 1_250_00),
        ("1 250,00 €", 1_250_00),
        ("1\N{NARROW NO-BREAK SPACE}250,00\N{NO-BREAK SPACE}$", 1_250_00),
        ("1'250.00", 1_250_00),
        ("1,250,000", 1_250_000_00),
        ("10,000,000,000.00", MAX_CENTS),
    ],
)
def test_an_amount_is_read_as_people_type_it(typed, cents):
    assert parse_money(typed) == cents


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("1,250", "',' could mark thousands or decimals; write 1250"),
        ("1.250", "'.' could mark thousands or decimals; write 1250"),
        ("-5", "'-5' is not an amount such as 1250.00"),
        ("10,000,000,000.01", "10,000,000,000.01 is not from 0.01 to 10,000,000,000.00"),
    ],
)
def test_a_refused_amount_is_quoted_with_the_cause(typed, cause):
    with pytest.raises(Refused) as refusal:
        parse_money(typed)
    assert refusal.value.reason == CallReason.BAD_AMOUNT
    assert cause in refusal.value.message


@pytest.mark.parametrize(
    "typed",
    [
        *("", "$", "(5)", "5-", "1e9", "inf", "nan", "0x10", "1_000", "5k", "٥", "5 10"),
        *(
            ".",
            ",",
            ".500",
            "5..",
            "1.250.",
            "0.125",
            "1,25,000",
            "1,250,00",
            "1.250.00",
            "1,250 000",
        ),
        # What a shell leaves of "$1,250.00".
        ",250.00",
    ],
)
def test_nothing_doubtful_is_taken_for_an_amount(typed):
    with pytest.raises(Refused, match="is not an amount"):
        parse_money(typed)


@pytest.mark.parametrize(
    ("cents", "text"), [(0, "0.00"), (7, "0.07"), (-7, "-0.07"), (-1_250_50, "-1,250.50")]
)
def test_an_amount_is_written_with_its_sign_and_two_decimals(cents, text):
    assert format_money(cents) == text


def test_an_amount_that_moves_is_from_one_cent_to_the_limit():
    assert (check_amount(1), check_amount(MAX_CENTS)) == (1, MAX_CENTS)
    for cents in (0, -1, MAX_CENTS + 1):
        with pytest.raises(Refused):
            check_amount(cents)
