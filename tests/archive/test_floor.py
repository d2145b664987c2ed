"""A real floor across its archive. The tests work on copies of one."""

import asyncio
import re
import shutil
from contextlib import suppress
from datetime import date
from types import SimpleNamespace

import httpx
import nats
import psycopg
import pytest

from croupier.bus import STREAM, TABLE_PREFIX
from croupier.client.cage import Cage
from croupier.client.drawers import Drawers
from croupier.client.reversals import Reversals
from croupier.refusals import CallReason
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from croupier_cli.commands import up
from croupier_ops.local import ports, supervisor
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.services import service_variables
from croupier_ops.local.supervisor import database
from tests.dealer.harness import holdem, reason
from tests.released.next_morning import finish_hand
from tests.support.backups import UNLOCKED
from tests.support.bucket import bucket
from tests.support.commands import croupier, croupier_json
from tests.support.floor_harness import harness_on
from tests.support.partial_floors import PLAY, running_only
from tests.support.waiting import eventually, wait_until

HANDS = 3
SERVICES = *PLAY, "auditor"
HANDS_IN_DATABASE = "SELECT count(*) FROM croupier.journal WHERE kind = 'hand_settled'"


class Play:
    """What is done on the floor, in a way that can be done again."""

    def __init__(self, floor, harness, seats):
        self.harness = harness
        harness.seats = seats
        self.window = harness.services.connect("wallet", floor.token(ROLE_CASHIER))
        self.cage = Cage(self.window)

    async def requests(self):
        """Every one has the same id each time. Gives their answers."""
        seat = next(iter(self.harness.seats.values()))
        buy_in = {"request_id": "buy", "sitting": seat.sitting, "amount_cents": 500}
        account = await self.cage.open_account("Ann", date(1980, 1, 1), "7391", request_id="open")
        return [
            await self.harness.call(seat.token, "BuyChips", **buy_in),
            await self.cage.deposit(account.player_id, 100, request_id="deposit"),
            await reason(self.cage.pay_out(account.player_id, 9_999, request_id="too much")),
        ]

    async def records(self):
        wallet, seat = self.harness.wallet, next(iter(self.harness.seats.values()))
        lines = [line async for line in wallet.statement(seat.player_id)]
        receipts = [await Reversals(self.window).receipt(line.number) for line in lines]
        return lines, receipts, await Drawers(self.window).drawer()


def on(floor, seats, work):
    async def run():
        async with harness_on(floor) as harness:
            return await work(Play(floor, harness, seats))

    return asyncio.run(run())


def query(floor, statement):
    with database(floor) as dsn, psycopg.connect(dsn) as connection:
        return connection.execute(statement).fetchone()[0]


@pytest.fixture(scope="module")
def archived(tmp_path_factory):
    """A floor that was archived as it ran, with a hand in play. Its backup is from before."""
    folder = tmp_path_factory.mktemp("archived")
    floor, seats = DataFolder.create(folder / "floor", demo=True), {}
    known = SimpleNamespace(floor=floor, seats=seats, early_backup=folder / "early.backup")

    async def open_table(play):
        await play.harness.deal(holdem(between_hands_ms=0))

    async def evening(play):
        known.answers = await play.requests()
        for _ in range(HANDS):
            await finish_hand(play.harness, "t")
        known.action = await play.harness.next_action()
        known.receipt = await play.harness.call(
            known.action[0].token, "Act", request_id="act", **known.action[1]
        )
        await finish_hand(play.harness, "t")
        known.records = await play.records()

    with running_only(floor, *SERVICES):
        on(floor, seats, open_table)
        croupier("backup", known.early_backup, data=floor.path, **UNLOCKED)
        on(floor, seats, evening)
        known.said = croupier_json("archive", "--keep", "0s", data=floor.path)
        on(floor, seats, lambda play: check_as_before(play, known))
    yield known
    shutil.rmtree(folder)


@pytest.fixture
def floor(archived, tmp_path):
    return DataFolder(shutil.copytree(archived.floor.path, tmp_path / "floor"))


