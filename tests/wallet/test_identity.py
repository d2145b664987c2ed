import asyncio

import pytest
import pytest_asyncio

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_PLAYER, ROLE_SERVICE, ROLE_SUPERVISOR
from tests.wallet.harness import PIN, refused

PASSWORD = "a long enough phrase"


@pytest_asyncio.fixture(loop_scope="module")
async def terminal(shared):
    added = await shared.identity.add_terminal("By the door")
    return await shared.under("").identity.enrol(added.code)


@pytest_asyncio.fixture(loop_scope="module")
async def card(shared):
    return await shared.account()


@pytest.fixture
def sign_in(shared, terminal, card):
    return lambda pin=PIN: shared.under(terminal.token).identity.sign_in_player(
        card.card_number, pin
    )


async def test_staff_sign_in_act_under_their_own_name_and_are_revoked_for_good(harness):
    door = harness.under("").identity
    with refused("WEAK_SECRET"):
        await harness.identity.add_staff("till", "Till", ROLE_CASHIER, "short")
    with refused("BAD_FIELD"):
        await harness.identity.add_staff("till", "Till", ROLE_SERVICE, PASSWORD)
    await harness.identity.add_staff("Till", "First Till", ROLE_CASHIER, PASSWORD)
    for username, password in (("till", "not the password"), ("owner", PASSWORD)):
        with refused("BAD_CREDENTIALS"):
            await door.sign_in_staff(username, password)

    session = await door.sign_in_staff(" TILL", PASSWORD)
    till, player = harness.under(session.token), await harness.player()

    assert (session.role, session.name) == (ROLE_CASHIER, "First Till")
    assert (await till.cage.deposit(player, 1)).actor_id == "staff:till"
    with refused("ROLE_NOT_ALLOWED"):
        await harness.under(harness.approver).identity.revoke("staff:till")
    await harness.identity.revoke("staff:till", "left")
    with refused("TOKEN_REVOKED"):
        await till.cage.deposit(player, 1)
    with refused("BAD_CREDENTIALS"):
        await door.sign_in_staff("till", PASSWORD)
    with refused("USERNAME_TAKEN"):
        await harness.identity.add_staff("till", "Another", ROLE_CASHIER, PASSWORD)
    assert [(each.name, each.revoked) for each in await harness.identity.staff()] == [
        ("First Till", True)
    ]
    assert [(event.actor_id, event.reason) for event in harness.ledger("revoked")] == [
        ("owner", "left")
    ]


async def test_a_password_changes_with_the_old_one_or_by_an_administrator(shared):
    door = shared.under("").identity
    await shared.identity.add_staff("pit", "Pit", ROLE_SUPERVISOR, PASSWORD)
    own = shared.under((await door.sign_in_staff("pit", PASSWORD)).token).identity
    with refused("NOT_YOUR_ACCOUNT"):
        await shared.under(shared.approver).identity.set_password("pit", "somebody else's")
    with refused("BAD_CREDENTIALS"):
        await own.set_password("pit", "the second phrase")

    await own.set_password("pit", "the second phrase", old_password=PASSWORD)

    with refused("TOKEN_REVOKED"):
        await own.staff()
    assert await door.sign_in_staff("pit", "the second phrase")
    await shared.identity.set_password("pit", "the third phrase")
    assert await door.sign_in_staff("pit", "the third phrase")


async def test_a_code_enrols_one_terminal_once_within_the_hour(harness):
    door = harness.under("").identity
    added, late = [await harness.identity.add_terminal(name) for name in ("One", "Two")]
    for wrong in ("", "é", added.code[:15] + late.code[15:]):
        with refused("BAD_ENROLMENT_CODE"):
            await door.enrol(wrong)

    session = await door.enrol(added.code.upper(), request_id="mine")

    assert session == await door.enrol(added.code, request_id="mine")
    with refused("BAD_ENROLMENT_CODE"):
        await door.enrol(added.code)
    harness.ahead_ms = HOUR_MS
    with refused("BAD_ENROLMENT_CODE"):
        await door.enrol(late.code)
    assert [each.enrolled for each in await harness.identity.terminals()] == [True, False]
    assert harness.ledger("command_refused") == []


