"""`croupier shoe`, the pit's commands for physical cards, and the bots' stand-in shoe."""

import asyncio
import os
import pty
import re
import select
import subprocess
from contextlib import asynccontextmanager

import psycopg
import pytest

from croupier.cards.card import DECK, format_cards, parse_cards
from croupier.client import actions
from croupier.client.croupier import Croupier
from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.v1.access_pb2 import ROLE_CROUPIER
from croupier.v1.physical_pb2 import DEAL_WAIT_CARD, DEAL_WAIT_SUPERVISOR
from croupier_ops.local.services import CROUPIER
from tests.console.harness import console_harness, unique
from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import PLAY, floor_with
from tests.support.waiting import PATIENCE_S, eventually, wait_until

floor = floor_with(*PLAY, "auditor")


class Round:
    """A Grand Prix table with a shoe, whose one player has yet to bet."""

    async def open(self, harness):
        self.floor, self.id = harness.floor, await harness.table("grand-prix-keyed", "cards=shoe")
        token = self.floor.issuer.issue(unique("croupier"), ROLE_CROUPIER, 3_600_000)
        self.croupier = Croupier(harness._dealers.as_bearer(token), self.id)
        self.tables, self.sitting, _ = await harness.seat_player(self.id)
        await self.croupier.take_table()
        return self

    async def play(self, action):
        async def turns():
            return (await self.tables.get(self.id)).turns

        [turn] = await eventually(turns)
        await self.tables.act(self.id, self.sitting, turn.decision, action)

    async def until(self, condition):
        async def holds():
            return condition(await self.croupier.deal())

        await eventually(holds)

    async def own_cards(self):
        return format_cards((await self.tables.get(self.id)).own[0].cards)

    @asynccontextmanager
    async def shoe(self, *options, stdin=subprocess.DEVNULL):
        command = [*CROUPIER, "shoe", self.id, "--data", str(self.floor.path), *map(str, options)]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        try:
            assert b"Reading cards" in await asyncio.wait_for(process.stdout.readline(), PATIENCE_S)
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()


@pytest.fixture
async def table(floor):
    async with console_harness(floor) as harness:
        yield await Round().open(harness)


async def printed(process):
    return (await asyncio.wait_for(process.communicate(), PATIENCE_S))[0].decode()


async def test_piped_cards_wait_until_they_are_due_and_are_never_printed(table, tmp_path):
    (file := tmp_path / "cards.txt").write_text(
        "\ufeffAs\r\n\r\n10h\r\nZz9\r\nQ♦\r\n2c\r\n3c\r\n4c"
    )
    with file.open() as cards:
        async with table.shoe(stdin=cards) as process:
            await table.play(actions.place_bets(1_00, b""))
            said = await printed(process)
    assert (process.returncode, await table.own_cards()) == (1, "AsThQd")
    assert "Code 3 was refused" in said and said.count("is read.") == 6
    assert not re.search(r"\b(As|Th|10h|Qd|[234]c|Zz9)\b|[♣♦♥♠]", said)


@pytest.mark.parametrize("is_keyboard", [False, True])
async def test_a_device_sends_a_makers_codes_and_its_early_card_is_refused(
    table, tmp_path, is_keyboard
):
    lines = (f"{format_cards([card])};{card + 100}\r\n" for card in DECK)
    (codes := tmp_path / "map.csv").write_text("Card;Code\r\n" + "".join(lines), "utf-8-sig")
    reader, port = pty.openpty()
    options = ("--map", codes) if is_keyboard else ("--map", codes, "--device", os.ttyname(port))

    def scan(cards):
        os.write(reader, b"".join(b"%d\r" % (card + 100) for card in parse_cards(cards)))

    async with table.shoe(*options, stdin=port if is_keyboard else subprocess.DEVNULL) as process:
        scan("9d")
        await table.until(lambda deal: deal.refused_card.reason == "NO_CARD_DUE")
        await table.play(actions.place_bets(1_00, b""))
        os.write(reader, b"As\r")
        await table.until(lambda deal: deal.refused_card.reason == "UNKNOWN_CARD")
        scan("Kh Kd Kh")
        await table.until(lambda deal: deal.update.view.deal.wait == DEAL_WAIT_SUPERVISOR)

        data = table.floor.path
        listed = croupier("pit", "cards", table.id, data=data).stdout
        assert re.search(r"3 +seat 1's card 3 +read +can be corrected", listed)
        typed = croupier("pit", "correct", table.id, 1, 3, "Ks", "--reason=x", data=data, status=2)
        assert "CARD_IS_SCANNED" in typed.stderr
        croupier("pit", "correct", table.id, 1, 3, "--reason", "Misread", data=data)
        scan("Ks 2c 3c 4c")
        await table.until(lambda deal: deal.update.turns)
        assert await table.own_cards() == "KhKdKs"
        process.terminate()
        assert "waits for a supervisor" in await printed(process)
    assert process.returncode == 0
    assert not select.select([reader], [], [], 0)[0], "nothing is echoed"
    os.close(reader)
    os.close(port)


