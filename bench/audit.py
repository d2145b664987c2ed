"""The whole `audit verify --full` command on both games, against a replay with no checks."""

import json
import time

from bench.event_store import bank_on
from bench.results import Comparison, Results, Sheet
from bench.rounds import InvalidRun, RunLength, interleave
from bench.temp_floor import croupier, new_floor
from croupier.client.stakes import Game


def verify(length: RunLength) -> Results:
    tables, hands, accounts, deposits = length.size((100, 6_000, 100, 500), (1, 5, 2, 10))
    rounds = []
    with new_floor() as temp_floor, bank_on(temp_floor.floor) as bank:
        for game in Game:
            temp_floor.play_hands(game, tables, hands)
        theirs_to_replay = bank.open_accounts(accounts)
        bank.deposit(theirs_to_replay * deposits)

        def ours(_: int) -> float:
            began = time.perf_counter()
            verdict = json.loads(
                croupier("audit", "verify", "--full", "--json", "--data", temp_floor.floor.path)
            )
            took_s = time.perf_counter() - began
            if verdict["blind_hands"]:
                raise InvalidRun("Some hands were not fully checked")
            rounds.append(
                {name: verdict[name] for name in ("events", "hands")} | {"seconds": took_s}
            )
            return float(verdict["events"] / took_s)

        verified, replayed = interleave(
            length, ours, lambda _: bank.events_replayed_a_second(theirs_to_replay)
        )
    work = "`audit verify --full`, events a second, fully checked"
    yield Comparison(work, "`eventsourcing` replaying with no checks", verified, replayed, goal=3)
    yield Sheet.of_rounds(work, rounds[1:])
