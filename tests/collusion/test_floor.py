"""Two friends dump chips on a real floor, and each role looks into it."""

import asyncio
import re
from zipfile import ZipFile

import psycopg
import pytest

from croupier.client import actions
from croupier.client.collusion import Collusion
from croupier.client.player import Player
from croupier.plain_json import as_json
from croupier.v1 import collusion_pb2 as pb
from croupier.v1.access_pb2 import ROLE_AUDITOR, ROLE_CASHIER, ROLE_PLAYER, ROLE_SUPERVISOR
from croupier.v1.action_pb2 import ACTION_KIND_RAISE, Action
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING
from croupier_cli.connect.journal import verify_floor
from croupier_ops.local.supervisor import database
from tests.client.harness import harness_on
from tests.console.harness import MARKUP, console_harness
from tests.support.commands import croupier, croupier_json

HANDS = 14


async def play_trial(floor):
    """One raises to 20, and folds to the other's least raise, from one terminal."""
    async with harness_on(floor) as harness:
        table_id = await harness.open_table(max_buy_in_cents=500_00)
        terminal, seats, ids = await harness.terminal(), [], []
        for key in "giver", "taker":
            [funded] = (await harness.wallet.fund_demo_players([key], 500_00)).players
            token = floor.issuer.issue(funded.player_id, ROLE_PLAYER, 3_600_000, terminal="t-1")
            seats.append(await terminal.sit(table_id, Player(token), buy_in_cents=500_00))
            ids.append(funded.player_id)
        (giver, taker), table = seats, seats[0].table
        for number in range(1, HANDS + 1):
            for seat, least in (giver, 20_00), (taker, 0):
                await table.until(lambda: giver.turn or taker.turn)
                if taker.turn and seat is giver:
                    await taker.act(taker.turn, actions.CALL)
                await table.until(lambda seat=seat: seat.turn)
                cents = max(least, actions.legal(seat.turn, ACTION_KIND_RAISE).min_cents)
                await seat.act(seat.turn, Action(kind=ACTION_KIND_RAISE, amount_cents=cents))
                await table.until(lambda seat=seat: not seat.turn)
            if number == HANDS:
                await harness.pit.set_status(table_id, TABLE_STATUS_CLOSING)
            await table.until(lambda: giver.turn)
            await giver.act(giver.turn, actions.FOLD)
            await table.until(lambda number=number: table.showdowns_seen >= number)
    return table_id, ids


async def report_for(floor, role):
    async with floor.connect("auditor", floor.token(role)) as connection:
        while (answer := await Collusion(connection).report()).behind:
            pass
    return answer.report


@pytest.fixture(scope="module")
def trial(floor):
    async def play_and_analyse():
        played = await play_trial(floor)
        await report_for(floor, ROLE_AUDITOR)
        return played

    return asyncio.run(play_and_analyse())


async def test_the_pair_is_flagged_and_only_an_auditor_sees_what_hidden_cards_tell(floor, trial):
    table_id, players = trial
    [pair] = (await report_for(floor, ROLE_AUDITOR)).flagged
    assert (pair.players, pair.kind) == (players, pb.CHEATING_KIND_DUMPING)
    assert (pair.shared_hands, pair.shared_terminal_hands) == (HANDS, HANDS)
    assert pair.given_big_blinds == 20 * HANDS
    assert [hand.source for hand in pair.worst_hands] == [table_id] * 5

    [seen] = (await report_for(floor, ROLE_SUPERVISOR)).flagged
    public = {"players", "kind", "score", "shared_hands", "shared_terminal_hands"}
    assert {field.name for field, _ in seen.ListFields()} - {"open", "verdict"} == public
    assert seen.score == int(pair.score)

    with database(floor) as dsn, psycopg.connect(dsn) as owner:
        [stored] = owner.execute("SELECT report, analysis FROM croupier.audit_collusion")
    assert players[0].encode() not in stored[0] and b"steps.npy" not in stored[1]


def test_an_export_and_its_hand_histories_give_the_floors_answer(floor, trial, tmp_path):
    live = as_json(asyncio.run(report_for(floor, ROLE_AUDITOR)))
    for format in "journal", "phh":
        out = "--out", tmp_path / format, "--reason", "A test"
        croupier("audit", "export", "--format", format, *out, data=floor.path)
    export = "audit", "collusion", tmp_path / "journal"
    assert croupier_json(*export, "--keys", floor.keys.folder) == live

    blind = croupier_json(*export, "--keys", floor.keys.folder / "checkpoint.1.pub")
    assert (blind["blind_hands"], blind["flagged"][0]["players"]) == (HANDS, trial[1])
    [pair] = croupier_json("audit", "collusion", tmp_path / "phh")["flagged"]
    for name in "players", "signs", "worst_hands", "given_big_blinds":
        assert pair[name] == live["flagged"][0][name]

    with ZipFile(tmp_path / "journal") as real, ZipFile(tmp_path / "forged", "w") as forged:
        for name in real.namelist():
            forged.writestr(name, real.read(name).replace(b"\x12\x03t-1", b"\x12\x03t-2"))
    forged = "audit", "collusion", tmp_path / "forged", "--keys", floor.keys.folder
    assert "was changed" in croupier(*forged, status=2).stderr


async def test_a_verdict_from_the_page_or_the_command_is_journalled(floor, trial):
    table_id, players = trial
    async with console_harness(floor) as harness:
        auditor, supervisor = [await harness.person(r) for r in (ROLE_AUDITOR, ROLE_SUPERVISOR)]
        cashier = await harness.person(ROLE_CASHIER)
        assert (await cashier.get("/audit/collusion")).status_code == 403
        links = re.findall(
            f'"(/audit/hands/{table_id}/.*?)"', await auditor.read("/audit/collusion")
        )
        assert len(links) == 5 and "Show hidden cards" in await auditor.read(links[0])
        assert 'href="/audit/collusion"' in await supervisor.read("/audit")
        page = await supervisor.read("/audit/collusion")
        assert "Chip dumping" in page and ">Open<" in page and "/audit/hands/" not in page

        form = "/audit/collusion", "/audit/collusion"
        await supervisor.submit(*form, status=400, ruling="cleared", reason="")
        await supervisor.submit(*form, status=400, ruling="", reason="Undecided")
        page = await supervisor.submit(*form, ruling="cleared", reason=MARKUP)
        assert MARKUP in page and ">Open<" not in page
        assert "<img src=x" not in (await supervisor.get("/audit/collusion")).text

    mistyped = "audit", "verdict", players[0], "p-0000000000000000", "cleared", "--reason", "A typo"
    refused = await asyncio.to_thread(croupier, *mistyped, data=floor.path, status=2)
    assert "p-0000000000000000 [NO_SUCH_PLAYER]" in refused.stderr

    command = "audit", "verdict", *players, "confirmed", "--reason", "They admitted it"
    await asyncio.to_thread(croupier, *command, data=floor.path)
    [pair] = (await report_for(floor, ROLE_AUDITOR)).flagged
    assert (pair.verdict.ruling, pair.open) == (pb.RULING_CONFIRMED, False)
    text = await asyncio.to_thread(croupier, "audit", "collusion", data=floor.path)
    assert "Verdict: confirmed by owner" in text.stdout

    assert (await asyncio.to_thread(verify_floor, floor)).findings == []
