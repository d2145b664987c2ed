"""Whatever a person types is read, or refused with the cause."""

from hypothesis import given
from hypothesis import strategies as st

from croupier.cards.card import format_cards, parse_cards
from croupier.gaming_days import Calendar
from croupier.money import MAX_CENTS, format_money, parse_money
from croupier.refusals import Refused
from croupier.seeds import change_settings, values
from croupier.v1 import action_pb2 as pb
from croupier_cli.parse_time import parse_moment
from croupier_cli.play.moves import action_for, move_in
from croupier_ops.errors import UsageError
from tests.cli.test_moves import BETTING, CHECKED_TO, FACING_A_BET, SECOND_BET, TABLES
from tests.fuzz.damage import damaged, read_or_refused, seeded


@seeded
@given(st.integers(0, MAX_CENTS), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_every_amount_reads_back_with_any_countrys_marks(cents, marks):
    assert parse_money(format_money(cents).translate(str.maketrans(",.", marks))) == cents


@seeded
@given(damaged("$1,250.00", "1 250,00 €", "12,5") | st.text("0123456789.,' -$", max_size=16))
def test_an_amount_keeps_every_digit_that_was_typed(text):
    with read_or_refused(Refused):
        cents = parse_money(text)
        digits = int("".join(filter(str.isdigit, text)))
        assert cents in (digits, digits * 10, digits * 100)
        assert cents <= MAX_CENTS
        assert "-" not in text


@seeded
@given(damaged("As Kd 10h", "[A♠, K♦]", "2c3d4h"))
def test_cards(text):
    with read_or_refused(Refused):
        cards = parse_cards(text)
        assert parse_cards(format_cards(cards)) == cards


@seeded
@given(damaged("30 s", "1,5 hours", "500ms"))
def test_a_duration(text):
    with read_or_refused(ValueError):
        milliseconds = values.read_duration(text)
        assert 0 <= milliseconds <= values.MAX_NUMBER


@seeded
@given(damaged("2027-03-14 21:30", "0001-01-01T00:00+01:00", "9999-12-31", "15m ago"))
def test_a_moment(text):
    with read_or_refused(UsageError):
        assert 0 <= parse_moment(text, Calendar.of("America/Montreal", "06:00")) < 2**63


@seeded
@given(
    st.sampled_from(["holdem-1-2", "grand-prix-5"]),
    damaged("rake=2.5%", "chip=0.25", "pays=9/8/7/6/5/4/3/2/1", "five_card_bonus.stake=2"),
)
def test_a_change_of_settings(table_id, text):
    with read_or_refused(Refused):
        assert change_settings(TABLES[table_id], [text]).chip_cents > 0


@seeded
@given(
    st.sampled_from([FACING_A_BET, CHECKED_TO, BETTING, SECOND_BET]),
    damaged("raise to 12,50", "call 2", "all-in", "bet 5 five three 2", "ride bet 2", "$7"),
)
def test_a_move_never_stakes_what_the_turn_does_not_offer(at, text):
    turn, settings = at
    with read_or_refused(Refused, UsageError):
        if move := move_in(" ".join(text.lower().split())):
            action = action_for(*move, turn, settings, b"commitment")
            stakes = action.bets_cents or [action.amount_cents]
            if action.kind in (pb.ACTION_KIND_BET, pb.ACTION_KIND_RAISE, pb.ACTION_KIND_PLACE_BETS):
                [offer] = [each for each in turn.legal_actions if each.kind == action.kind]
                assert all(offer.min_cents <= cents <= offer.max_cents for cents in stakes)
