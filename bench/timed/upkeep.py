"""Looking after a floor: its records, its keys, a backup, and the reopening after a restore."""

from bench.timed.steps import SIGNED, Script, Step
from croupier.client.bots.own_tables import table_id_of
from croupier.client.stakes import Game

_AUDITOR = ("auditor",)
_ROUND = table_id_of(Game.GRAND_PRIX, 1)
_OTHER = f"demo-bot-2-{table_id_of(Game.HOLDEM, 1)}"

# The hand at `pair` was played in the pit's steps.
RECORDS: Script = (
    "GET /terminal/hands/pair/1",
    "GET /terminal/hands.ohh",
    Step(f"audit hand {_ROUND} 1 --receipt", r"(?s)(?P<FAIR_DEAL>.+)"),
    Step("receipt check /dev/stdin", typed="FAIR_DEAL"),
    "staff add audit-1 --role auditor",
    Step("POST /sign-in username=audit-1 password=SECRET", by=_AUDITOR),
    Step(f"POST /audit/hands/{_ROUND}/1", by=_AUDITOR),
    f"audit verdict PLAYER {_OTHER} confirmed --reason Timing",
    f"POST /audit/collusion one=PLAYER other={_OTHER} ruling=cleared",
    "audit export --auditor AUDITOR --token AUDITORS --out SCRATCH/all.zip",
    "cage deposit PLAYER 1",
    "audit export --since SCRATCH/all.zip --out SCRATCH/part.zip",
    "audit join SCRATCH/all.zip SCRATCH/part.zip --out FILE",
)
# The restore lists the deposits that come after the backup.
BACKUP: Script = (
    "keys backup",
    "backup SCRATCH/backup",
    *["POST /cage/players/PLAYER/deposit amount=1"] * 3,
    "keys rotate",
    "restart",
)
STOPPED: Script = (
    "restore SCRATCH/backup --old-data SCRATCH/floor --data SCRATCH/restored",
    "archive --keep=0s",
    "audit rebuild",
)
RESTORED: Script = (
    Step("reopen status", r"(?m)^ *(?P<FIRST>\d+) .*\n *(?P<SECOND>\d+) "),
    "GET /floor/reopening",
    "reopen enter FIRST",
    "POST /floor/reopening/listed receipt=SECOND",
    "POST /floor/reopening/all",
    "reopen paper 900000001 PLAYER --deposit 5 --no-drawer --approver pit-1",
    "POST /floor/reopening/paper receipt=900000002 player=PLAYER kind=deposit amount=5"
    f" no_drawer=on {SIGNED}",
    "reopen floor",
)
