"""The pit's orders, and the players' and croupiers' acts that give it something to decide."""

from bench.timed.steps import APPROVED, SIGNED, Script, Step, form_value

_BOB, _EITHER = ("bob",), ("ann", "bob")
_HOLDEM = "--file SEEDS/tables/holdem-1-2.toml"
_AT, _ORDER = "/terminal/tables/salon", "/floor/tables/salon"
_HELD = r"(?P<TABLE>\S+) +(?P<HAND>\d+) +(?P<SITTING>\d+) +demo-"
_WIN = "table=TABLE hand=HAND sitting=SITTING"
_DUE = Step("GET /deal/shoe/mishap", form_value("hand") + "(?s:.*)wrong_seat", waits=True)

TABLES: Script = (
    f"pit open salon {_HOLDEM} between_hands=1h",
    "pit settings salon rake=4%",
    *(f"pit {order} salon" for order in ("pause", "resume", "close", "open", "drain", "open")),
    "pit pause --floor",
    "pit resume --floor",
    f"POST {_ORDER}/settings rake=3%",
    f"POST {_ORDER}/copy table_id=salon-2",
    f"POST {_ORDER}/status order=pause",
    f"POST {_ORDER}/status order=open",
    "POST /floor/status order=pause",
    "POST /floor/status order=open",
)
SEATS: Script = (
    f"GET {_AT}/buy-in?kind=sit",
    f"POST {_AT}/sit cents=4000 post_blind=yes",
    Step(f"GET {_AT}", form_value("sitting")),
    f"POST {_AT}/buy sitting=SITTING cents=1000",
    f"POST {_AT}/sit-out sitting=SITTING",
    f"POST {_AT}/sit-in sitting=SITTING post_blind=yes",
    f"POST {_AT}/leave sitting=SITTING",
    f"POST {_AT}/sit cents=10000",
    Step(f"GET {_AT}", form_value("sitting")),
    "pit remove salon --sitting SITTING --reason Timing",
    f"POST {_AT}/sit cents=10000",
    Step(f"GET {_AT}", form_value("sitting")),
    f"POST {_ORDER}/remove sitting=SITTING",
    f"POST {_AT}/sit cents=10000",
    Step(f"GET {_AT}", form_value("sitting")),
    "pit move salon salon-2 --sitting SITTING",
    Step(f"POST {_AT}/sit cents=10000", by=_BOB),
    Step(f"GET {_AT}", form_value("sitting"), by=_BOB),
    f"POST {_ORDER}/move sitting=SITTING to=salon-2",
    f"pit open pair {_HOLDEM} seats=2 small_blind=2 big_blind=4 between_hands=2s",
    "POST /terminal/tables/pair/sit cents=10000",
    Step("POST /terminal/tables/pair/sit cents=10000", by=_BOB),
    Step("POST /terminal/lists/join table=pair", by=("cy",)),
    Step("GET /terminal/calls", form_value("ticket"), by=("cy",), waits=True),
    Step("POST /terminal/lists/leave ticket=TICKET", by=("cy",)),
    Step(
        "GET /terminal/tables/pair",
        rf"{form_value('sitting')}>\s*<input[^>]*{form_value('decision')}",
        by=_EITHER,
        waits=True,
    ),
    Step(
        "POST /terminal/tables/pair/act sitting=SITTING decision=DECISION kind=fold",
        by=_EITHER,
        waits=True,
    ),
    Step("POST /terminal/tables/pair/show sitting=SITTING hand=1", by=_EITHER, waits=True),
    "pit close pair",
    Step("play holdem-micro --name timing --buy-in 5", typed="leave\n"),
)
RULINGS: Script = (
    f"pit open shoe {_HOLDEM} cards=shoe between_hands=0s",
    "POST /terminal/tables/shoe/sit cents=10000 post_blind=yes",
    Step("POST /terminal/tables/shoe/sit cents=10000 post_blind=yes", by=_BOB),
    "POST /deal/shoe/take",
    "GET /deal/shoe",
    "GET /deal/shoe/live",
    Step("shoe shoe", typed="As\n"),
    Step("pit cards shoe", r"Hand (?P<HAND>\d+)"),
    "pit correct shoe HAND 1 --reason Timing",
    Step("shoe shoe", typed="Ks\n"),
    "GET /deal/shoe/correct?hand=HAND&place=1",
    "POST /deal/shoe/correct hand=HAND place=1 rescan=yes",
    Step("shoe shoe", typed="Qs\n2c\n3c\n4c\n"),
    "POST /deal/shoe/mishap hand=HAND what=exposed-3",
    Step("shoe shoe", typed="5c\n"),
    "POST /deal/shoe/mishap hand=HAND what=early_board",
    "POST /deal/shoe/mishap hand=HAND what=wrong_seat",
    _DUE,
    f"pit void shoe HAND {APPROVED}",
    "pit resume shoe",
    _DUE,
    f"POST /floor/tables/shoe/void hand=HAND {SIGNED}",
    "POST /deal/shoe/leave",
    "POST /deal/shoe/take",
    "pit relieve shoe",
    "pit close shoe",
)
# The wins are those that were dealt at the Grand Prix tables with physical cards.
HELD_WINS: Script = (
    "GET /floor/approvals",
    Step("pit held", _HELD),
    "pit approve TABLE HAND SITTING",
    Step("pit held", _HELD),
    f"pit reject TABLE HAND SITTING {APPROVED}",
    Step("pit held", _HELD),
    f"POST /floor/approvals/approve {_WIN}",
    Step("pit held", _HELD),
    f"POST /floor/approvals/reject {_WIN} {SIGNED}",
)
JACKPOTS: Script = (
    "jackpot open main --file SEEDS/jackpots/progressive.toml --yes",
    "jackpot settings main contribution=25%",
    f"jackpot correct main --seed 9000 --take-back 1000 {APPROVED}",
    f"jackpot retire main --into progressive {APPROVED}",
    "GET /floor/new-jackpot?game=grand_prix",
    "POST /floor/new-jackpot game=grand_prix jackpot_id=side name=Side seed=10000",
    "POST /floor/jackpots/side/settings contribution=25%",
    f"POST /floor/jackpots/side/correct seed=9000 take_back=1000 {SIGNED}",
    f"POST /floor/jackpots/side/retire into=progressive {SIGNED}",
)
