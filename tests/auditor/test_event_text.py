import pytest

from croupier.gaming_days import Calendar
from croupier.v1 import events_pb2 as events
from croupier.v1.grand_prix_pb2 import GrandPrixSettings
from croupier.v1.ledger_pb2 import PlayStopped
from croupier.v1.table_pb2 import TableSettings
from croupier_auditor.index.event_text import detail_of, with_local_times


def test_a_void_says_who_approved_and_why_and_leaves_out_its_secret():
    void = events.HandVoided(cause=events.VOID_CAUSE_SUPERVISOR, secret=bytes(range(32)))
    assert detail_of(void, "Misdeal", "staff:pit-2", "hand: 2") == (
        "hand: 2, reason: Misdeal, approved by: staff:pit-2, cause: supervisor"
    )


@pytest.mark.parametrize(
    ("fact", "detail"),
    [
        (events.ChipsBought(amount_cents=1_250_00), "amount: 1,250.00"),
        (PlayStopped(until_ms=1_814_326_149_674), "until: 2027-06-29 23:29 EDT"),
        (PlayStopped(until_ms=2**62), f"until: {2**62}"),
        (events.StatusChanged(status=99), "status: 99"),
        (
            TableSettings(action_ms=30_000, grand_prix=GrandPrixSettings(pays=[3, 2, 1])),
            "action: 30 s, grand prix: (pays: 3/2/1)",
        ),
    ],
)
def test_amounts_and_times_are_written_for_people(fact, detail):
    assert with_local_times(detail_of(fact), Calendar.of("America/Montreal", "06:00")) == detail
