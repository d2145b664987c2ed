"""A real floor, mirrored by `croupier up` and restored from the mirror alone."""

import os
import re
import shutil
import signal
from types import SimpleNamespace
from urllib.request import urlopen

import psycopg
import pytest

from bench.mirror import LOST, lose_the_disk
from croupier.runtime.wall_clock import now_ms
from croupier_cli.connect.journal import verify_floor
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import mirror_specs, mirror_state
from croupier_ops.local.processes import start_group
from croupier_ops.local.supervisor import database
from croupier_ops.mirror.choosing import start_mirroring, stop_mirroring
from croupier_ops.mirror.layout import generations
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import running_only
from tests.support.up import WITHOUT_SERVICES, up
from tests.support.waiting import wait_until


def await_copy(floor):
    """Gives a moment at which the mirror held all that had happened by now."""
    asked_ms = now_ms()
    wait_until(lambda: (mirror_state(floor)["copied_ms"] or 0) > asked_ms)
    return mirror_state(floor)["copied_ms"]


def rows(floor, query):
    with database(floor) as dsn, psycopg.connect(dsn) as connection:
        return connection.execute(query).fetchall()


def names(floor):
    return {name for (name,) in rows(floor, "SELECT name FROM croupier.people")}


def heads(floor):
    return dict(rows(floor, "SELECT log, max(position) FROM croupier.journal GROUP BY log"))


@pytest.fixture(scope="module")
def evening(tmp_path_factory):
    """The mirror of a floor that is gone. After `moment` came a payout, a bar and an erasure."""
    folder = tmp_path_factory.mktemp("evening")
    data, mirror, key = folder / "floor", folder / "mirror", folder / "key"
    # Makes its cluster here, so that it has another identifier than a restore's.
    floor = DataFolder.create(data)
    with start_group(floor.logs) as processes, floor.postgres.process_spec(processes):
        pass
    croupier("keys", "backup", "--out", key, data=data)

    def account(name, document):
        details = name, "--born", "1990-12-31", "--document", document
        said = croupier("cage", "open", *details, data=data, input="2468\n").stdout
        return re.search(r"p-\w+", said)[0]

    with up(data, "--mirror", mirror) as process:
        floor = DataFolder(data)
        croupier("cage", "policy", "--retention-days", "0", data=data)
        winner, erased = account("Wilma Winner", "X1"), account("Erin Erased", "X2")
        croupier("cage", "deposit", winner, "900", data=data)
        moment = await_copy(floor)
        os.kill(floor.pids()["mirror"], signal.SIGKILL)
        await_copy(floor)
        away = mirror.rename(folder / "away")
        wait_until(lambda: mirror_state(floor)["trouble"])
        croupier("cage", "pay", winner, "400", data=data)
        status = croupier("status", data=data, status=1).stdout
        with urlopen(f"http://{floor.metrics_address('auditor')}/metrics") as page:
            metrics = page.read().decode()
        said = next(line for line in process.stdout if "BEHIND" in line)
        away.rename(mirror)
        croupier("cage", "exclude", winner, "--days", "180", "--yes", data=data)
        croupier("cage", "erase", erased, "--yes", data=data)
        process.terminate()
        said += process.stdout.read()
    last = heads(floor)
    shutil.rmtree(data)
    yield SimpleNamespace(**locals())
    shutil.rmtree(folder)


def test_play_goes_on_without_the_mirror_and_the_operator_is_told(evening):
    assert "THE MIRROR IS BEHIND" in evening.said
    assert re.search(r"mirror +behind .*copied \d+ s ago; .*Mount its disk", evening.status)
    assert float(re.search(r"^croupier_mirror_age_seconds (.+)", evening.metrics, re.M)[1]) > 0
    assert re.search(r'^croupier_disk_size_bytes{disk="mirror"} [1-9]', evening.metrics, re.M)
    assert len(generations(evening.mirror)) == 1


def test_the_end_holds_all_of_a_floor_that_was_stopped(evening, tmp_path):
    said = croupier_json("restore", evening.mirror, "--key", evening.key, data=tmp_path)
    assert said["positions"] == evening.last
    floor = DataFolder(tmp_path)
    assert names(floor) == {"Wilma Winner"}
    verdict = verify_floor(floor)
    assert (verdict.findings, verdict.owed_to_players_cents) == ([], 500_00)
    assert mirror_state(floor) is None
    refusal = croupier("up", data=tmp_path, status=2).stderr
    assert "give --mirror DIR" in refusal and "give --no-mirror" in refusal
    stop_mirroring(floor)
    assert mirror_specs(DataFolder(tmp_path)) == []


def test_an_earlier_moment_keeps_later_bars_and_erasures_and_is_mirrored_again(evening, tmp_path):
    mirror, data = shutil.copytree(evening.mirror, tmp_path / "mirror"), tmp_path / "floor"
    restore = "restore", mirror, "--key", evening.key
    said = croupier(*restore, "--at", evening.moment, data=data).stdout
    assert "exclusions (1), erasures (1)" in said and "400.00 paid out" in said
    assert f"with --mirror {mirror}, or with --no-mirror" in said
    assert re.search(r"The last positions that it held then: audit \d+, .*ledger \d+", said)
    floor = DataFolder(data)
    assert names(floor) == {"Wilma Winner"}
    start_mirroring(floor, mirror)
    with running_only(floor, "wallet", "auditor"):
        assert (
            "FLOOR_SHUT" in croupier("cage", "pay", evening.winner, "1", data=data, status=2).stderr
        )
        croupier("reopen", "enter", "--all", data=data)
        refusal = croupier("reopen", "floor", data=data, status=2).stderr
        assert "`croupier reopen paper`" in refusal and "--records-entered" in refusal
        croupier("reopen", "floor", "--records-entered", data=data)
        croupier("cage", "pay", evening.winner, "200", data=data)
    _, current = generations(mirror)
    for name, at, cents in (("new", [], 300_00), ("old", ["--at", current.base_ms - 1], 500_00)):
        croupier(*restore, *at, data=tmp_path / name)
        verdict = verify_floor(DataFolder(tmp_path / name))
        assert (verdict.findings, verdict.owed_to_players_cents) == ([], cents)


def test_a_real_floor_with_no_mirror_is_told_so(keyed_floor, tmp_path):
    assert "has no mirror" in croupier("status", data=keyed_floor.path, status=1).stdout
    start_mirroring(keyed_floor, tmp_path / "mirror")
    with up(keyed_floor.path, "--no-mirror", command=WITHOUT_SERVICES) as process:
        assert "This floor has no mirror" in process.said
    assert generations(tmp_path / "mirror") == []


@pytest.mark.long
def test_a_floor_that_is_destroyed_under_load_loses_at_most_five_seconds():
    assert lose_the_disk(tables=50, seconds=15)[LOST] <= 5
