"""A dealer that has lost its database session may have lost its tables too, so it says nothing."""

import pytest

from croupier.refusals import Refused
from croupier.runtime import lease
from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.dealer.harness import DealerHarness, holdem

_END_WRITERS = """
    SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name LIKE 'croupier-writer-%'
"""


@pytest.mark.parametrize(
    ("method", "fields"),
    [("GetTable", {}), ("Leave", {"sitting": 99}), ("Act", {"sitting": 99, "decision": 100})],
)
async def test_it_neither_shows_nor_refuses_from_memory(services, monkeypatch, method, fields):
    # Only the call can then find out that the session has gone.
    monkeypatch.setattr(lease, "RENEW_SECONDS", 3_600)
    harness = DealerHarness(services)
    await harness.start("dealer")
    await harness.pit("OpenTable", settings=holdem())
    takeovers_before = _logs_taken(services)
    services.database.run(_END_WRITERS)
    try:
        await harness.call(services.token(ROLE_PLAYER, "p-1"), method, **fields)
    except Refused as refused:
        assert refused.reason == "NO_SUCH_SITTING"
    assert _logs_taken(services) > takeovers_before, "the answer came from the lost writer"


def _logs_taken(services):
    return len(services.database.run("SELECT 1 FROM croupier.journal WHERE kind = 'log_taken'"))
