"""Each deployment's own commands and variables make a working floor."""

import json
import os
import shutil
import signal
import socket
import ssl
import sys
import time
from contextlib import ExitStack, suppress
from datetime import date
from unittest.mock import patch

import httpx
import nats
import psycopg
import pytest

from croupier.client import actions
from croupier.client.auditor import Auditor
from croupier.client.cage import Cage
from croupier.client.connection import Connection
from croupier.client.dealers import Dealers
from croupier.client.identity import Identity
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.wallet import Wallet
from croupier.runtime.security.keys import Keys
from croupier.seeds import load_tables, packaged_seeds
from croupier.services import SERVICES
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER
from croupier_ops.local.data_folder import owner_token
from croupier_ops.local.passwords import read_passwords
from tests.deploy.compose import read_compose
from tests.deploy.deployment import HOST, read_tree
from tests.deploy.prometheus import Prometheus
from tests.deploy.rehearsal import rehearse, servers_of
from tests.support.bucket import bucket
from tests.support.commands import croupier
from tests.support.waiting import eventually, wait_until
from tests.tracing.collector import HttpCollector

DEPOSIT = 200_00
BUY_IN = 50_00
MORE_ROUNDS = 3
OTLP = "OTEL_EXPORTER_OTLP_ENDPOINT"


@pytest.fixture(scope="module")
def collector(deployment):
    """Fills in the one variable that the manual names, wherever the deployment passes it on."""
    with HttpCollector() as collector, ExitStack() as undo:
        for each in deployment.containers.values():
            if each.variables.get(OTLP) == "":
                undo.enter_context(patch.dict(each.variables, {OTLP: collector.endpoint}))
        yield collector


@pytest.fixture(scope="module")
def floor(deployment, collector, postgres_tls, tmp_path_factory):
    with rehearse(deployment, tmp_path_factory.mktemp("rehearsal"), postgres_tls) as floor:
        yield floor


def connect(floor, service, role):
    issuer = Keys(floor.deployment.secrets / "vault/keys").token_issuer()
    token = owner_token(issuer, role, 3_600_000)
    return Connection(floor.entrance(service), token, ca=floor.authority)


def trusting(floor):
    return ssl.create_default_context(cafile=floor.authority)


def metrics_of(floor, container):
    url = f"https://localhost:{floor.ports[container.name, 9464]}/metrics"
    try:
        return httpx.get(url, verify=trusting(floor), trust_env=False).text
    except httpx.TransportError:
        return ""


async def signed_in_player(floor, name="Test Player"):
    async with (
        connect(floor, "wallet", ROLE_CASHIER) as cashier,
        connect(floor, "wallet", ROLE_ADMINISTRATOR) as administrator,
    ):
        account = await Cage(cashier).open_account(name, date(1980, 1, 1), "739154")
        await Cage(cashier).deposit(account.player_id, DEPOSIT)
        added = await Identity(administrator).add_terminal("Test terminal")
        terminal = await Identity(cashier.as_bearer("")).enrol(added.code)
        identity = Identity(cashier.as_bearer(terminal.token))
        return (await identity.sign_in_player(account.card_number, "739154")).token


async def play_a_round(dealers):
    async with Terminal(dealers) as terminal:
        seat = await terminal.sit("grand-prix-1", buy_in_cents=BUY_IN)
        async for turn in seat.turns():
            offer = turn.legal_actions[0]
            if offer.bet:
                await seat.act(turn, actions.let_it_ride(offer.bet))
            else:
                await seat.act(turn, actions.place_bets(offer.min_cents, seat.table.commitment))
                await seat.ask_to_leave(finish_hand=True)
        return seat


async def outsider(floor, user):
    [password] = read_passwords(
        floor.deployment.secrets / "vault/nats-passwords.json", user
    ).values()
    url = f"tls://{user}:{password}@{floor.address('nats', 4222)}"
    return await nats.connect(url, tls=trusting(floor), tls_hostname="nats", allow_reconnect=False)