async def test_an_enrolled_shoe_reports_only_for_its_own_table(table):
    data = table.floor.path
    await table.play(actions.place_bets(1_00, b""))
    await table.until(lambda deal: deal.update.view.deal.wait == DEAL_WAIT_CARD)
    for its_table, status, said in ((table.id, 0, "is read"), ("grand-prix-keyed", 2, "NOT_YOUR")):
        added = croupier_json("terminal", "add", "Shoe", "--shoe", its_table, data=data)
        token = croupier("terminal", "enrol", added["code"], data=data).stdout.strip()
        done = croupier(
            "shoe", table.id, input="As\n", status=status, data=data, CROUPIER_TOKEN=token
        )
        assert said in done.stdout + done.stderr


def test_a_table_with_no_shoe_is_refused(floor):
    done = croupier("shoe", "holdem-1-2", input="As\n", data=floor.path, status=2)
    assert "holdem-1-2 has no shoe" in done.stderr


@pytest.mark.parametrize("game", ["holdem", "grand-prix"])
def test_bots_play_from_a_stand_in_shoe_and_the_audit_is_clean(floor, game):
    table_id = f"bots-shoe-{game}-0001"
    command = [*CROUPIER, "bots", "--shoe", f"--game={game}", "--think=0", "--data", floor.path]
    hands = "SELECT FROM croupier.journal WHERE stream = %s AND kind = 'showdown'"
    with (
        psycopg.connect(floor.postgres.dsn(), autocommit=True) as journal,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as bots,
    ):
        try:
            wait_until(lambda: journal.execute(hands, [table_id]).rowcount >= 3)
        finally:
            bots.terminate()
        complaints = bots.communicate()[1]
    assert bots.returncode == 0, complaints
    report = croupier("report", "dealing", "--all-time", data=floor.path).stdout
    assert f"Table {table_id}" in report and f"Croupier stand-in-{table_id}" in report
    croupier("audit", "verify", data=floor.path)


async def test_a_terminal_gets_no_stand_in(floor):
    async with console_harness(floor) as harness:
        token = (await harness.wallet.fund_demo_players([], 0)).terminal_token
    async with floor.connect("wallet", token) as terminal:
        with pytest.raises(Refused, match="only an administrator"):
            await Wallet(terminal).stand_in_token("grand-prix-keyed")


async def test_a_player_in_the_text_terminal_shows_in_turn_and_is_told_of_no_receipt(floor):
    async with console_harness(floor) as harness:
        table_id = await harness.table("holdem-1-2", "cards=keyed", "rake=0%")
        token = floor.issuer.issue(unique("croupier"), ROLE_CROUPIER, 3_600_000)
        dealer = Croupier(harness._dealers.as_bearer(token), table_id)
        await dealer.take_table()
        rival, sitting, _ = await harness.seat_player(table_id)
        deck = iter(["Ah", "7d", "9c", "Js", "3h", "As", "5d"])
        command = [*CROUPIER, "play", table_id, "--data", str(floor.path)]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        process.stdin.write(b"check\n" * 4 + b"show\n")

        async def is_settled():
            update = (await dealer.deal()).update
            deal = update.view.deal
            for turn in (each for each in update.turns if each.sitting == sitting):
                choices = actions.CHECK, actions.CALL, actions.MUCK
                action = next(each for each in choices if actions.legal(turn, each.kind))
                await rival.act(table_id, sitting, turn.decision, action)
            if deal.wait == DEAL_WAIT_CARD:
                await dealer.report_card(next(deck), deal.step)
            elif deal.wait:
                confirm = dealer.confirm_result if update.view.board else dealer.confirm_deal
                await confirm(deal.step)
            return update.view.hand and not update.view.HasField("holdem")

        try:
            await eventually(is_settled)
        finally:
            process.stdin.close()
            said = await printed(process)
    assert "There is no fair-deal receipt" in said and "show | muck" in said
    assert "Seat 1 mucks" in said and "You win 2.00 with A♠ 5♦" in said
