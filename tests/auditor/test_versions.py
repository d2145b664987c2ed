"""A hand of a version that this release lacks is reported as that, and never misjudged."""

import pytest

from croupier.games.holdem.game import Holdem
from croupier_auditor.index import batch
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.auditor.test_acknowledgements import acknowledge
from tests.auditor.test_service import DAY, as_role, refusal


@pytest.fixture
def newer_journal(builder, monkeypatch):
    table = builder.open(HOLDEM).play(2)
    with monkeypatch.context() as newer:
        newer.setattr(Holdem, "rules_version", 99)
        table.play(2)
    builder.open(GRAND_PRIX).play(2)
    return builder.close()


@pytest.mark.parametrize("hidden_cards", [True, False])
def test_verify_names_the_version_once_and_nobody_can_close_that(newer_journal, hidden_cards):
    [found] = newer_journal.verify(hidden_cards=hidden_cards).findings
    assert (found.check, found.table_id, found.hand) == ("version", HOLDEM, 3)
    assert "unknown rules version 99" in found.actual
    acknowledge(newer_journal, [found])
    assert newer_journal.verify(hidden_cards=hidden_cards).findings == [found]


async def test_the_service_says_so_and_gives_no_final_figure(newer_journal, services, monkeypatch):
    newer_journal.store(services.database)
    host = await services.start("auditor")
    auditor = as_role(services)
    assert [found.check for found in (await auditor.caught_up()).findings] == ["version"]
    await services.stop(host)
    host = await services.start("auditor")
    assert (await auditor.report(DAY)).behind
    assert (await auditor.find_hands()).behind
    assert (await auditor.hand(HOLDEM, 2)).summary.hand == 2
    for call in auditor.hand(HOLDEM, 3), auditor.hand(HOLDEM, 4), auditor.past_table(HOLDEM):
        assert await refusal(call) == "NEWER_HISTORY"

    stored = await host.journal.rows(batch.READ_CURSOR)
    assert batch.stored_cursor(stored)
    monkeypatch.setattr(batch, "RELEASE", "the next")
    assert batch.stored_cursor(stored) is None
