"""The stream of a player's table page: what it shares, what it keeps apart, and when it ends."""

import asyncio
import json
import re
from contextlib import AsyncExitStack, asynccontextmanager

from croupier.client import actions
from croupier.client.identity import Identity
from croupier.client.tables import Tables
from croupier.client.waiting_lists import WaitingLists
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_console.table_view.nicknames import follow_nicknames
from croupier_console.table_view.state import TableViewState
from croupier_console.web.cookies import Cookie
from tests.console.harness import PIN
from tests.console.players import full_table
from tests.support.waiting import eventually


class Screen:
    """Keeps all that one page is sent."""

    def __init__(self, frames):
        self.frames, self.sent = frames, []

    async def until(self, text):
        async for frame in self.frames:
            self.sent.append(frame)
            if text in str(frame):
                return frame
        raise AssertionError(f"the stream ended before it sent {text!r}")

    async def until_it_ends(self):
        self.sent += [frame async for frame in self.frames]

    @property
    def cards(self):
        return {int(card) for card in re.findall(r'data-card="(\d+)"', str(self.sent))}


@asynccontextmanager
async def screen(harness, table_id, token, query=""):
    person = await harness.person()
    person.carry(harness.floor.keys, token, Cookie.PLAYER)
    async with person.watching(f"/terminal/tables/{table_id}/live{query}") as frames:
        shown = Screen(frames)
        await shown.until('id="stage"')
        yield shown


async def paused_table(harness, *changes):
    table_id = await harness.table("holdem-1-2", *changes)
    await harness.pit.set_status(table_id, TABLE_STATUS_PAUSED)
    return table_id


async def act(harness, table_id, players, action):
    [turn] = (await harness.tables.get(table_id)).turns
    tables = next(tables for tables, sitting, _ in players if sitting == turn.sitting)
    await tables.act(table_id, turn.sitting, turn.decision, action)


async def sign_in(harness, account, pin=PIN):
    code = (await harness.identity.add_terminal("T")).code
    async with harness.floor.connect("wallet") as connection:
        terminal = await Identity(connection).enrol(code)
        identity = Identity(connection.as_bearer(terminal.token))
        return (await identity.sign_in_player(account.card_number, pin)).token


async def seat_account(harness, table_id):
    account = await harness.account()
    await harness.cage.deposit(account.player_id, 200_00)
    token = await sign_in(harness, account)
    tables = Tables(harness._dealers.as_bearer(token))
    sitting = (await tables.sit(table_id, buy_in_cents=200_00)).sitting
    return account, (tables, sitting, token)


async def test_six_pages_get_their_own_cards_alone_and_then_only_what_changes(harness):
    table_id = await paused_table(harness)
    players = [await harness.seat_player(table_id) for _ in range(6)]
    async with AsyncExitStack() as stack:
        screens = [
            await stack.enter_async_context(screen(harness, table_id, token))
            for _, _, token in players
        ]
        await harness.pit.set_status(table_id, TABLE_STATUS_OPEN)
        own = [set((await tables.get(table_id)).own[0].cards) for tables, _, _ in players]
        for each in screens:
            await each.until("data-card")

        await act(harness, table_id, players, actions.raise_to(7_00))
        changes = [await each.until("10.00") for each in screens]
        assert len(json.dumps(changes)) < 6_300
        for _ in range(5):
            await act(harness, table_id, players, actions.FOLD)
        for each in screens:
            await each.until('id="outcome"')

    assert [each.cards for each in screens] == own


async def test_a_page_goes_on_when_the_one_that_opened_the_watch_is_revoked(harness):
    table_id = await paused_table(harness)
    account, first = await seat_account(harness, table_id)
    second = await harness.seat_player(table_id)
    async with (
        screen(harness, table_id, first[2]) as revoked,
        screen(harness, table_id, second[2]) as other,
    ):
        await harness.identity.revoke(account.player_id)
        await revoked.until_it_ends()
        await harness.pit.set_status(table_id, TABLE_STATUS_OPEN)
        await other.until("data-card")
    assert other.cards == set((await second[0].get(table_id)).own[0].cards)


