import pytest

from croupier.journal import Journal, JournalError
from croupier.runtime import limits
from croupier.runtime.control import Control
from croupier.runtime.security.identity import Caller
from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.support.control import write_control
from tests.support.waiting import eventually


@pytest.fixture
async def control(database):
    async with Journal.connect(database.dsn("console"), keys=database.keys) as journal:
        yield Control(journal)


def player(subject="p1", **claims):
    return Caller(subject, ROLE_PLAYER, **claims)


async def test_revoking_reaches_earlier_tokens_and_a_terminals_players(control, database):
    await write_control(database, {"subject_revoked": {"subject": "t1", "issued_until_ms": 100}})
    await control.catch_up()
    assert control.revocations.why_ended(player("t1", issued_ms=100))
    assert control.revocations.why_ended(player(terminal="t1", issued_ms=100))
    assert not control.revocations.why_ended(player(terminal="t1", issued_ms=101))
    assert not control.revocations.why_ended(player(terminal="t2", issued_ms=100))


async def test_a_bar_stands_until_it_is_lifted_whatever_the_clock_says(control, database):
    await write_control(database, {"player_barred": {"player_id": "p1", "until_ms": 900}})
    await control.catch_up()
    assert (control.is_barred("p1"), control.is_barred("p2")) == (True, False)
    await write_control(database, {"bar_lifted": {"player_id": "p1"}})
    await control.catch_up()
    assert not control.is_barred("p1")


async def test_listeners_hear_each_event_once_with_its_effect_in_place(control, database):
    heard = []
    control.on_change(lambda event: heard.append((control.position, list(control.frozen))))
    await write_control(
        database, {"table_frozen": {"table_id": "a"}}, {"table_released": {"table_id": "a"}}
    )
    await control.catch_up()
    await control.catch_up()
    assert heard == [(2, ["a"]), (3, [])]


async def test_a_start_reads_only_recent_sign_outs_and_revives_no_older_session(
    control, database, monkeypatch
):
    monkeypatch.setattr(limits, "SESSION_POSITIONS", 3)
    ended = [{"session_ended": {"session": f"s{position}"}} for position in range(2, 52)]
    await write_control(database, *ended, time_ms=1)
    heard = []
    control.on_change(lambda event: heard.append(event.session_ended.session))
    await control.catch_up()

    def reason(session, position):
        origin = control.revocations.origin("p1", position)
        refused = control.revocations.why_ended(player(session=session, origin=origin))
        return refused and refused.reason

    assert (heard, control.position) == (["s49", "s50", "s51"], 51)
    assert (reason("s48", 47), reason("s49", 48)) == ("TOKEN_EXPIRED", "TOKEN_REVOKED")
    assert reason("live", 48) is None


async def test_an_unknown_event_halts_the_reader(control, database):
    await write_control(database, {})
    with pytest.raises(JournalError, match="from_the_future"):
        await control.catch_up()
    assert control.position == 1


async def test_a_changed_history_halts_the_reader(control, database):
    await write_control(database, {"table_frozen": {"table_id": "a"}})
    await control.catch_up()
    database.run("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
    database.run("UPDATE croupier.journal SET hash = 'other'")
    with pytest.raises(JournalError, match="no longer holds"):
        await control.catch_up()


async def test_a_host_goes_on_following_after_postgres_was_away(stub_service, database):
    with database.out_of_reach():
        assert stub_service.host.ready
    await write_control(database, {"table_frozen": {"table_id": "a", "cause": "short"}})
    frozen = await eventually(lambda: stub_service.host.control.frozen)
    assert frozen["a"].cause == "short"
