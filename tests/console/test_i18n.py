import re
from collections import Counter
from importlib.resources import files
from string import Formatter

import pytest

from croupier.posted_rules import LANGUAGES
from croupier.refusals import Reason, Refused
from croupier.v1.action_pb2 import ActionKind
from croupier.v1.holdem_pb2 import ForcedBet
from croupier_auditor import service as _auditor  # noqa: F401
from croupier_console import app as _every_page  # noqa: F401
from croupier_console.i18n import choose_language, read_texts, translator_for
from croupier_console.web.templating import TEMPLATES
from croupier_dealer.reasons import DealerReason
from croupier_wallet.books import reasons as _wallet_reasons  # noqa: F401

ENGLISH = translator_for("en").texts


REFUSALS = ("refusals.", "staff_refusals.")


def blanks(wording):
    """A plural form may write its count as a word."""
    if isinstance(wording, dict):
        (same,) = {frozenset(blanks(form) | {"count"}) for form in wording.values()}
        return same
    return {name for _, name, _, _ in Formatter().parse(wording) if name}


def blanks_by_key(language, leave_out=()):
    texts = translator_for(language).texts
    return {key: blanks(texts[key]) for key in texts if not key.startswith(leave_out)}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_counted_text_has_every_plural_form_of_its_language(language):
    t = translator_for(language)
    forms = {t.posted.locale.plural_form(count) for count in range(200)}
    counted = {key: wording for key, wording in t.texts.items() if isinstance(wording, dict)}
    assert [key for key, wording in counted.items() if not forms <= wording.keys()] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_two_areas_have_the_same_key(language):
    counts = Counter(key for key, _ in read_texts(language))
    assert [key for key, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_is_in_every_language_with_the_same_blanks(language):
    texts = translator_for(language).texts
    assert blanks_by_key(language, REFUSALS) == blanks_by_key("en", REFUSALS)
    assert all(texts.values())
    assert len({translator_for(language).card(card) for card in range(52)}) == 52


def test_every_text_that_the_pages_name_exists():
    sections = "|".join({key.split(".")[0] for key in ENGLISH})
    source = files("croupier_console")
    named = {
        key
        for file in [*source.rglob("*.html"), *source.rglob("*.py")]
        for key in re.findall(
            rf"""["']((?:{sections})\.(?!html)\w+)["']""", file.read_text("utf-8")
        )
    }
    moves = [*ForcedBet.keys()[1:], *ActionKind.keys()[1:6]]
    named |= {f"moves.{move.split('_', 2)[2].lower()}" for move in moves}
    assert len(named) > 100
    assert named <= ENGLISH.keys()


def test_french_and_slovak_translate_the_same_refusals_and_they_are_real():
    french = {key.split(".")[1] for key in translator_for("fr").texts if key.startswith(REFUSALS)}
    real = {reason.value for area in Reason.__subclasses__() for reason in area}
    assert blanks_by_key("fr") == blanks_by_key("sk")
    assert {re.sub("_[a-z_]+$", "", name) for name in french} - real == {"other"}


def test_a_refusal_with_no_translation_keeps_its_english_cause():
    assert (
        translator_for("sk").refusal(Refused(DealerReason.NO_SUCH_TABLE))
        == "Tento stôl neexistuje."
    )
    assert "stopped reading" in translator_for("sk").refusal(Refused(DealerReason.TOO_SLOW))


def test_a_stored_name_cannot_reverse_the_figures_after_it():
    page = TEMPLATES.from_string("{{ name }} 12.00").render(name="Ann\u202e<b>\u2028\nLee")
    assert page == "Ann\ufffd&lt;b&gt;\ufffd\nLee 12.00"


def test_each_language_writes_money_in_its_own_way():
    amounts = [" ".join(translator_for(each).signed(-1_234_50).split()) for each in LANGUAGES]
    assert amounts == ["−1,234.50", "−1 234,50", "−1 234,50"]
    assert [translator_for("fr").chips(cents) for cents in (5_00, 25)] == ["5", "0,25"]


@pytest.mark.parametrize(
    ("chosen", "accepted", "language"),
    [("sk", "fr", "sk"), ("", "de-DE, FR-ca;q=0.9, en", "fr"), ("../x", "", "en")],
)
def test_a_players_choice_comes_before_the_browsers(chosen, accepted, language):
    assert choose_language(chosen, accepted) == language


def test_a_pay_table_is_reworded_but_not_the_id_in_it():
    reword = translator_for("fr").reword
    assert reword("pay_tables", "progressive bet on fortune") == "Mise progressive sur fortune"
    assert reword("pay_tables", "five-card bonus 5/1 for 1.00") == "Bonus cinq cartes 5/1 pour 1.00"