@pytest.mark.parametrize("starts", ["forked", pytest.param("plain", marks=pytest.mark.long)])
async def test_a_hand_is_played_for_money_settled_published_audited_and_traced(
    floor, collector, starts
):
    token = await signed_in_player(floor)
    async with await outsider(floor, "live") as listener:
        showdowns = await listener.subscribe("croupier.table.grand-prix-1.showdown")
        # The first ping overtakes a subscription that nats-py has yet to send.
        await listener.flush()
        await listener.flush()
        async with Dealers(floor.entrance("dealer"), token, ca=floor.authority) as dealers:
            seat = await play_a_round(dealers)
        await showdowns.next_msg(timeout=60)
    assert [receipt.check.fair for receipt in seat.receipts] == [True]

    async with Connection(floor.entrance("wallet"), token, ca=floor.authority) as connection:
        balance = await Wallet(connection).balance()
    assert balance.available_cents == DEPOSIT - BUY_IN + seat.cash_out_cents != DEPOSIT

    async with connect(floor, "auditor", ROLE_AUDITOR) as connection:
        auditor = Auditor(connection)
        await auditor.caught_up()
        assert (await auditor.find_hands(table_id="grand-prix-1")).hands
        assert (await auditor.status()).finding_count == 0

    def settlements():
        return collector.named("settle", outcome="hand_settled")

    # Just after the start, the wallet may not yet listen to NATS, or the table may change dealers.
    # Either loses the settlement's span, so another round is then played.
    for _ in range(MORE_ROUNDS):
        with suppress(AssertionError):
            await eventually(settlements, patience_s=5)
            break
        async with Dealers(floor.entrance("dealer"), token, ca=floor.authority) as dealers:
            await play_a_round(dealers)
    settled, *_ = await eventually(settlements)
    assert (await eventually(lambda: collector.path_to(settled)))[0].endswith("/Play/Act")
    await eventually(lambda: collector.named("EvaluatorService/RankPacked"))


async def test_a_terminal_that_knows_one_dealer_finds_the_tables_of_both(floor):
    def logs_are_shared():
        dealers = floor.deployment.of("dealer")
        return all("croupier_dealer_logs 4.0" in metrics_of(floor, each) for each in dealers)

    async def lists_every_table():
        return len(await Tables(dealers).list_all()) == len(seeds)

    await eventually(logs_are_shared)
    seeds = load_tables(packaged_seeds())
    async with (
        connect(floor, "dealer", ROLE_ADMINISTRATOR) as first,
        Dealers(first.address, first.token, ca=first.ca) as dealers,
    ):
        await eventually(lists_every_table)
        assert dealers.are_several


async def test_the_stream_has_a_copy_on_every_nats_server(floor):
    def relay_is_connected():
        return "croupier_relay_connected 1.0" in metrics_of(floor, floor.deployment.of("dealer")[0])

    await eventually(relay_is_connected)
    async with await outsider(floor, "replay") as client:
        stream = await client.jetstream(prefix="replay", timeout=30).stream_info("CROUPIER")
    images = [each.image for each in floor.deployment.containers.values()]
    assert stream.config.num_replicas == sum(image.startswith("nats:") for image in images)


def test_every_name_that_is_dialled_is_in_the_certificate_behind_it(floor):
    deployment = floor.deployment
    dialled = {each for service in SERVICES for c in deployment.of(service) for each in c.addresses}
    checked = set()
    for host, port in dialled | set(deployment.entrances.values()):
        if host in ("0.0.0.0", "127.0.0.1") or port == 5432:
            continue
        target = deployment.routes[host, port]
        with socket.create_connection(("127.0.0.1", floor.ports[target]), timeout=30) as plain:
            if port == 4222:
                plain.recv(4096)
            context = trusting(floor)
            context.set_alpn_protocols(["h2", "http/1.1"])
            context.wrap_socket(plain, server_hostname=host).close()
        checked.add(target[0])
    assert {dealer.name for dealer in deployment.of("dealer")} < checked


