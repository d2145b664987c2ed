from types import SimpleNamespace

import pytest

from croupier.refusals import CallReason, Refused
from croupier.runtime import limits
from croupier.runtime.limits import check_text
from croupier.runtime.rpc import rate_limiter
from croupier.runtime.rpc.rate_limiter import RateLimiter
from croupier.runtime.security.identity import Caller
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_TERMINAL


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rate_limiter, "time", clock)
    return clock


def test_a_caller_spends_a_burst_and_earns_it_back(clock):
    rates, player = RateLimiter(), Caller("p1", ROLE_PLAYER)
    clock.now += 1000
    rates.charge(player, limits.PLAYER_RATE * limits.BURST_S)
    with pytest.raises(Refused, match="request rate"):
        rates.charge(player)
    clock.now += 1
    rates.charge(player, limits.PLAYER_RATE)
    with pytest.raises(Refused, match="request rate"):
        rates.charge(player)


def test_a_busy_terminal_is_never_refused(clock):
    rates, terminal = RateLimiter(), Caller("t1", ROLE_TERMINAL)
    for _ in range(600):
        clock.now += 0.1
        rates.charge(terminal, 3_000)
    with pytest.raises(Refused, match="request rate"):
        rates.charge(terminal, limits.STAFF_AND_TERMINAL_RATE * limits.BURST_S)


@pytest.mark.parametrize("text", ["Žofia", "<b>", "1\u00a0250", "x" * 10])
def test_ordinary_text_passes_unchanged(text):
    assert check_text("name", text, 10) == text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x" * 11, CallReason.TEXT_TOO_LONG),
        (" ", CallReason.BAD_FIELD),
        ("a\0", CallReason.BAD_FIELD),
        ("a\x1b[2J", CallReason.BAD_FIELD),
        ("a\nb", CallReason.BAD_FIELD),
    ],
)
def test_bad_text_is_refused_by_its_fields_name(text, reason):
    with pytest.raises(Refused, match="name") as caught:
        check_text("name", text, 10)
    assert caught.value.reason == reason
