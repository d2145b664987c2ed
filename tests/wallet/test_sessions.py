"""A player has one session, and no wrong clock does lasting harm to anybody's."""

import asyncio
from dataclasses import replace

import pytest
import pytest_asyncio

from croupier.durations import DAY_MS, HOUR_MS, MINUTE_MS
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER, ROLE_PLAYER, ROLE_TERMINAL
from tests.support.waiting import eventually
from tests.wallet.harness import PIN, refused

PASSWORD = "a long enough phrase"
YEAR = 365 * DAY_MS


@pytest.fixture
def enrol(shared):
    async def enrol():
        added = await shared.identity.add_terminal("By the door")
        return await shared.under("").identity.enrol(added.code)

    return enrol


@pytest_asyncio.fixture(loop_scope="module")
async def card(shared):
    return await shared.account()


@pytest_asyncio.fixture(loop_scope="module")
async def sign_in(shared, enrol, card):
    first = await enrol()

    async def sign_in(pin=PIN, at=first):
        session = await shared.under(at.token).identity.sign_in_player(card.card_number, pin)
        return shared.under(session.token)

    return sign_in


@pytest.fixture
def set_clock(shared, monkeypatch):
    """Sets the whole machine's clock, and waits until the wallet has noticed."""
    monkeypatch.setattr("croupier.runtime.security.identity.now_ms", shared.now_ms)
    monkeypatch.setattr("croupier.runtime.security.revocations.now_ms", shared.now_ms)
    shared.identity = shared.under(
        shared.services.token(ROLE_ADMINISTRATOR, "owner", 2 * YEAR)
    ).identity

    async def set_clock(wrong_ms):
        shared.wrong_ms = wrong_ms
        revocations = shared.host.control.revocations
        await eventually(lambda: abs(revocations.clock_steps_ms - wrong_ms) < MINUTE_MS)

    return set_clock


async def cause_of_end(clients):
    with refused("TOKEN_REVOKED") as caught:
        await clients.wallet.balance()
    return caught.value.metadata["cause"]


async def test_a_new_sign_in_ends_the_old_session_and_says_so(shared, card, enrol, sign_in):
    first = await sign_in()
    renewed = shared.under((await first.identity.renew()).token)

    second = await sign_in(at=await enrol())

    assert [await cause_of_end(old) for old in (first, renewed)] == ["signed_in_elsewhere"] * 2
    assert (await second.wallet.balance()).player_id == card.player_id


async def test_of_sign_ins_made_at_once_exactly_one_stands(sign_in):
    clients = await asyncio.gather(*(sign_in() for _ in range(4)))

    answers = await asyncio.gather(*(d.wallet.balance() for d in clients), return_exceptions=True)

    assert sum(not isinstance(answer, Exception) for answer in answers) == 1


async def test_each_ending_names_its_cause(shared, card, sign_in):
    endings = {
        "signed_out": lambda own: own.identity.sign_out(),
        "secret_changed": lambda own: own.identity.set_pin(PIN, old_pin=PIN),
        "secret_reset": lambda own: shared.identity.set_pin(PIN, card.player_id),
        "revoked": lambda own: shared.identity.revoke(card.player_id),
    }
    control = shared.host.control
    for cause, end in endings.items():
        await sign_in()
        position = control.position
        own = await sign_in()
        assert not control.revocations.left_since(card.player_id, position)
        await end(own)
        assert await cause_of_end(own) == cause
        assert control.revocations.left_since(card.player_id, position)


async def test_staff_may_be_signed_in_twice(shared):
    await shared.identity.add_staff("till", "Till", ROLE_CASHIER, PASSWORD)
    door = shared.under("").identity

    sessions = [await door.sign_in_staff("till", PASSWORD) for _ in range(2)]

    for session in sessions:
        assert (await shared.under(session.token).wallet.books()).sum_cents == 0


