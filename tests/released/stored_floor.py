"""Plays a short night and keeps it as this release stores it, for every later release to open.

    make stored-floor VERSION=0.1.0

Run it once for a release, and never change what it wrote. Its keys and passwords guard nothing.
"""

import asyncio
import json
import re
import subprocess
import sys
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from croupier.client.auditor import Auditor
from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.wallet import Wallet
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER, ROLE_SUPERVISOR
from croupier.v1.ledger_pb2 import LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.programs import find_program
from croupier_ops.local.supervisor import database, running
from tests.dealer.harness import BALANCE, BUY_IN, Seat, grand_prix, holdem
from tests.released.next_morning import PASSWORD, PIN, balances, finish_hand, next_morning
from tests.support.backups import UNLOCKED
from tests.support.commands import croupier
from tests.support.floor_harness import harness_on

# Enough Hold'em for the dealer and the auditor to keep a snapshot each.
TABLES = {"holdem": (holdem(between_hands_ms=0), 21), "prix": (grand_prix(between_hands_ms=0), 2)}
STAFF = {"pit-1": ROLE_SUPERVISOR, "pit-2": ROLE_SUPERVISOR, "window-1": ROLE_CASHIER}
FILES = ("floor.json", "keys/*", "seeds/**/*.toml", "checkpoints/*")


async def play_the_night(floor):
    """Gives what the next morning needs to know."""
    async with harness_on(floor) as harness:
        connect = harness.services.connect
        office = Identity(connect("wallet", floor.token(ROLE_ADMINISTRATOR)))
        tokens = {}
        for username, role in STAFF.items():
            await office.add_staff(username, username, role, PASSWORD)
            tokens[username] = (await office.sign_in_staff(username, PASSWORD)).token
        added = await office.add_terminal("By the door")
        terminal = Identity(connect("wallet", (await office.enrol(added.code)).token))
        harness.supervisor, window = tokens["pit-1"], connect("wallet", tokens["window-1"])
        players = await work_the_cage(window, tokens["pit-2"])
        sessions = [await terminal.sign_in_player(each.card_number, PIN) for each in players[:4]]
        guests = [(each.player_id, s.token) for each, s in zip(players, sessions, strict=False)]
        await play_at(harness, "holdem", guests[:2], tokens["pit-2"])
        await play_at(harness, "prix", guests[2:], tokens["pit-2"])
        player_ids = [each.player_id for each in players]
        await Auditor(connect("auditor", floor.token(ROLE_AUDITOR))).caught_up()
        return {
            "terminal_id": added.terminal_id,
            "cards": {each.player_id: each.card_number for each in players},
            "seats": [[*place, seat.player_id] for place, seat in harness.seats.items()],
            "balances": await balances(harness, player_ids),
        }


async def work_the_cage(window, approver_token):
    cage, wallet, players = Cage(window), Wallet(window), []
    for number in range(1, 6):
        player = await cage.open_account(f"Player {number}", date(1980, 1, number), PIN)
        await cage.deposit(player.player_id, BALANCE)
        players.append(player)
    first, last = players[0].player_id, players[-1].player_id
    await cage.adjust(first, 500, "Goodwill", approver_token)
    await wallet.set_limit(LIMIT_KIND_DEPOSIT, LIMIT_PERIOD_DAY, 2 * BALANCE, first)
    await wallet.self_exclude(180, last)
    await cage.pay_out(last, 25_050)
    return players


async def play_at(harness, table_id, guests, approver_token):
    """Some finished hands, a void, and one left in play."""
    settings, hands = TABLES[table_id]
    here = {"table_id": table_id}
    await harness.pit("OpenTable", settings=settings, **here)
    await harness.pit("SetTableStatus", status=TABLE_STATUS_PAUSED, **here)
    for player_id, token in guests:
        sitting = (await harness.call(token, "Sit", **here)).receipt.sitting
        await harness.call(token, "BuyChips", sitting=sitting, amount_cents=BUY_IN, **here)
        harness.seats[table_id, sitting] = Seat(player_id, token, sitting)
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN, **here)
    for _ in range(hands):
        await finish_hand(harness, table_id)
    await harness.act(table_id)
    await harness.pit(
        "VoidHand", hand=hands + 1, reason="Jam", approver_token=approver_token, **here
    )
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN, **here)
    for _ in range(3):
        await harness.act(table_id)


def store(floor, file):
    with database(floor) as dsn:
        command = [find_program("pg_dump"), "--inserts", dsn]
        dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    with ZipFile(file, "x", ZIP_DEFLATED) as stored:
        # Only psql knows these commands.
        stored.writestr("database.sql", re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump))
        for path in sorted(path for pattern in FILES for path in floor.path.glob(pattern)):
            stored.write(path, path.relative_to(floor.path))


def main(out):
    out.mkdir()
    with TemporaryDirectory() as folder:
        floor = DataFolder.create(Path(folder) / "floor")
        with running(floor):
            night = asyncio.run(play_the_night(floor))
        store(floor, out / "floor.zip")
        croupier("backup", out / "backup.age", data=floor.path, **UNLOCKED)
        croupier("audit", "export", "--format=journal", "--out", out / "export", data=floor.path)
        with running(floor):
            morning = asyncio.run(next_morning(floor, night))
    known = json.dumps({"night": night, "morning": morning}, indent=1)
    (out / "known.json").write_text(known + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
