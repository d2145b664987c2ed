import pytest

from croupier.durations import DAY_MS
from croupier.runtime import limits
from croupier.runtime.security.identity import Caller
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.runtime.control_log import Log


@pytest.fixture
def log():
    return Log()


def test_a_first_release_revocation_from_a_fast_clock_blocks_no_new_sign_in(log):
    log.add(subject_revoked={"subject": "p1", "issued_until_ms": now_ms() + 365 * DAY_MS})

    assert log.ending(Caller("p1", ROLE_PLAYER, issued_ms=now_ms())) == "revoked"
    assert log.ending(log.sign_in()) is None


def test_a_new_token_ends_the_old_one_at_a_service_that_is_behind(log):
    behind = Log()
    old = log.sign_in()
    behind.sign_in()
    new = log.sign_in(terminal="t2")
    assert behind.ending(old) is None

    assert behind.ending(new) is None

    assert behind.ending(old) == "signed_in_elsewhere"
    behind.sign_in(terminal="t2")
    assert behind.ending(new) is None


def test_a_restore_ends_every_session_though_positions_are_used_again():
    lost, restored = Log("lost"), Log("restored")
    lost.add(floor_shut={})
    late = [lost.sign_in(f"p{number}") for number in range(5)][-1]
    of_first_release = Caller("p9", ROLE_PLAYER, session="s")

    restored.add(floor_shut={})

    assert {restored.ending(late), restored.ending(of_first_release)} == {"restored"}
    assert restored.ending(restored.sign_in(late.subject)) is None
    assert restored.ending(Caller("t1", ROLE_PLAYER)) is None


def test_a_player_has_left_when_their_present_session_or_terminal_is_ended(log):
    old, _ = log.sign_in(), log.sign_in(terminal="t2")
    log.sign_out(old)
    log.add(subject_revoked={"subject": "t1"})
    assert not log.read.left_since("p1", 1)

    log.add(subject_revoked={"subject": "t2"})

    assert log.read.left_since("p1", 1)
    assert not log.read.left_since("p1", log.position)


def test_a_change_of_pin_by_the_player_does_not_hide_an_earlier_reset(log):
    log.add(subject_revoked={"subject": "p1", "cause": "CAUSE_SECRET_RESET"})
    log.add(subject_revoked={"subject": "p1", "cause": "CAUSE_SECRET_CHANGED"})

    assert log.sign_in().origin.reset_position == 1


def test_memory_is_bounded_and_no_forgotten_session_comes_back(log, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_POSITIONS", 10)
    ended = []
    for number in range(100):
        ended += [log.sign_in(f"p{number}"), log.sign_in(f"p{number}")]
        log.sign_out(ended[-1])
        assert all(map(log.ending, ended))

    assert sum(len(held) for held in vars(log.read).values() if isinstance(held, dict)) <= 20
    assert log.ending(log.sign_in("p0")) is None


@pytest.mark.parametrize(
    ("fact", "ending"),
    [
        ({"subject_revoked": {"subject": "p1"}}, "revoked"),
        ({"subject_revoked": {"subject": "t1"}}, "revoked"),
        ({"session_ended": {"session": "s0", "player_id": "p1"}}, "signed_out"),
        ({"floor_shut": {}}, "restored"),
        ({"clock_moved": {"step_ms": -2 * DAY_MS}}, "TOKEN_EXPIRED"),
    ],
)
def test_a_token_that_was_found_good_is_judged_again_after_each_entry(log, fact, ending):
    caller = log.sign_in()
    assert [log.ending(caller), log.ending(caller)] == [None, None]

    log.add(**fact)

    assert log.ending(caller) == ending