@pytest.mark.parametrize("wrong_ms", [YEAR, -YEAR])
async def test_a_reset_under_a_wrong_clock_ends_old_sessions_and_no_new_one(
    shared, card, sign_in, set_clock, wrong_ms
):
    old = await sign_in()
    await set_clock(wrong_ms)
    await shared.identity.set_pin("5555", card.player_id)
    await set_clock(0)

    assert await cause_of_end(old) == "secret_reset"
    assert (await (await sign_in("5555")).wallet.balance()).player_id == card.player_id


async def test_a_token_from_a_fast_clock_can_be_revoked(shared, card, enrol, sign_in, set_clock):
    await set_clock(YEAR)
    terminal, own = await enrol(), await sign_in()
    await set_clock(0)

    await shared.identity.revoke(card.player_id)
    await shared.identity.revoke(terminal.subject)

    assert await cause_of_end(own) == "revoked"
    with refused("TOKEN_REVOKED"):
        await sign_in(at=terminal)


async def test_a_token_from_a_fast_clock_runs_out_at_its_true_time(
    shared, card, sign_in, set_clock, monkeypatch
):
    await set_clock(YEAR)
    own = await sign_in()
    await set_clock(0)

    assert (await own.wallet.balance()).player_id == card.player_id
    renewed = await own.identity.renew()
    assert 14 * MINUTE_MS < renewed.expires_ms - shared.now_ms() <= 15 * MINUTE_MS
    monkeypatch.setattr(
        "croupier.runtime.security.revocations.now_ms", lambda: shared.now_ms() + HOUR_MS
    )
    with refused("TOKEN_EXPIRED"):
        await own.wallet.balance()


async def test_a_session_lives_through_a_slow_clock(shared, card, sign_in, set_clock):
    own = await sign_in()
    for wrong_ms in (-YEAR, -HOUR_MS, 0):
        await set_clock(wrong_ms)
        renewed = shared.under((await own.identity.renew()).token)
        assert (await renewed.wallet.balance()).player_id == card.player_id


async def test_a_terminal_enrolled_under_a_slow_clock_goes_on_working(enrol, sign_in, set_clock):
    await set_clock(-50 * YEAR)
    terminal = await enrol()
    await set_clock(0)

    assert await sign_in(at=terminal)


async def test_a_code_from_a_fast_clock_is_good_for_one_true_hour(shared, set_clock):
    await set_clock(YEAR)
    prompt, late = [await shared.identity.add_terminal(name) for name in ("One", "Two")]
    await set_clock(0)

    assert await shared.under("").identity.enrol(prompt.code)
    shared.ahead_ms += HOUR_MS
    with refused("BAD_ENROLMENT_CODE"):
        await shared.under("").identity.enrol(late.code)


async def test_a_lock_out_under_a_fast_clock_does_not_last(sign_in, set_clock):
    await set_clock(YEAR)
    await asyncio.gather(*(sign_in("0000") for _ in range(5)), return_exceptions=True)
    with refused("LOCKED_OUT"):
        await sign_in()

    await set_clock(0)

    assert await sign_in()


async def test_a_token_of_the_first_release_is_ended_whatever_time_it_bears(shared, card):
    token = shared.services.token(ROLE_PLAYER, card.player_id, session="s1", terminal="t1")
    caller = shared.host.tokens.verify(token)
    ahead = replace(caller, issued_ms=caller.issued_ms + YEAR, expires_ms=caller.expires_ms + YEAR)
    own = shared.under(shared.services.keys.token_issuer().sign(ahead))
    assert (await own.wallet.balance()).player_id == card.player_id

    await shared.identity.revoke(card.player_id)

    assert await cause_of_end(own) == "revoked"


async def test_a_terminal_that_a_restore_lost_signs_nobody_in(shared, card):
    lost = shared.under(shared.services.token(ROLE_TERMINAL, "t-0123456789ab"))

    with refused("TERMINAL_NEEDED"):
        await lost.identity.sign_in_player(card.card_number, PIN)
