"""Whatever is typed into a field, the answer is a page or a refusal."""

import pytest

from croupier_console.app import ROUTES
from tests.console.harness import unique
from tests.console.tournament_event import Event

ODDEST = [str(2**63 - 1), "a\0b", "0001-01-01"]
ODD = [
    *(str(2**bits - 1) for bits in (32, 64)),
    "-1",
    "²٣\u202e",
    "9999-12-31T23:59",
    "seats = 99999999999999999999",
    "x" * 600,
]
SOUND = {
    "amount": "5",
    "reason": "a reason",
    "name": "A name",
    "birth_date": "1980-02-27",
    "period": "day",
    "hand": "1",
    "buy_in": "5",
    "agreed": "yes",
    "by": "own_figures",
    "sitting": "1",
    "table": "holdem-1-2",
}
FIELDS = {
    "/audit": "table hand player with size from until after",
    "/audit/report": "first last kind about staff words after total all",
    "/audit/players": "first last player page",
    "/cage": "find",
    "/cage/players": "birth_date pin",
    "/cage/players/{player}": "after receipt",
    "/cage/players/{player}/adjust": "amount",
    "/cage/players/{player}/deposit": "amount request_id",
    "/cage/players/{player}/exclude": "days",
    "/cage/players/{player}/limit": "most",
    "/floor": "page find",
    "/floor/approvals/approve": "table hand sitting",
    "/floor/approvals/release": "table owed-1",
    "/floor/new-tournament": "series buy_in starts seats starting_chips levels level_length",
    "/floor/tournaments/{tournament}": "page find player",
    "/floor/tournaments/{tournament}/unregister": "player",
    "/terminal/tournaments/{tournament}": "page",
    "/terminal/tournaments/{tournament}/answer": "offer",
    "/terminal/tournaments/{tournament}/propose": "share-1",
    "/terminal/tournaments/{tournament}/strip": "table",
    "/floor/terminals/fix": "terminal table seat",
    "/floor/tables/{table}/move": "sitting to",
    "/floor/tables/{table}/remove": "sitting",
    "/floor/tables/{table}/settings": "seats name rake limit",
    "/floor/tables/{table}/void": "hand",
    "/terminal/hands": "after",
    "/terminal/tables/{table}/act": "sitting decision cents bet",
    "/terminal/tables/{table}/buy": "cents",
}


@pytest.mark.parametrize(
    "values", [ODDEST, pytest.param(ODD, marks=pytest.mark.long)], ids=["oddest", "others"]
)
async def test_no_odd_value_breaks_a_page(harness, values):
    visitor, player = await harness.visitor(), await harness.account()
    places = {"table": await harness.table("holdem-1-2"), "player": player.player_id}
    places["tournament"] = (await Event.announce(harness)).id
    _, hidden = await visitor.form("/floor", "/sign-out")
    forms = {route.path for route in ROUTES if "POST" in route.methods}
    broken = []
    for pattern, names in FIELDS.items():
        path = pattern.format(**places)
        for name, value in ((name, value) for name in names.split() for value in values):
            if pattern in forms:
                fields = hidden | SOUND | {"request_id": unique("odd"), "kind": "raise"}
                response = await visitor.post(path, data=fields | {name: value})
            else:
                response = await visitor.get(path, params={name: value})
            if response.status_code >= 500 or "not from this console" in response.text:
                broken.append((pattern, name, value[:30], response.status_code))
    assert broken == []
