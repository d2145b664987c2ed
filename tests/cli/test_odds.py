import pytest

from croupier.seeds import packaged_seeds
from tests.support.commands import croupier, croupier_json


def test_the_default_is_the_standard_pay_table():
    figures = croupier_json("odds")
    assert figures["house_edge"] == pytest.approx(0.0350567919, abs=1e-10)
    assert figures["house_edge_fraction"] == {"numerator": 37_963, "denominator": 1_082_900}
    assert figures["refused_because"] is None


def test_the_page_has_a_tables_bonuses_and_names_each_denominator():
    page = croupier("odds", "--table", packaged_seeds() / "tables/grand-prix-5.toml").stdout
    for figure in ("3.5057%", "1,608 of 22,100", "25.5333%", "7.0950%", "96.49% per base bet"):
        assert figure in page


def test_a_cap_raises_the_edge():
    pays = "500/100/25/15/10/5/3/2/1"
    figures = croupier_json("odds", "--pays", pays, "--bet", "100", "--cap", "$25,000.00")
    assert figures["cap"]["house_edge_without"] == pytest.approx(0.034262, abs=1e-6)
    assert figures["house_edge"] > 0.035


def test_a_pay_table_that_no_table_would_take_is_worked_out_and_marked():
    figures = croupier_json("odds", "--pays", "1000,200,50,11,8,5,4,2,1")
    assert figures["house_edge"] < 0
    assert "favours the player" in figures["refused_because"]


PROGRESSIVE = "--progressive", "300,50,40,30,9"


def test_the_progressive_bets_return_at_a_meter_and_in_the_long_run():
    figures = croupier_json("odds", *PROGRESSIVE, "--meter", "100000")
    assert figures["progressive_return"] == pytest.approx(0.8229938, abs=1e-7)
    assert figures["break_even_meter"] == pytest.approx(160_530.53, abs=0.005)
    assert figures["long_run_return"] == pytest.approx(0.7460, abs=5e-5)
    assert figures["progressive"]["refused_because"] is None


def test_a_progressive_bet_that_the_house_loses_by_is_worked_out_and_marked():
    prizes = "--progressive", "1500/250/200/150/0"
    page = croupier("odds", *prizes, "--progressive-stake", "5", "--contribution", "70%").stdout
    assert "return 34.0413%" in page
    assert "A table would refuse this: it makes the house lose" in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pays", "1,2,3"], "--pays must list 9 odds"),
        (["--pays", "1000,200,50,11,8,5,3,2,-1"], "--pays must be a whole number"),
        (["--five-card-prizes", "20,000,2,000"], "--five-card-prizes must go from the best"),
        (["--bet", "0"], "--bet must be more than 0"),
        (["--meter", "100000"], "--meter needs --progressive"),
        (["--progressive", "300,50"], "--progressive must list 5 prizes"),
        ([*PROGRESSIVE, "--contribution", "0.2"], "--contribution must be a percentage"),
        ([*PROGRESSIVE, "--reserve", "120%"], "--reserve must be at most 100%"),
        ([*PROGRESSIVE, "--ceiling", "500"], "--ceiling must be at least the seed"),
    ],
)
def test_bad_input_names_its_option(options, cause):
    assert cause in croupier("odds", *options, status=2).stderr
