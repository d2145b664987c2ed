"""The commands and pages that `timings` goes through.

FILE stands for a path that is not yet taken, and EVENT for a finished tournament.
"""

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

WITH_NO_FLOOR = ("--help", "rank As Ks Qs Js Ts", "odds")
ON_A_FLOOR = (
    "status",
    "pit tables",
    f"pit show {_TABLE}",
    f"pit rules {_HOUSE_TABLE}",
    "pit rules grand-prix-progressive",
    "pit lists",
    "pit held",
    "jackpot list",
    "tournament list",
    "tournament show EVENT",
    "tournament results EVENT",
    "cage books",
    "cage list",
    "cage drawer list",
    f"cage limits {PLAYER}",
    f"cage balance {PLAYER}",
    f"cage statement {PLAYER}",
    f"cage statement {PLAYER} --lines 1000",
    "audit status",
    "audit hands",
    f"audit hands --player {PLAYER}",
    f"audit hands --table {_TABLE}",
    f"audit hand {_TABLE} 1",
    f"audit table {_TABLE}",
    f"audit replay --table {_TABLE}",
    f"audit replay --player {PLAYER}",
    f"audit balance {PLAYER}",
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
PAGES = (
    *("sign-in", "board", "deal", "floor", f"floor/tables/{_HOUSE_TABLE}", "floor/approvals"),
    *("floor/terminals", "floor/jackpots", "floor/jackpots/progressive", "floor/tournaments"),
    *("floor/tournaments/EVENT", "clock/EVENT"),
    *("cage", "cage/accounts", f"cage/players/{PLAYER}", "cage/drawers", "cage/vault"),
    *("cage/reports/drawers", "cage/reports/large-cash"),
    *("audit", f"audit/hands/{_TABLE}/1", "audit/report", "audit/report/dealing"),
    *("audit/players", "audit/collusion"),
    *("terminal", f"terminal/tables/{_HOUSE_TABLE}", f"terminal/tables/{_HOUSE_TABLE}/rules"),
    *("terminal/hands", "terminal/tournaments", "terminal/tournaments/EVENT"),
)