async def check_as_before(play, known):
    seat, fields = known.action
    assert await play.requests() == known.answers
    assert await play.harness.call(seat.token, "Act", request_id="act", **fields) == known.receipt
    assert await play.records() == known.records
    buyer = next(iter(known.seats.values()))
    other = {"request_id": "buy", "sitting": buyer.sitting, "amount_cents": 7}
    conflict = await reason(play.harness.call(buyer.token, "BuyChips", **other))
    assert conflict == CallReason.REQUEST_CONFLICT


def test_every_finished_hand_leaves_and_the_command_says_so(archived, floor):
    [file] = archived.said["files"]
    assert (archived.said["hands"], archived.said["held_hands"]) == (HANDS + 1, 1)
    assert (floor.archive / file["name"]).stat().st_size == archived.said["bytes"]
    # A log's last entry stays, whatever it is.
    assert query(floor, HANDS_IN_DATABASE) <= 1
    assert "Nothing to archive" in croupier("archive", data=floor.path).stdout
    assert "not a length of time" in croupier("archive", "--keep=5", status=2).stderr


@pytest.fixture(scope="module")
def rebuilt(archived, tmp_path_factory):
    """A running copy that has lost all that is derived."""
    folder = tmp_path_factory.mktemp("rebuilt")
    floor = DataFolder(shutil.copytree(archived.floor.path, folder / "floor"))
    floor.change_config(first_port=ports.free_block())
    croupier("audit", "rebuild", data=floor.path)
    shutil.rmtree(floor.nats.folder)
    with running_only(floor, *SERVICES):
        yield floor
    shutil.rmtree(folder)


def test_a_floor_that_lost_all_that_is_derived_starts_from_its_archive(archived, rebuilt):
    floor = rebuilt

    async def morning(play):
        await check_as_before(play, archived)
        async with await nats.connect(floor.nats.url()) as client:
            subject = f"{TABLE_PREFIX}.t.showdown"

            async def showdowns():
                with suppress(nats.js.errors.NotFoundError):
                    info = await client.jsm().stream_info(STREAM, subjects_filter=subject)
                    return info.state.subjects == {subject: HANDS + 1}

            await eventually(showdowns)
        await finish_hand(play.harness, "t")
        await play.harness.wallet.books(catch_up=True)

    on(floor, archived.seats, morning)
    assert "Archived 1 hand," in croupier("archive", "--keep=0s", data=floor.path).stdout
    croupier("audit", "verify", "--full", data=floor.path)


def test_a_receipt_from_before_the_cut_is_reversed_once(archived, rebuilt):
    floor = rebuilt

    async def reverse(play):
        reversals, receipt = Reversals(play.window), archived.answers[1]
        approver = play.harness.services.token(ROLE_SUPERVISOR, "staff:two")
        await reversals.reverse(receipt.number, "A slip", approver, right_cents=40)
        assert (await play.harness.wallet.balance(receipt.player_id)).available_cents == 40
        await asyncio.to_thread(croupier, "archive", "--keep=0s", data=floor.path)
        again = reversals.reverse(receipt.number, "A slip", approver)
        assert await reason(again) == "ALREADY_REVERSED"

    def owed_cents(*options):
        return croupier_json("audit", "verify", *options, data=floor.path)["owed_to_players_cents"]

    before_cents = owed_cents()
    on(floor, archived.seats, reverse)
    assert owed_cents() == owed_cents("--full") == before_cents - 60


