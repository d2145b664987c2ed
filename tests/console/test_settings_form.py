import pytest

from croupier.posted_rules import LANGUAGES
from croupier.seeds import load_tables, packaged_seeds
from croupier_console.fields import Fields
from croupier_console.i18n import translator_for
from croupier_console.settings_form import SettingsForm

TABLES = load_tables(packaged_seeds())


def flat(settings):
    for setting in settings:
        yield setting
        yield from flat(setting.inner)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_form_that_is_sent_as_it_was_shown_changes_nothing(language):
    for settings in TABLES.values():
        form = SettingsForm(settings, translator_for(language))
        assert form.filled(Fields({each.name: each.text for each in flat(form)})) == settings


def test_every_setting_has_a_label_of_its_own():
    t = translator_for("sk")
    forms = [SettingsForm(settings, t) for settings in TABLES.values()]
    names = {each.name.rpartition(".")[2] for form in forms for each in flat(form)}
    labelled = {name for name in names if f"settings.{name}" in t.texts}
    assert names - labelled <= t.posted.texts["hands"].keys()
