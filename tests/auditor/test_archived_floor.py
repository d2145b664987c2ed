"""On real floors, the commands and the console answer the same after `croupier archive`."""

import asyncio
import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest

from croupier.client.stakes import Game
from croupier.journal import AUDIT_LOG, LOGS
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_PLAYER
from croupier_cli.connect.dealers import bot_pool_at
from croupier_cli.connect.target import Target
from croupier_console.web.cookies import Cookie
from croupier_ops.local.processes import start_group
from croupier_ops.local.supervisor import running
from tests.auditor.test_floor import figures
from tests.console.harness import Person
from tests.released.test_stored_floors import load_database, unpack
from tests.support.commands import croupier, croupier_json
from tests.support.waiting import eventually

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
# What differs each time that a page is shown.
FRESH = re.compile(
    r'<input type="hidden"[^>]*>|after=[\d.]+|nonce="[^"]*"'
    r'|data-(now|request|mark|seconds-left)[\w-]*="[^"]*"'
)


@pytest.fixture(params=["played today", "stored by 0.1.0"])
def played_floor(request, new_floor, tmp_path):
    if request.param == "played today":
        yield (floor := new_floor(start=False)), play
    else:
        floor = unpack(RELEASED, tmp_path / "floor")
        load_database(floor)
        yield floor, None


async def play(floor):
    async with bot_pool_at(Target(floor.path), think_s=0) as troupe:
        for game in Game:
            await troupe.open_tables(game, 1)
        troupe.play()
        await eventually(lambda: troupe.hands >= 60)


def commands(floor, hands):
    said = {}
    for hand in hands:
        table_id, player_id, day = hand.table_id, hand.player_ids[0], day_of(hand)
        moment = f"{day}T23:59:59+00:00"
        for command in (
            f"audit hands --player {player_id} --table {table_id} --limit 1000 --json",
            f"audit hand {table_id} {hand.hand}",
            f"audit replay --table {table_id} --hand {hand.hand}",
            f"audit replay --player {player_id}",
            f"audit balance {player_id} --at {moment}",
            f"report tables --from {day} --time-zone UTC --cut-off 00:00 --format csv",
            *[f"audit hand {table_id} {hand.hand} --receipt"] * (hand.game != "holdem"),
        ):
            said[command] = croupier(*command.split(), data=floor.path).stdout
    return said


def day_of(hand):
    return datetime.fromtimestamp(hand.ended_ms / 1000, UTC).date()


async def pages(floor, hands):
    shown = {}
    for hand in hands:
        path, player_id = f"hands/{hand.table_id}/{hand.hand}", hand.player_ids[0]
        visits = {
            (ROLE_AUDITOR, "staff:tester", Cookie.STAFF): (
                f"/audit/{path}",
                f"/audit/report/tables.csv?first={day_of(hand)}",
            ),
            (ROLE_PLAYER, player_id, Cookie.PLAYER): ("/terminal/hands", f"/terminal/{path}"),
        }
        for (role, subject, cookie), paths in visits.items():
            async with Person(floor.console_url) as person:
                person.carry(floor.keys, floor.issuer.issue(subject, role, 3_600_000), cookie)
                for each in paths:
                    shown[subject, each] = FRESH.sub("", await person.read(each))
                    assert hand.table_id in shown[subject, each]
    return shown


def exports(floor, folder):
    """Of a stopped floor. The audit log is left out, since each look at the cards adds to it."""
    folder.mkdir()
    for format in "journal", "jsonl", "phh":
        options = "--format", format, "--out", folder / format, "--reason", "A test"
        croupier("audit", "export", *options, data=floor.path)
    verdict = croupier_json("audit", "verify", folder / "journal", data=floor.path)
    with ZipFile(folder / "journal") as export:
        logs = [export.read(f"logs/{log}") for log in LOGS if log != AUDIT_LOG]
    lines = (folder / "jsonl").read_text().splitlines()
    events = [line for line in lines if json.loads(line)["log"] != AUDIT_LOG]
    return verdict["hands"], logs, events, (folder / "phh").read_text()


def test_a_released_floor_is_audited_before_it_has_a_catalogue(tmp_path):
    load_database(floor := unpack(RELEASED, tmp_path))
    records = "--keys", floor.keys.folder, "--checkpoints", floor.checkpoints
    with ExitStack() as cleanup, start_group(floor.logs) as processes:
        processes.start(cleanup.enter_context(floor.postgres.process_spec(processes)))
        verdict = croupier_json("audit", "verify", "--postgres", floor.postgres.dsn(), *records)
    assert (verdict["clean"], verdict["vouched"], verdict["relied_on"]) == (True, False, [])


@pytest.mark.long
def test_a_floor_answers_the_same_after_it_is_archived(played_floor, tmp_path):
    floor, play = played_floor

    def answers():
        *money_and_sheets, hands = asyncio.run(figures(floor))
        some = list({hand.game: hand for hand in hands if not hand.voided}.values())
        assert len(some) == 2
        return money_and_sheets, hands, commands(floor, some), asyncio.run(pages(floor, some))

    with running(floor):
        if play:
            asyncio.run(play(floor))
        before = answers()
    exported = exports(floor, tmp_path / "before")
    verdict = croupier_json("audit", "verify", data=floor.path)
    croupier("archive", "--keep", "0s", data=floor.path)

    assert exports(floor, tmp_path / "after") == exported
    routine = croupier_json("audit", "verify", data=floor.path)
    full = croupier_json("audit", "verify", "--full", data=floor.path)
    assert sum(span["hands"] for span in routine["relied_on"]) == verdict["hands"] > 0
    assert full["reread"] == routine["relied_on"]
    for name in "hands", "owed_to_players_cents", "house_cents", "cage_cents":
        assert verdict[name] == routine[name] == full[name]
    with running(floor):
        after = answers()
    assert after[:2] == before[:2]
    for said, said_before in zip(after[2:], before[2:], strict=True):
        for asked in said:
            assert said[asked].splitlines() == said_before[asked].splitlines(), asked
    croupier("audit", "rebuild", data=floor.path)
    with running(floor):
        assert asyncio.run(figures(floor)) == (*before[0], before[1])

    file = floor.archive / routine["relied_on"][0]["file"]
    assert f"add --full.\n  {file.name}" in croupier("audit", "verify", data=floor.path).stdout
    file.unlink()
    assert f"{file} is missing" in croupier("audit", "verify", data=floor.path, status=1).stdout
    failed = croupier("audit", "export", "--format=jsonl", "--out=-", data=floor.path, status=2)
    assert file.name in "".join(failed.stderr.split())
