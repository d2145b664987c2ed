"""Bytes stored for each hand: how much a floor grows while bots play."""

from bench.results import Results, Sheet
from bench.rounds import RunLength
from bench.temp_floor import HANDS, TempFloor, new_floor
from bench.usage import growth
from croupier.client.stakes import Game

_QUERIES = {
    "journal, with the ledger": "SELECT pg_table_size('croupier.journal')",
    "its indexes": "SELECT pg_indexes_size('croupier.journal')",
    "derived: balances, snapshots and search": """
        SELECT sum(pg_total_relation_size(oid)) FROM pg_class
        WHERE relnamespace = 'croupier'::regnamespace AND relkind = 'r' AND relname <> 'journal'
    """,
}


def bytes_per_hand(length: RunLength) -> Results:
    with new_floor() as temp_floor:
        games = [_growth_per_hand(length, temp_floor, game) for game in Game]
    rows: list[list[str | float]] = [[name, *(game[name] for game in games)] for name in games[0]]
    yield Sheet("Bytes stored per hand", ["", *Game], rows)


def _growth_per_hand(length: RunLength, temp_floor: TempFloor, game: Game) -> dict[str, float]:
    first, before = temp_floor.positions(), _sizes(temp_floor)
    temp_floor.play_hands(game, *length.size((50, 10_000), (1, 5)))
    hands = temp_floor.count(HANDS, first, temp_floor.positions())
    grown = growth(before, _sizes(temp_floor))
    return {name: size / hands for name, size in grown.items()} | {"hands played": hands}


def _sizes(temp_floor: TempFloor) -> dict[str, float]:
    stream_bytes = sum(file.stat().st_size for file in temp_floor.floor.nats.folder.rglob("*.blk"))
    in_postgres = {name: temp_floor.figure(query) for name, query in _QUERIES.items()}
    return {**in_postgres, "NATS": stream_bytes}