async def test_a_player_signs_in_only_at_a_terminal_and_signs_out_of_that_session(
    shared, card, sign_in
):
    for clients in (shared.under(""), shared):
        with refused("TERMINAL_NEEDED"):
            await clients.identity.sign_in_player(card.card_number, PIN)
    first = await sign_in()
    renewed = await shared.under(first.token).identity.renew()
    assert (first.subject, first.role) == (card.player_id, ROLE_PLAYER)

    await shared.under(first.token).identity.sign_out()

    for session in (first, renewed):
        with refused("TOKEN_REVOKED"):
            await shared.under(session.token).wallet.balance()
    second = await sign_in()
    assert (await shared.under(second.token).wallet.balance()).player_id == card.player_id


async def test_an_idle_session_ends_after_15_minutes_and_an_active_one_after_a_day(shared, sign_in):
    before_ms, session, after_ms = shared.now_ms(), await sign_in(), shared.now_ms()
    own = shared.under(session.token).identity
    assert before_ms <= session.expires_ms - 15 * MINUTE_MS <= after_ms

    shared.ahead_ms += 10 * MINUTE_MS
    assert (await own.renew()).expires_ms >= session.expires_ms + 10 * MINUTE_MS
    shared.ahead_ms += 2 * DAY_MS
    assert (await own.renew()).expires_ms == session.expires_ms - 15 * MINUTE_MS + DAY_MS


async def test_five_wrong_pins_lock_the_card_even_when_tried_at_once(shared, sign_in):
    tries = await asyncio.gather(*(sign_in("0000") for _ in range(8)), return_exceptions=True)

    assert sorted(each.reason for each in tries) == ["BAD_CREDENTIALS"] * 5 + ["LOCKED_OUT"] * 3
    with refused("LOCKED_OUT"):
        await sign_in()
    assert len(shared.ledger("locked_out")) == 1
    shared.ahead_ms += 16 * MINUTE_MS
    assert await sign_in()


async def test_a_pin_reset_ends_the_lock_out_the_old_pin_and_its_sessions(shared, card, sign_in):
    session = await sign_in()
    await asyncio.gather(*(sign_in("0000") for _ in range(5)), return_exceptions=True)

    await shared.identity.set_pin("5555", card.player_id)

    with refused("TOKEN_REVOKED"):
        await shared.under(session.token).wallet.balance()
    with refused("BAD_CREDENTIALS"):
        await sign_in()
    own = shared.under((await sign_in("5555")).token).identity
    with refused("BAD_CREDENTIALS"):
        await own.set_pin("6666", old_pin=PIN)
    await own.set_pin("6666", old_pin="5555")
    assert await sign_in("6666")


async def test_revoking_ends_a_players_sessions_and_shuts_a_terminal_out(
    shared, terminal, card, sign_in
):
    for subject in (card.player_id, terminal.subject):
        session = await sign_in()
        await shared.identity.revoke(subject)
        with refused("TOKEN_REVOKED"):
            await shared.under(session.token).identity.renew()
    with refused("TOKEN_REVOKED"):
        await sign_in()
    with refused("NO_SUCH_SUBJECT"):
        await shared.identity.revoke("dealer")


async def test_a_card_number_given_for_an_id_stays_out_of_the_ledger(shared, card):
    with refused("NO_SUCH_SUBJECT"):
        await shared.identity.revoke(card.card_number)

    assert card.card_number not in str(shared.ledger("command_refused")[0])


async def test_only_the_wallets_role_reads_people_and_a_pin_is_an_argon2_hash(shared, card):
    run = shared.services.database.run
    readers = run(
        "SELECT rolname FROM pg_roles WHERE rolname LIKE 'croupier\\_%' AND NOT rolsuper"
        " AND has_table_privilege(oid, 'croupier.people', 'SELECT')"
    )
    [(stored,)] = run("SELECT secret_hash FROM croupier.people WHERE id = %s", [card.player_id])

    assert readers == [("croupier_wallet",)]
    assert stored.startswith("$argon2id$")


async def test_a_flood_of_sign_ins_is_refused_and_keeps_no_player_out(shared, sign_in, monkeypatch):
    monkeypatch.setattr("croupier_wallet.rpc.credentials._MOST_WAITING_WITHOUT_TOKEN", 0)

    with refused("OVERLOADED"):
        await shared.under("").identity.sign_in_staff("anyone", PASSWORD)
    assert await sign_in()