def test_the_whole_journal_can_be_verified_in_the_auditors_container(floor):
    done = floor.run_in(floor.deployment.of("auditor")[0], "croupier", "audit", "verify")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_archiver_moves_the_hand_into_a_folder_that_the_services_read(floor):
    [archiver] = [c for c in floor.deployment.containers.values() if "archive" in c.command]
    auditor = floor.deployment.of("auditor")[0]
    floor.share_checkpoints(auditor, archiver)
    floor.mount(archiver)
    command, copies = ["croupier", "archive", "--keep=0s", "--json"], None
    with bucket("another-id") as store:
        if "CROUPIER_ARCHIVE_COPY" in archiver.variables:
            command.append(f"--copy-to={store.url}")
            refused = json.loads(floor.run_in(archiver, *command).stdout)
            assert "could not be copied to the bucket" in refused["failure"]
            assert refused["deleted_rows"] == 0
            store.key_id, copies = archiver.variables["AWS_ACCESS_KEY_ID"], store.files
        done = floor.run_in(archiver, *command)
    assert done.returncode == 0, done.stdout + done.stderr
    names = [file["name"] for file in json.loads(done.stdout)["files"]]
    assert names
    files = {f"/floor/archive/{n}": (floor.folder / "archive" / n).read_bytes() for n in names}
    assert copies in (None, files)
    for service in ("dealer", "wallet", "auditor"):
        for container in floor.deployment.of(service):
            assert container.variables["CROUPIER_ARCHIVE"] in container.mounts
    done = floor.run_in(auditor, "croupier", "audit", "verify", "--full")
    assert done.returncode == 0, done.stdout + done.stderr


def back_up(floor, folder):
    """Gives the backup, and the option with its key."""
    backup, file = floor.deployment.containers["backup"], folder / "floor.backup"
    floor.share_checkpoints(floor.deployment.of("auditor")[0], backup)
    floor.mount(backup)
    croupier("keys", "backup", "--folder", floor.folder / "backup/vault", "--out", folder / "key")
    done = floor.run_once(backup)
    assert done.returncode == 0, done.stderr
    file.write_bytes(done.stdout)
    return file, f"--key={folder / 'key'}"


