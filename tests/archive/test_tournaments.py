"""The archiver cuts through tournaments, beside real services."""

import asyncio

import psycopg
import pytest

from croupier.client.auditor import Auditor
from croupier.client.dealers import Dealers
from croupier.journal import BlockingJournal
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.tournament_service_pb2 import TOURNAMENT_STATUS_QUARANTINED
from croupier_auditor.offline.archived import Archived
from croupier_auditor.offline.rebuild import drop_derived_data
from croupier_auditor.offline.verify_database import verify_database
from croupier_cli.connect.journal import records_at
from croupier_ops.archiving.archiver import Site, archive_until
from tests.dealer.conftest import dealer_clock  # noqa: F401
from tests.dealer.harness import DealerHarness, reason
from tests.dealer.tournament_event import BUY_IN, FEE, Event
from tests.support.archiving import as_archiver
from tests.support.waiting import eventually
from tests.tournaments.room import HOUR_MS

WRITERS = ("wallet", "dealer", "auditor")
# Leaves out each log's last archived entry, which stays whatever it is.
KEPT = """
    SELECT stream, kind, version FROM croupier.journal WHERE log <> ALL('{audit,control}')
    AND (log, position) NOT IN (SELECT log, last_position FROM croupier.archive_ranges)
"""


class ArchivedEvent(Event):
    async def archive(self):
        services, folder = self.harness.services, self.harness.services.folder
        dsn, nats_url = as_archiver(services.database.dsn()), services.nats.url("replay")
        site = Site(dsn, nats_url, services.keys, folder / "checkpoints", folder / "archive")
        outcome = await asyncio.to_thread(archive_until, site, None)
        assert outcome.files and not outcome.failure
        return site.archive / outcome.files[-1].name

    async def check_audits(self):
        """The auditor's service, a routine audit and a full one find nothing, and agree."""
        services, keys = self.harness.services, self.harness.services.keys
        await self.harness.wallet.books(catch_up=True)
        auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
        assert not (await auditor.caught_up()).findings

        def audit():
            folders = keys.folder, services.folder / "checkpoints", services.folder / "archive"
            with records_at(services.database.dsn("auditor"), *folders) as records:
                given = records.source, keys.checkpoint_public_keys(), keys.folder
                return [verify_database(*given, full=full, processes=1) for full in (False, True)]

        routine, full = await asyncio.to_thread(audit)
        assert routine.findings == full.findings == []
        assert routine.relied_on == full.reread != [] and routine.hands == full.hands

    async def restart(self, meanwhile=lambda: None):
        for name in WRITERS:
            await self.harness.stop(name)
        meanwhile()
        await self.harness.start(*WRITERS)

    def saved_audit(self):
        services = self.harness.services
        with psycopg.connect(services.database.dsn()) as connection:
            journal = BlockingJournal(connection, services.folder / "archive")
            return Archived(journal.archive, journal.files()).saved_audit()


@pytest.fixture
async def event(dealer_clock, services):  # noqa: F811
    harness = DealerHarness(services)
    await harness.start("evaluator", *WRITERS)
    async with Dealers(harness.connection.address, harness.supervisor) as dealers:
        yield ArchivedEvent(harness, dealers)


async def test_an_event_is_archived_in_mid_hand_and_after_its_end(dealer_clock, event):  # noqa: F811
    harness, database = event.harness, event.harness.services.database
    await event.create(max_entries=4, seats=2, bounty_cents=1_00, guarantee_cents=50_00, once=True)
    first = await harness.player("a")
    entry = await event.under(first.token).register(event.id, request_id="enter")
    event.players[entry] = first
    await event.enter(*"bcd")
    await eventually(lambda: harness.facts("cards_dealt", "cup-1_2"))
    before = await harness.look(first.token, "cup-1_1")
    running = await event.archive()
    await event.restart()
    after = await harness.look(first.token, "cup-1_1")
    assert (after.own, after.view) == (before.own, before.view)
    await event.check_audits()

    await eventually(event.shove)
    await harness.wallet.books(catch_up=True)

    async def answers():
        assert await event.under(first.token).register(event.id, request_id="enter") == entry
        listed = await event.pit.list_all(ended=5)
        lines = [line async for line in harness.wallet.statement(first.player_id)]
        gains = [await event.gain_cents(each) for each in event.players.values()]
        return await event.pit.get(event.id, standings=9), listed, lines, gains

    results = await answers()
    assert sum(results[-1]) == 50_00 - 4 * (BUY_IN + FEE)
    await event.archive()
    # Only the openings are left in the database, and nothing in what the next audit starts from.
    assert {version for stream, _, version in database.run(KEPT) if "cup" in stream} == {1}
    assert {kind for stream, kind, _ in database.run(KEPT) if "cup" not in stream} <= {
        *("account_opened", "floor_opened", "policy_set", "calendar_set", "clock_started")
    }
    assert "cup-1" not in repr(event.saved_audit().tables | event.saved_audit().tournaments)
    assert not [name for name in event.saved_audit().cursor.projection.balances if "cup" in name]
    for lose in (
        lambda: None,
        lambda: database.run("TRUNCATE croupier.closed_tables"),
        lambda: drop_derived_data(database.dsn()),
    ):
        await event.restart(lose)
        assert await answers() == results
    await harness.look(table_id="cup-1_1")
    dealer_clock.error_ms = HOUR_MS
    await harness.look(table_id="cup-1_1")
    assert harness.facts("clock_stepped", "cup-1_1")
    await event.check_audits()

    await event.restart()
    away = running.rename(running.with_name("away"))
    running.write_bytes(b"")
    assert await reason(event.view()) == "ARCHIVE_UNREADABLE"
    away.rename(running)
    assert (await event.view()).ended


async def test_a_purchase_stays_until_the_wallet_has_answered_it(event):
    harness, database = event.harness, event.harness.services.database
    await event.create()
    await event.enter("a")
    late = await harness.player("b")
    await harness.stop("wallet")
    buying = asyncio.create_task(event.under(late.token).register(event.id, request_id="1"))
    await eventually(lambda: harness.rows("purse") == 3)
    # Adds a later entry to its log, since a log's last would stay anyway.
    await event.pit.set_paused(event.id, paused=True)
    await event.archive()
    assert [version for _, kind, version in sorted(database.run(KEPT)) if kind == "purse"] == [1, 4]

    await harness.stop("dealer")
    await harness.start("dealer", "wallet")
    assert await buying == 4
    assert await event.gain_cents(late) == -BUY_IN - FEE
    file = await event.archive()
    assert [version for _, kind, version in database.run(KEPT) if kind == "purse"] == [1]
    await event.check_audits()

    await harness.stop("dealer")
    away = file.rename(file.with_name("away"))
    file.write_bytes(b"")
    await harness.start("dealer")
    [listed] = await event.pit.list_all()
    assert listed.view.status == TOURNAMENT_STATUS_QUARANTINED
    away.rename(file)
    await event.pit.set_paused(event.id, paused=False)
    assert (await event.view()).entries == 2
