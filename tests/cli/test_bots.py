import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from croupier_ops.local.services import CROUPIER
from tests.client.harness import harness_on
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import PLAY, floor_with
from tests.support.waiting import eventually

floor = floor_with(*PLAY)


@contextmanager
def bots(floor):
    command = [*CROUPIER, "bots", "--tables=2", "--think=0.01", "--json", "--data", floor.path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "12 bots are playing" in process.stderr.readline()
            yield process
        finally:
            process.kill()


async def views_at(harness):
    tables = await harness.tables.list_all()
    return {table.table_id: table.view for table in tables if table.table_id.startswith("bots-")}


def test_a_timed_run_reports_its_figures(floor):
    options = ("--game", "grand-prix", "--tables", 2, "--think", 0, "--seconds", 0.5)
    figures = croupier_json("bots", *options, data=floor.path)
    assert (figures["tables"], figures["players"]) == (2, 14) and figures["seconds"] >= 0.49
    rate = figures["actions"] / figures["seconds"]
    assert figures["actions_per_second"] == pytest.approx(rate, rel=0.01)


async def test_bots_outlast_a_killed_run_and_killed_services_and_cash_out_on_sigterm(floor):
    async with harness_on(floor) as harness:
        with bots(floor):
            pass
        abandoned = await views_at(harness)
        with bots(floor) as process:
            for service in ("wallet", "evaluator", "dealer"):
                os.kill(floor.pids()[service], signal.SIGKILL)
            before = {t: v.hand for t, v in (await views_at(harness)).items() if t not in abandoned}

            async def play_goes_on():
                views = await views_at(harness)
                return all(views[table_id].hand > hand + 2 for table_id, hand in before.items())

            await eventually(play_goes_on)
            process.terminate()
            report, complaints = process.communicate()
        assert (process.returncode, complaints, len(before)) == (0, "", 2)
        assert json.loads(report)["hands"] >= 4
        assert not before.keys() & (await views_at(harness)).keys()


@pytest.mark.parametrize("option", ["--think=nan", "--seconds=0"])
def test_a_senseless_time_is_refused(floor, option):
    assert option.split("=")[0] in croupier("bots", option, data=floor.path, status=2).stderr