def test_a_missing_file_refuses_only_the_calls_that_need_it(archived, floor, tmp_path):
    async def without_file(play):
        seat = next(iter(archived.seats.values()))
        account = await play.cage.open_account("Bob", date(1981, 1, 1), "7391")
        buy_in = {"request_id": "buy", "sitting": seat.sitting, "amount_cents": 500}
        retries = [
            reason(play.harness.call(seat.token, "BuyChips", **buy_in)),
            reason(play.cage.pay_out(account.player_id, 9_999, request_id="too much")),
            reason(play.harness.wallet.statement_page(seat.player_id)),
        ]
        *reasons, _, _ = await asyncio.gather(
            *retries, play.cage.deposit(account.player_id, 100), play.harness.join("c")
        )
        assert reasons == [CallReason.ARCHIVE_UNREADABLE] * 3
        await finish_hand(play.harness, "t")

    [file] = floor.archive.iterdir()
    with running_only(floor, *SERVICES):
        pids = floor.pids()
        file.rename(tmp_path / "away")
        on(floor, dict(archived.seats), without_file)
        failed = croupier("backup", tmp_path / "backup", data=floor.path, status=2, **UNLOCKED)
        assert f"{file.name} is missing" in failed.stderr
        assert floor.pids() == pids


def test_a_floor_remembers_its_age_bucket_and_currency_until_it_is_given_others(floor, monkeypatch):
    def start(**variables):
        with monkeypatch.context() as given:
            for name, value in variables.items():
                given.setenv(f"CROUPIER_{name}", value)
            given.setattr(supervisor, "SERVICES", [])
            given.setattr(up, "_interrupt_on_signals", lambda: None)
            given.setattr(up, "_watch", lambda floor: None)
            up.up(floor.path)
        return service_variables(DataFolder(floor.path), "auditor")["CROUPIER_CURRENCY"]

    def archive(*options, status=0):
        login = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
        login["AWS_EC2_METADATA_DISABLED"] = "true"
        return croupier("archive", *options, data=floor.path, status=status, **login)

    with bucket("another-id") as store:
        assert start(ARCHIVE_KEEP="90d", ARCHIVE_COPY=store.url, CURRENCY="EUR") == "EUR"
        assert start(CURRENCY="") == "EUR"
        assert "older than 90d" in archive().stdout
        assert "could not be copied to the bucket" in archive("--keep=0s", status=2).stderr
        assert start(ARCHIVE_KEEP="0s", ARCHIVE_COPY="none", CURRENCY="XXX") == "XXX"
        assert "Archived" in archive().stdout


def test_a_backup_holds_the_archive(archived, floor, tmp_path):
    async def morning(play):
        seat = next(iter(archived.seats.values()))
        lines = [line async for line in play.harness.wallet.statement(seat.player_id)]
        assert lines[-len(archived.records[0]) :] == archived.records[0]

    croupier("backup", tmp_path / "backup", data=floor.path, **UNLOCKED)
    shutil.rmtree(floor.path)
    said = croupier_json("restore", tmp_path / "backup", data=floor.path, **UNLOCKED)
    assert said["voided_at"] == ["t"]
    with running_only(floor := DataFolder(floor.path), *SERVICES):
        on(floor, archived.seats, morning)
    said = croupier_json("archive", "--keep=0s", data=floor.path)
    assert said["files"] and said["held_hands"] == 0
    croupier("audit", "verify", "--full", data=floor.path)


def test_a_restore_from_before_the_cut_carries_over_and_the_floor_archives_again_by_itself(
    archived, floor, monkeypatch
):
    def metrics():
        return client.get(f"http://{floor.metrics_address('auditor')}/metrics").text

    said = croupier_json("restore", archived.early_backup, data=floor.path, **UNLOCKED)
    carried = said["carried_over"]
    assert (said["old_database_trouble"], carried["survived"]) == (None, True)
    assert (carried["lost_deposits_cents"], carried["damaged_entries"]) == (100, 0)
    assert len(list(floor.path.glob("before-restore-*/archive/*.archive"))) == 1
    assert not list(floor.archive.glob("*.archive"))

    monkeypatch.setenv("CROUPIER_ARCHIVE_KEEP", "1s")
    floor = DataFolder(floor.path)
    with running_only(floor, *SERVICES), httpx.Client(trust_env=False, timeout=60) as client:
        wait_until(lambda: re.search(r"^croupier_archive_files [1-9]", metrics(), re.MULTILINE))
        assert query(floor, "SELECT count(*) FROM croupier.archive_files") > 0
        assert "croupier_archive_failing 0.0" in metrics()
    croupier("audit", "verify", "--full", data=floor.path)
