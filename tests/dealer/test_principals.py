"""A player who was found good for one action is judged again as soon as that may have changed."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from croupier.durations import DAY_MS
from croupier.refusals import Refused
from croupier.runtime import wall_clock
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1.access_pb2 import ROLE_TERMINAL
from croupier_dealer.tables.principals import Principals
from tests.runtime.control_log import Log


class Stream:
    """A terminal's stream, on which the player p1 has signed in and acted."""

    def __init__(self, keys):
        self.log, self._issuer = Log(), keys.token_issuer()
        self.tokens = Tokens(keys.token_public_keys, self.log.read.why_ended)
        self._principals = Principals(self.tokens, self.log.read, Caller("t1", ROLE_TERMINAL))
        self.player = self.log.sign_in()
        self._hand = SimpleNamespace(control_position=self.log.position)
        self.show(self.player)
        assert self.refusal() is None

    def token_of(self, caller):
        return self._issuer.sign(caller)

    def show(self, caller):
        self._principals.admit(self.token_of(caller))

    def refusal(self, player_id="p1"):
        try:
            self._principals.check_in_hand(player_id, self._hand)
        except Refused as refused:
            assert not self._principals.sees_cards_of(player_id, self._hand)
            return refused.reason
        return None


@pytest.fixture
def stream(keys):
    return Stream(keys)


@pytest.fixture
def set_clock(monkeypatch):
    def set_clock(now_ms):
        monkeypatch.setattr(wall_clock, "time", SimpleNamespace(time_ns=lambda: now_ms * 1_000_000))

    return set_clock


def test_a_sign_out_ends_the_next_action(stream):
    stream.log.sign_out(stream.player)
    assert stream.refusal() == "TOKEN_REVOKED"


def test_so_does_a_sign_in_elsewhere_that_only_its_token_proves(stream):
    ahead = stream.player.origin._replace(position=stream.log.position + 1)
    elsewhere = replace(stream.player, session="s9", terminal="t2", origin=ahead)
    stream.tokens.verify(stream.token_of(elsewhere))
    assert stream.refusal() == "TOKEN_REVOKED"


def test_each_token_ends_at_its_own_expiry(stream, set_clock):
    expiry_ms = stream.player.expires_ms
    stream.show(replace(stream.log.sign_in("p2"), expires_ms=expiry_ms + DAY_MS))
    set_clock(expiry_ms - 1)
    assert (stream.refusal(), stream.refusal("p2")) == (None, None)
    set_clock(expiry_ms)
    assert (stream.refusal("p2"), stream.refusal()) == (None, "TOKEN_EXPIRED")


def test_a_clock_that_was_set_back_does_not_lengthen_a_token(stream, set_clock):
    stream.log.add(clock_moved={"step_ms": -60_000})
    assert stream.refusal() is None
    set_clock(stream.player.expires_ms - 60_000)
    assert stream.refusal() == "TOKEN_EXPIRED"


def test_a_token_from_after_a_reset_does_not_inherit_the_hand(stream):
    after_reset = stream.player.origin._replace(reset_position=stream.log.position + 1)
    stream.show(replace(stream.player, origin=after_reset))
    assert [stream.refusal(), stream.refusal()] == ["HAND_PREDATES_RESET"] * 2