def restore(floor, *arguments):
    """Gives the report. Under root, the vault and the volumes have other owners, as in Docker."""
    container = floor.deployment.containers["restore"]
    floor.mount(container)
    owners = {"vault": 1000, "checkpoints": 10001, "archive": 10001} if os.geteuid() == 0 else {}
    for name, owner in owners.items():
        os.chown(floor.folder / "restore" / name, owner, owner)
    done = floor.run_once(container, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    for name, owner in owners.items():
        found = {path.stat().st_uid for path in (floor.folder / "restore" / name).rglob("*")}
        assert found <= {owner}
    assert not {"checkpoints", "archive"} & read_tree(floor.folder / "restore/vault").keys()
    return json.loads(done.stdout)


needs_gnu_tools = pytest.mark.skipif(sys.platform != "linux", reason="the image's script does")


@needs_gnu_tools
@pytest.mark.parametrize("deployment", ["compose"], indirect=True)
def test_a_backup_alone_restores_the_floor_on_a_new_machine(floor, postgres_tls, tmp_path):
    file, key = back_up(floor, tmp_path)
    old, new = floor.deployment.secrets, tmp_path / "deploy/secrets"
    shutil.copytree(old.parent, new.parent, ignore=shutil.ignore_patterns("secrets"))
    croupier("deploy", "secrets", HOST, "--out", new, "--from-backup", file, key)
    for kept in ("vault/keys", "vault/tls/ca.pem", "dealer.env", "postgres.env"):
        assert read_tree(new / kept) == read_tree(old / kept)

    with servers_of(read_compose(new.parent), tmp_path / "new", postgres_tls) as restored:
        assert restore(restored, file, key)["positions"]["ledger"]
        assert read_tree(restored.folder / "archive") == read_tree(floor.folder / "archive")
        restored.migrate()
        [auditor] = restored.deployment.of("auditor")
        restored.share_checkpoints(restored.deployment.containers["restore"], auditor)
        restored.mount(auditor)
        done = restored.run_in(auditor, "croupier", "audit", "verify", "--full", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(json.loads(done.stdout)["restores"]) == 1


@pytest.mark.long
@needs_gnu_tools
async def test_a_restore_in_place_carries_over_from_the_old_database(
    compose, postgres_tls, tmp_path
):
    [auditor], [wallet] = compose.of("auditor"), compose.of("wallet")
    [archiver] = [c for c in compose.containers.values() if "archive" in c.command]
    with rehearse(compose, tmp_path / "floor", postgres_tls) as floor:
        await signed_in_player(floor, "Early Guest")
        file, key = back_up(floor, tmp_path)
        token = await signed_in_player(floor)
        async with Dealers(floor.entrance("dealer"), token, ca=floor.authority) as dealers:
            await play_a_round(dealers)
        floor.share_checkpoints(auditor, archiver)
        floor.mount(archiver)
        assert floor.run_in(archiver, "croupier", "archive", "--keep=0s").returncode == 0
        floor.stop_services()

        server = f"postgresql://croupier@{floor.address('postgres', 5432)}"
        password = compose.containers["postgres"].variables["POSTGRES_PASSWORD"]
        with psycopg.connect(f"{server}/postgres", password=password, autocommit=True) as admin:
            admin.execute("ALTER DATABASE croupier RENAME TO old")
            admin.execute("CREATE DATABASE croupier")
        floor.share_checkpoints(auditor, compose.containers["restore"])
        said = restore(floor, file, key, f"--old-postgres={server}/old")
        assert said["carried_over"]["lost_deposits_cents"] == DEPOSIT
        assert said["losses"]
        assert any((floor.folder / "auditor/checkpoints").glob("before-restore-*/*.jsonl"))

        floor.migrate()
        floor.start_every_service()
        async with connect(floor, "wallet", ROLE_ADMINISTRATOR) as connection:
            [period] = (await Wallet(connection).calendar()).messages()
        assert period.time_zone == wallet.variables["TZ"]
        for command in (["archive", "--keep=0s"], ["audit", "verify", "--full"]):
            done = floor.run_in(archiver if "archive" in command else auditor, "croupier", *command)
            assert done.returncode == 0, done.stdout + done.stderr


def test_the_console_answers_under_its_public_name(floor):
    host, _ = floor.deployment.entrances["console"]
    with httpx.Client(verify=trusting(floor), headers={"Host": host}, trust_env=False) as browser:
        page = browser.get(f"https://{floor.entrance('console')}/", follow_redirects=True)
    assert page.is_success
    assert 'type="password"' in page.text


@pytest.mark.parametrize("deployment", ["compose"], indirect=True)
def test_prometheus_scrapes_every_process_over_tls(floor):
    container = floor.deployment.containers["prometheus"]
    floor.mount(container)
    configuration = floor.folder / "prometheus/etc/prometheus/compose.yml"
    configuration.write_text(floor.rewrite(container, configuration.read_text()))
    prometheus = Prometheus(floor.processes, configuration)
    processes = [each for each in floor.deployment.containers.values() if each.service]
    lasting = "croupier_certificate_expiry_timestamp_seconds > time() + 800 * 86400"
    wait_until(lambda: len(prometheus.query(lasting)) == len(processes))


@pytest.mark.parametrize("deployment", ["kubernetes"], indirect=True)
def test_probes_send_callers_to_the_wallet_that_holds_the_lease(floor):
    first, second = floor.deployment.of("wallet")

    def probes(wallet):
        return floor.passes(wallet, wallet.readiness), floor.passes(wallet, wallet.liveness)

    def second_takes_calls():
        # A probe is dear, and a lease takes seconds to run out.
        time.sleep(0.5)
        return floor.passes(second, second.readiness) and all(probes(second))

    floor.mount(second)
    floor.start(floor.process_spec(second))
    wait_until(lambda: probes(second) == (False, True))
    assert probes(first) == (True, True)

    os.kill(floor.pids[first.name], signal.SIGSTOP)
    try:
        wait_until(second_takes_calls)
    finally:
        os.kill(floor.pids[first.name], signal.SIGCONT)
    wait_until(lambda: probes(first) == (False, False))
