"""The commands and pages that change nothing, and so can be timed again and again.

PLAYER is a bot with a long statement, and EVENT a finished tournament.
"""

from bench.timed.steps import Script
from croupier.client.bots.own_tables import table_id_of
from croupier.client.stakes import Game

_TABLE = table_id_of(Game.HOLDEM, 1)
_HOUSE_TABLE = "holdem-1-2"
_NAME = f"bot-1-{_TABLE}"
PLAYER = f"demo-{_NAME}"

_REPORTS = (
    *("day", "tables", "tournaments", "jackpots", "returns", "frequencies", "dealing"),
    *("suspect-cards", "drawers", "vault", "cash", "large", "large-cash", "players", "events"),
)

WITH_NO_FLOOR: Script = (
    "--help",
    "rank As Ks Qs Js Ts",
    "odds",
    "tournament icm --stacks 5000,3000,2000 --prizes 500,300,200",
    "shuffle test --shuffles 20000",
    "deploy secrets floor.example --out FILE",
    "deploy alerts https://floor.example/alerts --out FILE",
    "certificates floor.example --out FILE",
)
COMMANDS: Script = (
    "status",
    "deploy targets",
    "pit tables",
    f"pit show {_TABLE}",
    f"pit rules {_HOUSE_TABLE}",
    "pit rules grand-prix-progressive",
    "pit lists",
    "pit frozen",
    "jackpot list",
    "tournament list",
    "tournament show EVENT",
    "tournament results EVENT",
    "cage books",
    "cage list",
    "cage drawer list",
    "cage limits PLAYER",
    "cage balance PLAYER",
    "cage statement PLAYER",
    "cage statement PLAYER --lines 1000",
    "audit status",
    "audit hands",
    "audit hands --player PLAYER",
    f"audit hands --table {_TABLE}",
    f"audit hand {_TABLE} 1",
    f"audit table {_TABLE}",
    f"audit replay --table {_TABLE}",
    "audit replay --player PLAYER",
    "audit balance PLAYER",
    "audit collusion",
    *(f"report {name}" for name in _REPORTS),
    "report players --format csv",
    f"hands --name {_NAME} --out FILE",
    "audit verify",
    "audit verify --full",
    "audit export --format journal --out FILE",
    "audit export --format jsonl --out FILE",
    "audit export --format parquet --out FILE",
    "audit export --format phh --reason timing --out FILE",
    "feed stream",
    "feed parquet FILE",
)
_PATHS = (
    *("", "sign-in", "session", "board", "deal", "floor", "floor/live", "floor/approvals"),
    *(f"floor/tables/{_HOUSE_TABLE}{part}" for part in ("", "/live")),
    *("floor/terminals", "floor/jackpots", "floor/jackpots/progressive", "floor/tournaments"),
    *("floor/tournaments/EVENT", "floor/tournaments/EVENT/now", "clock/EVENT"),
    *("cage", "cage/accounts", "cage/players/PLAYER", "cage/drawers", "cage/vault"),
    *("cage/reports/drawers", "cage/reports/large-cash", "cage/large-cash-alerts"),
    *("audit", f"audit/hands/{_TABLE}/1", "audit/report", "audit/report/dealing"),
    *("audit/report/tables.csv", "audit/players", "audit/collusion"),
    *("terminal", "terminal/session", "terminal/nickname", "terminal/hands"),
    *(f"terminal/tables/{_HOUSE_TABLE}{part}" for part in ("", "/live", "/rules")),
    *(f"terminal/tournaments{part}" for part in ("", "/EVENT", "/EVENT/now")),
)
PAGES: Script = tuple(f"GET /{path}" for path in _PATHS)
