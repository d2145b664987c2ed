"""Pools, their fractions and their undecided prizes outlast the entries that made them."""

import pytest

from croupier.client.auditor import Auditor
from croupier.v1.access_pb2 import ROLE_AUDITOR
from tests.auditor.archiving import StoredJournal
from tests.auditor.conftest import preloaded_workers  # noqa: F401
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.jackpots.decks import ROYALS
from tests.jackpots.terms import easy_bad_beat, progressive
from tests.jackpots.test_audit import short_contribution
from tests.support.waiting import eventually


@pytest.fixture
def tables(casino):
    casino.open_jackpot("gold", progressive(contribution_basis_points=1_333))
    casino.open_jackpot("beat", easy_bad_beat(seed_cents=500_00, reserve_basis_points=3_333))
    return casino.open_table(GRAND_PRIX, "one", "gold"), casino.open_table(HOLDEM, "two", "beat")


def play_on(casino, tables):
    for table in tables:
        table.play(3)
    casino.settle()


@pytest.mark.usefixtures("preloaded_workers")
@pytest.mark.parametrize("processes", [1, 2])
def test_an_audit_goes_on_from_the_archives_pools(casino, tables, database, processes):
    stored = StoredJournal(casino.builder, database)
    tables[0].play_secret(ROYALS[0])
    play_on(casino, tables)
    casino.change("gold", progressive(contribution_basis_points=1_000))
    stored.archive()
    kinds = {kind for (kind,) in database.run("SELECT kind FROM croupier.journal")}
    assert "jackpot_fed" not in kinds and {"jackpot_won", "jackpot_terms"} <= kinds

    for prize in casino.prizes:
        casino.decide(prize, approve=False)
    tables[0].play_secret(ROYALS[1])
    play_on(casino, tables)
    stored.store()
    assert stored.findings(processes=processes) == []

    casino.cheat = short_contribution
    tables[0].play(1)
    casino.settle()
    stored.store()
    [found] = stored.findings(processes=processes)
    assert found.expected.startswith("jackpot gold")


async def test_a_live_auditor_keeps_the_pools_through_a_restart(casino, tables, services):
    async def findings_at_the_end():
        casino.builder.store(services.database)
        host = await services.start("auditor")
        auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))

        async def has_caught_up():
            status = await auditor.status()
            return status.caught_up and status

        found = (await eventually(has_caught_up)).findings
        await services.stop(host)
        return list(found)

    play_on(casino, tables)
    assert await findings_at_the_end() == []
    play_on(casino, tables)
    assert await findings_at_the_end() == []
