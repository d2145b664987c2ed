"""Staff, terminals and signing in. It comes first, since it adds the approver of later steps."""

from bench.timed.steps import SIGNED, Script, Step, json_value

_OFFICE, _KIOSK = ("office",), ("kiosk",)
_CODE = json_value("code", "CODE")

STAFF: Script = (
    "staff add pit-1 --role supervisor",
    "staff add office --role administrator",
    "staff add window-1 --role auditor",
    "staff list",
    "staff password window-1 --reset",
    Step("POST /sign-in username=office password=SECRET", by=_OFFICE),
    Step("GET /cage/staff", by=_OFFICE),
    Step(f"POST /cage/staff/role username=window-1 role=analyst {SIGNED}", by=_OFFICE),
    Step("POST /language language=en", by=_OFFICE),
    Step("POST /sign-out", by=_OFFICE),
    "staff role window-1 cashier",
    Step("staff sign-in window-1", r"(?P<TOKEN>\S+)"),
    "staff sign-out --token TOKEN",
    "staff revoke window-1",
    "keys token auditor",
)
TERMINALS: Script = (
    Step("cage open 'Tom Ives' --born 1970-01-02 --json", json_value("card_number", "CARD")),
    Step("terminal add Kiosk --json", _CODE),
    Step("terminal enrol CODE", r"(?P<KIOSK>\S+)"),
    "terminal renew-token --token KIOSK",
    Step("terminal sign-in CARD --token KIOSK", r"(?P<TOKEN>\S+)"),
    "terminal renew --token TOKEN",
    "terminal nickname Tom --token TOKEN",
    "terminal sign-out --token TOKEN",
    Step("terminal sign-in CARD --token KIOSK", r"(?P<TOKEN>\S+)"),
    "terminal change-pin --token TOKEN",
    Step("terminal add Kiosk --json", _CODE),
    Step("POST /terminal/enrol code=CODE", by=_KIOSK),
    Step("POST /terminal/sign-in card=CARD pin=SECRET", by=_KIOSK),
    Step("POST /terminal/nickname nickname=Tommy", by=_KIOSK),
    Step("POST /terminal/language language=en", by=_KIOSK),
    Step("POST /terminal/active", by=_KIOSK),
    Step("POST /terminal/sign-out", by=_KIOSK),
    Step("GET /terminal/sign-in", by=_KIOSK),
    Step("POST /terminal/guest", by=_KIOSK),
    Step("terminal list", r"(?P<TERMINAL>t-\w+) +Kiosk"),
    "terminal fix TERMINAL holdem-1-2 --seat 2",
    "terminal free TERMINAL",
    "POST /floor/terminals/fix terminal=TERMINAL table=holdem-1-2 seat=2",
    "terminal revoke TERMINAL",
)