async def test_a_replaced_session_gets_no_card_that_its_successor_is_dealt(harness):
    table_id = await paused_table(harness)
    rival = await harness.seat_player(table_id)
    account, (_, _, old_token) = await seat_account(harness, table_id)
    async with (
        screen(harness, table_id, rival[2]),
        screen(harness, table_id, old_token) as old,
        screen(harness, table_id, await sign_in(harness, account)) as new,
    ):
        await harness.pit.set_status(table_id, TABLE_STATUS_OPEN)
        await new.until("data-card")
        await old.until_it_ends()
    assert (len(new.cards), old.cards) == (2, set())


async def test_after_a_pin_reset_the_hand_in_play_has_no_cards_and_no_buttons(harness):
    table_id = await paused_table(harness)
    account, (_, sitting, token) = await seat_account(harness, table_id)
    rival = await harness.seat_player(table_id)
    await harness.pit.set_status(table_id, TABLE_STATUS_OPEN)
    assert (await harness.tables.get(table_id)).turns[0].sitting == sitting
    async with screen(harness, table_id, rival[2]), screen(harness, table_id, token) as old:
        assert len(old.cards) == 2
        await harness.identity.set_pin("50817342", account.player_id)
        async with screen(harness, table_id, await sign_in(harness, account, "50817342")) as new:
            assert "before your PIN was reset" in new.sent[0]
            assert "/act" not in new.sent[0]
            assert new.cards == set()


async def test_a_waiting_player_is_present_for_just_as_long_as_their_page_is_open(harness):
    table_id = await harness.table("holdem-1-2")
    rival = await harness.seat_player(await paused_table(harness))
    _, sitting, token = await harness.seat_player(table_id)

    async def has_left():
        return not (await harness.tables.get(table_id)).view.sittings

    async with screen(harness, table_id, rival[2]) as onlooker:
        async with screen(harness, table_id, token):
            settings = (await harness.tables.get(table_id)).view.settings
            settings.absence_ms = 1_000
            await harness.pit.change_settings(table_id, settings)
            # A second table shows that the dealer has had the time to miss an absent player.
            other_id = await harness.table("holdem-1-2", "longest_absence=2 s")
            await harness.seat_player(other_id)

            async def other_has_left():
                return not (await harness.tables.get(other_id)).view.sittings

            await eventually(other_has_left)
            assert not await has_left()
        await eventually(has_left)
        assert "You left with" not in str(onlooker.sent)

    async with screen(harness, table_id, token, f"?sitting={sitting}") as back:
        assert "You left with 200.00" in back.sent[0]


async def test_a_feed_can_stop_following_nicknames_just_as_a_player_sits_down(harness):
    # A feed does so whenever a page comes, and no page is drawn until it has.
    table_id, state, fetched = await paused_table(harness), TableViewState(), asyncio.Event()
    await harness.seat_player(table_id)
    following = asyncio.create_task(
        follow_nicknames(harness._dealers, table_id, state, fetched.set)
    )
    await fetched.wait()
    state.newcomer.set()
    await asyncio.sleep(0)
    following.cancel()
    await asyncio.wait([following], timeout=20)
    assert following.cancelled()


async def test_a_tables_stream_prompts_a_session_check_when_the_player_joins_a_list(harness):
    table_id, (full_id, _) = await paused_table(harness), await full_table(harness)
    *_, token = await harness.seat_player(table_id)
    person = await harness.person()
    person.carry(harness.floor.keys, token, Cookie.PLAYER)
    await person.get("/terminal/calls")
    async with person.stream("GET", f"/terminal/tables/{table_id}/live") as response:
        prompts = (line async for line in response.aiter_lines() if line == "event: session")
        await anext(prompts)
        assert not (await person.get("/terminal/session")).json()["waiting"]
        async with harness.floor.connect("wallet", token) as connection:
            ticket = (await WaitingLists(connection).join(full_id)).ticket
            await anext(prompts)
            assert (await person.get("/terminal/session")).json()["waiting"]
            await WaitingLists(connection).leave(ticket)
