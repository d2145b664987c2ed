"""Tournaments' pages, over plain HTTP."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from croupier.client.tournaments import Tournaments
from croupier.durations import MINUTE_MS
from croupier.posted_rules import LANGUAGES
from croupier.runtime.security.identity import Tokens
from croupier.runtime.wall_clock import now_ms
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from croupier_console.data import shared_read
from croupier_console.data.entries import Entries
from croupier_console.data.tournaments import FollowedTournaments, Seen, equal_prizes
from croupier_console.i18n import translator_for
from croupier_console.web.cookies import Cookie, Cookies
from tests.console.harness import MARKUP, PASSWORD, PIN, Forms, unique
from tests.console.pit_browser import Regular, audited
from tests.console.tournament_event import Event
from tests.support.waiting import eventually


async def at_a_terminal(harness, player):
    """Signs the player in by card. Gives their browser, and the page that it lands on."""
    person, terminal = await harness.person(), await harness.identity.add_terminal("T")
    await person.submit("/terminal/sign-in", "/enrol", code=terminal.code)
    action, hidden = await person.form("/terminal/sign-in", "/sign-in")
    return person, await person.post(action, data=hidden | {"card": player.card, "pin": PIN})


def test_a_tournaments_table_is_written_in_whole_chips_and_its_prizes_in_money():
    t = translator_for("en").at("cup-1_2")
    assert (t.money(1_500_00), t.signed(-25_00), t.cash.money(1_500_00)) == (
        "1,500",
        "−25",
        "1,500.00",
    )
    assert t.at("holdem-1-2") is translator_for("en")
    assert [t.time_left(ms) for ms in (0, 59_001, 3_600_000, 180_000_000)] == [
        "0:00",
        "1:00",
        "1:00:00",
        "2 days",
    ]
    assert list(equal_prizes([9, 5, 5, 2])) == [(1, 1, 9), (2, 3, 5), (4, 4, 2)]


@pytest.mark.parametrize(
    ("status", "level", "minutes", "is_excused"),
    [
        (pb.TOURNAMENT_STATUS_REGISTERING, 0, 0, True),
        (pb.TOURNAMENT_STATUS_REGISTERING, 0, 14, True),
        (pb.TOURNAMENT_STATUS_REGISTERING, 0, 16, False),
        (pb.TOURNAMENT_STATUS_PLAYING, 1, 5, False),
        (pb.TOURNAMENT_STATUS_BREAK, 1, 30, True),
        (pb.TOURNAMENT_STATUS_CANCELLED, 0, 0, False),
    ],
)
def test_only_waiting_for_ones_own_tournament_excuses_idleness_and_for_an_hour(
    status, level, minutes, is_excused
):
    view = pb.TournamentView(
        tournament_id="cup-1", status=status, level=level, time_left_ms=minutes * MINUTE_MS
    )
    listed, entries = [Seen(view, pb.OwnEntry())], Entries({"cup-1"})
    assert entries.excuse_idleness(listed) == is_excused
    assert not Entries({"cup-2"}).excuse_idleness(listed)
    assert not replace(entries, active_at=entries.active_at - 3_601).excuse_idleness(listed)


async def test_a_waiting_player_stays_signed_in_and_another_does_not(harness):
    event = await Event.announce(harness)
    [waiting], idle = await event.enter("Ann"), await Regular.called(harness, "Bob")
    floor, people = harness.floor, []
    for player in (waiting, idle):
        person, _ = await at_a_terminal(harness, player)
        token = person.cookies[Cookies(floor.keys, secure=False).name(Cookie.PLAYER)]
        caller = Tokens(floor.keys.token_public_keys, lambda _: False).verify(token)
        person.cookies.clear()
        ending = floor.issuer.sign(replace(caller, expires_ms=now_ms() + MINUTE_MS))
        person.carry(floor.keys, ending, Cookie.PLAYER)
        people.append(person)

    async def seconds_left(person):
        return (await person.get("/terminal/session")).json()["seconds_left"]

    async def is_renewed():
        return await seconds_left(people[0]) > 600

    # The console's list of tournaments can be a second old.
    await eventually(is_renewed)
    assert await seconds_left(people[1]) <= 61


async def test_signing_in_again_leads_to_the_players_table_and_no_other(harness):
    event = await Event.announce(harness, max_entries=4, seats=2, name=MARKUP)
    player, *_ = await event.enter(*"ABCD")
    own = (await event.standing_of(player.id)).table_id
    person, landing = await at_a_terminal(harness, player)
    assert landing.url.path == f"/terminal/tables/{own}"
    other = own[:-1] + ("1" if own[-1] == "2" else "2")
    assert (await person.get(f"/terminal/tables/{other}")).url.path == landing.url.path

    async def has_a_clock():
        return (await person.get(f"/clock/{event.id}")).status_code == 200

    await eventually(has_a_clock)
    others = [each for each in event.rivals.values() if each is not player]
    paths = ["/terminal", "/terminal/tournaments", "/terminal/calls", event.path, landing.url.path]
    for language in LANGUAGES:
        for path in [*paths, "/board", f"/clock/{event.id}", f"/clock/{event.id[:-2]}"]:
            page = await person.get(path, headers={"accept-language": language})
            assert page.status_code == 200 and "<img src=x" not in page.text, path
            assert not any(each.id in page.text or each.name in page.text for each in others)
    assert (await person.get("/clock/nothing-1")).status_code == 404


async def test_a_player_unregisters_and_the_pit_unregisters_and_disqualifies_by_name(harness):
    event, pit = await Event.announce(harness), await harness.person(ROLE_SUPERVISOR)
    ann, bob = await event.enter("Ann", "Bob")
    person, _ = await at_a_terminal(harness, ann)
    assert "Register" in await person.submit(event.path, "/unregister")
    assert bob.name in await pit.read(f"{event.pit_path}?find={bob.card}")
    assert bob.name not in await pit.submit(f"{event.pit_path}?player={bob.id}", "/unregister")
    await harness.wallet.books(catch_up=True)
    statement = await pit.read(f"/cage/players/{bob.id}")
    assert all(each in statement for each in ("Tournament entry", "Tournament refund", event.id))

    cy, *_ = await event.enter("Cy", "Di", "Ed")
    await pit.submit(f"{event.pit_path}?player={cy.id}", "/disqualify", reason="collusion")
    assert (await event.standing_of(cy.id)).disqualified
    table = (await pit.get(f"/floor/tables/{event.id}_1")).text
    orders = [action for action, _ in Forms(table).found if action.startswith("/floor")]
    assert orders == [f"/floor/tables/{event.id}_1/void"] and ".00<" not in table
    async with pit.watching(f"/floor/tables/{event.id}_1/live") as pages:
        assert "remove-player" not in await anext(pages)
    assert "/cancel" not in await (await harness.person(ROLE_CASHIER)).read(event.pit_path)


async def test_the_pit_rolls_a_tournament_forward_and_the_clock_says_so(tab, harness):
    event = await Event.announce(harness, max_entries=3, fee_cents=0)
    players = await event.enter("Ann", "Bob", "Cy")

    async def is_offered():
        return (await tab.goto(event.pit_path)).all("input[@value='roll_forward']")

    await eventually(is_offered)
    signed = {"approver": await harness.staff(ROLE_SUPERVISOR), "approver_password": PASSWORD}
    await tab.send("/cancel", mode="roll_forward", reason="a power cut", **signed)

    async def clock_says_so():
        return "share the money" in await tab.person.read(f"/clock/{event.id}")

    await eventually(clock_says_so)
    await harness.wallet.books(catch_up=True)
    balances = [(await harness.wallet.balance(each.id)).available_cents for each in players]
    # No hand has ended, so the stacks are equal.
    assert balances == [5_000_00] * 3


async def test_an_ended_tournament_has_its_results_and_its_hands_are_replayed_in_chips(harness):
    event, pit = await Event.announce(harness, max_entries=2), await harness.person(ROLE_SUPERVISOR)
    await event.enter("Ann", "Bob")

    async def has_ended():
        await event.play()
        return (await event.view()).ended

    await eventually(has_ended)
    winner = event.rivals[(await event.standings())[0].entry]
    assert event.pit_path in await pit.read("/floor/tournaments")
    results = await pit.read(event.pit_path)
    assert winner.name in results and "200.00" in results
    await audited(harness)
    assert "Tournament prize" in await pit.read(f"/cage/players/{winner.id}")
    replay = await pit.read(f"/audit/hands/{event.id}_1/1")
    assert "2,000" in replay and "2,000.00" not in replay


async def test_a_scheduled_event_is_typed_in_the_floors_time_and_shown_in_every_language(harness):
    pit, series = await harness.person(ROLE_SUPERVISOR), unique("weekly")
    typed = {"series": series, "name": "Weekly", "buy_in": "20", "starts": "2090-03-14T20:00"}
    typed |= {"repeat": "weekly", "structure": "turbo", "limit": "pot-limit", "bounty": "5"}
    typed |= {"late_level": "3", "re_entries": "1", "rebuy_level": "2", "add_on": "10"}
    assert "2090-03-14 20:00" in await pit.submit(
        "/floor/new-tournament", "/new-tournament", **typed
    )
    event = Event(harness, f"{series}-1")
    settings = (await event.view()).settings
    assert (settings.repeat_days, settings.add_on_cents, settings.re_entries) == (7, 10_00, 1)
    person, _ = await at_a_terminal(harness, *await event.enter("Ann"))
    for language in LANGUAGES:
        for who, path in [
            *((pit, each) for each in (event.pit_path, "/floor/new-tournament", "/floor")),
            *((person, each) for each in (event.path, "/terminal/calls", f"/clock/{series}")),
        ]:
            assert (await who.get(path, headers={"accept-language": language})).status_code == 200


async def test_a_tournament_is_read_once_for_all_who_look(harness, monkeypatch):
    event, asked, get = await Event.announce(harness), [], Tournaments.get
    players = await event.enter("Ann", "Bob")

    async def counted(self, tournament_id, **options):
        asked.append("shared" if options else "own")
        return await get(self, tournament_id, **options)

    monkeypatch.setattr(Tournaments, "get", counted)
    monkeypatch.setattr(shared_read, "FRESH_S", 3_600)
    clients = SimpleNamespace(dealers=harness._dealers)
    followed = FollowedTournaments(clients, harness.floor.keys.service_token("console"))
    for player in players * 5:
        seen = await followed.for_player(event.id, player.id, player.token)
        assert seen.own.standing.player_id == player.id
        assert [each.player_id for each in seen.standings] == ["", ""]
    assert asked == ["own", "shared", "own"]
