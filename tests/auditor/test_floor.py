"""The commands, on a real floor where bots play."""

import asyncio
import json

import psycopg
import pytest
from pokerkit import HandHistory

from croupier.client.auditor import Auditor
from croupier.client.stakes import Game
from croupier.client.wallet import Wallet
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier_cli.connect.dealers import bot_pool_at
from croupier_cli.connect.journal import verify_floor
from croupier_cli.connect.target import Target
from croupier_ops.local.supervisor import database, running
from tests.support.commands import croupier, croupier_json
from tests.support.waiting import eventually, wait_until


async def verify_during_play(floor):
    verdicts = []
    async with bot_pool_at(Target(floor.path), think_s=0.01) as troupe:
        for game in Game:
            await troupe.open_tables(game, 1)
        troupe.play()
        for hands in (2, 6, 10):
            await eventually(lambda hands=hands: troupe.hands >= hands)
            verdicts.append(await asyncio.to_thread(verify_floor, floor))
    return verdicts


async def figures(floor):
    token = floor.token(ROLE_AUDITOR)
    async with floor.connect("wallet", token) as wallet, floor.connect("auditor", token) as auditor:
        books = await Wallet(wallet).books(catch_up=True)
        assert (await Auditor(auditor).caught_up()).finding_count == 0
        today = (await Auditor(auditor).report()).first_day
        report = await Auditor(auditor).report(today)
        hands = (await Auditor(auditor).find_hands(page_size=1_000)).hands
    money = dict(books.accounts), books.available_cents, books.at_tables_cents
    sheets = report.days, report.tables, report.returns, report.frequencies
    return money, [list(sheet) for sheet in sheets], sorted(hands, key=str)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_floor_is_verified_exported_and_rebuilt_and_a_change_to_it_shows(new_floor, tmp_path):
    floor = new_floor(start=False)
    with running(floor):
        verdicts = asyncio.run(verify_during_play(floor))
        assert [verdict.findings for verdict in verdicts] == [[], [], []]
        assert verdicts[0].events < verdicts[-1].events
        before = asyncio.run(figures(floor))
        holdem = [hand for hand in before[2] if hand.game == "holdem" and not hand.voided]
        for format in ("journal", "jsonl", "phh"):
            croupier(
                "audit",
                "export",
                "--format",
                format,
                "--out",
                tmp_path / format,
                "--reason",
                "A test",
                data=floor.path,
            )
        assert (
            "Staked: " in croupier("audit", "hand", holdem[0].table_id, 1, data=floor.path).stdout
        )

    with (tmp_path / "phh").open("rb") as file:
        histories = list(HandHistory.load_all(file))
    assert len(histories) == len(holdem)
    assert not any(list(history)[-1].status for history in histories)
    key = floor.keys.folder / "checkpoint.1.pub"
    exported = croupier_json("audit", "verify", tmp_path / "journal", "--keys", key)
    assert (exported["clean"], exported["blind_hands"]) == (True, len(holdem))
    events = [json.loads(line) for line in (tmp_path / "jsonl").read_text().splitlines()]
    showdowns = [event["body"]["showdown"] for event in events if event["kind"] == "showdown"]
    assert sum("holdem" in showdown for showdown in showdowns) == len(holdem)
    assert not any(isinstance(event[part], str) for event in events for part in ("body", "private"))

    croupier("audit", "rebuild", data=floor.path)
    with running(floor):
        assert asyncio.run(figures(floor)) == before
        assert "Stop them" in croupier("audit", "rebuild", data=floor.path, status=2).stderr
        report = "report", "events", "--format=csv"
        wait_until(lambda: "cards_revealed,,owner" in croupier(*report, data=floor.path).stdout)

    verdict = verify_floor(floor)
    assert (verdict.findings, verdict.unsigned_events) == ([], 0)
    with database(floor) as dsn, psycopg.connect(dsn) as superuser:
        superuser.execute("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
        log, position = superuser.execute(
            "UPDATE croupier.journal SET time_ms = time_ms + 1 WHERE stream = %s AND version = 30"
            " RETURNING log, position",
            (holdem[0].table_id,),
        ).fetchone()
    failed = croupier("audit", "verify", data=floor.path, status=1)
    assert f"The first fault:\n{log} position {position}," in failed.stdout
