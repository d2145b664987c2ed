"""Voids and staff acts are held against the record of restores and the roster."""

import pytest

from croupier.client.auditor import Auditor
from croupier.games.events import Fact
from croupier.games.table import pit, play
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_AUDITOR, ROLE_CASHIER, ROLE_SUPERVISOR
from croupier.v1.events_pb2 import VOID_CAUSE_RESTORE, VOID_CAUSE_SUPERVISOR, TablePrivate
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier_auditor.checkpoints.files import CheckpointFolder, record_restore
from tests.auditor.journal_builder import HOLDEM

MINUTE_MS, DAY_MS = 60_000, 86_400_000


def void(table, cause, staff_id, approver_id=""):
    event = play.void_hand(table.table, table.table.hand_number, table.deck, cause).event
    table.do(Fact(event, TablePrivate(staff_id=staff_id, approver_id=approver_id)))


def restore(builder):
    builder.sign()
    last, folder = builder.checkpoints.last().number, builder.checkpoints.path
    signed = record_restore(folder, builder.keys, builder.heads, "a test", builder.now_ms, last)
    builder.checkpoints = CheckpointFolder(folder)
    return signed


def faults(builder):
    return [(found.check, found.actual) for found in builder.close().verify().findings]


def deposit_by(builder, actor_id):
    builder.post(
        LedgerEvent(player_id="ann", actor_id=actor_id, cash_deposited={"amount_cents": 1})
    )


def pause_and_resume(table, staff_id):
    for status in TABLE_STATUS_PAUSED, TABLE_STATUS_OPEN:
        table.do(Fact(pit.set_status(table.table, status).event, TablePrivate(staff_id=staff_id)))


@pytest.fixture
def table(builder):
    table = builder.open(HOLDEM).play(1)
    table.begin()
    return table


@pytest.mark.parametrize("staff_id", ["nobody", "owner"])
def test_a_restores_void_with_no_restore_is_named(builder, table, staff_id):
    void(table, VOID_CAUSE_RESTORE, staff_id)
    assert ("rules", "one that follows no restore") in faults(builder)


@pytest.mark.parametrize("cause", [0, 77])
def test_a_void_with_an_unknown_cause_is_named(builder, table, cause):
    void(table, cause, "staff:one", "staff:two")
    assert faults(builder) == [("rules", f"cause {cause}")]


async def test_a_restore_excuses_its_own_voids_and_no_later_one(builder, table, services):
    neighbour = next(
        other for n in range(99) if (other := builder.open(HOLDEM, f"t-{n}")).log == table.log
    )
    neighbour.begin()
    builder.settle()
    restore(builder)
    for each in table, neighbour:
        void(each, VOID_CAUSE_RESTORE, "owner")
    assert faults(builder) == []
    table.begin()
    void(table, VOID_CAUSE_RESTORE, "owner")
    [found] = builder.close().verify().findings
    assert (found.hand, found.actual) == (3, "one that follows no restore")

    builder.store(services.database)
    await services.start("auditor")
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    assert list((await auditor.caught_up()).findings) == [found]


def test_a_restore_that_only_the_ledger_claims_is_named(builder):
    builder.control(floor_shut={})
    builder.post(LedgerEvent(floor_restored={"checkpoint": 1}))
    assert faults(builder) == [("checkpoint", "checkpoint 1 signs no restore before this entry")]


@pytest.mark.parametrize(
    ("staff_id", "approver_id", "fault"),
    [
        ("staff:one", "staff:two", None),
        ("owner", "staff:two", None),
        ("staff:one", "staff:ghost", "staff:ghost, who was not on the staff"),
        ("nobody", "staff:two", "nobody, who was not on the staff"),
        ("staff:till", "staff:two", "staff:till, who has the role cashier"),
    ],
)
def test_both_people_behind_a_void_are_supervisors(builder, table, staff_id, approver_id, fault):
    builder.hire("staff:till", ROLE_CASHIER)
    void(table, VOID_CAUSE_SUPERVISOR, staff_id, approver_id)
    assert faults(builder) == ([("staff", fault)] if fault else [])


def test_adding_someone_later_does_not_cover_an_earlier_act(builder, table):
    void(table, VOID_CAUSE_SUPERVISOR, "staff:one", "staff:late")
    builder.sign()
    builder.hire("staff:late", ROLE_SUPERVISOR)
    assert faults(builder) == [("staff", "staff:late, who was not on the staff")]


@pytest.mark.parametrize(
    ("fields", "is_named"),
    [
        ({"actor_id": "staff:till", "cash_deposited": {"amount_cents": 1}}, False),
        ({"actor_id": "staff:eye", "cash_deposited": {"amount_cents": 1}}, True),
        ({"actor_id": "ann", "cash_deposited": {"amount_cents": 1}}, True),
        ({"actor_id": "ann", "limit_set": {}}, False),
        ({"actor_id": "bob", "limit_set": {}}, True),
        ({"actor_id": "staff:one", "policy_set": {}}, True),
        ({"actor_id": "staff:one", "revoked": {"id": "ann"}}, False),
        ({"actor_id": "staff:one", "revoked": {"id": "staff:till"}}, True),
        ({"actor_id": "staff:eye", "secret_changed": {"id": "staff:eye"}}, False),
        ({"actor_id": "staff:till", "secret_changed": {"id": "staff:eye"}}, True),
        ({"actor_id": "staff:ghost", "signed_in": {}}, True),
        ({"actor_id": "owner", "approver_id": "staff:till", "balance_adjusted": {}}, True),
        ({"actor_id": "owner", "staff_added": {"staff_id": "staff:till", "role": 4}}, True),
    ],
    ids=str,
)
def test_a_ledger_entry_names_someone_whose_role_allows_it(builder, fields, is_named):
    builder.hire("staff:till", ROLE_CASHIER)
    builder.hire("staff:eye", ROLE_AUDITOR)
    builder.post(LedgerEvent(player_id="ann", **fields))
    assert [check for check, _ in faults(builder)] == ["staff"] * is_named


@pytest.mark.parametrize(
    ("digest_bytes", "approver_id", "is_named"),
    [(32, "", False), (64, "", True), (64, "staff:one", False)],
)
def test_a_third_approver_takes_two_people_since_the_first_release(
    builder, digest_bytes, approver_id, is_named
):
    builder.hire("staff:boss", ROLE_ADMINISTRATOR)
    signed = {"actor_id": "staff:boss", "approver_id": approver_id, "digest": bytes(digest_bytes)}
    builder.post(
        LedgerEvent(staff_added={"staff_id": "staff:x", "role": ROLE_SUPERVISOR}, **signed)
    )
    assert faults(builder) == [("staff", "staff:boss alone")] * is_named


def test_an_act_that_races_a_revocation_is_no_fault_but_going_on_is(builder):
    table = builder.open(HOLDEM)
    builder.post(LedgerEvent(actor_id="owner", revoked={"id": "staff:one"}))
    builder.sign()
    # The dealer stalls with the call in hand, while the cage works on.
    for _ in range(30):
        builder.now_ms += MINUTE_MS
        deposit_by(builder, "staff:two")
        builder.sign()
    pause_and_resume(table, "staff:one")
    assert faults(builder) == []
    for _ in range(11):
        builder.now_ms += MINUTE_MS
        table.play(1)
        builder.close()
    pause_and_resume(table, "staff:one")
    deposit_by(builder, "staff:one")
    assert faults(builder) == [("staff", "staff:one, who had been revoked")] * 3


def test_a_wallet_that_stalls_between_a_revocation_and_a_last_deposit_is_not_blamed(builder):
    builder.post(LedgerEvent(actor_id="owner", revoked={"id": "staff:one"}))
    builder.now_ms += DAY_MS
    deposit_by(builder, "staff:one")
    assert faults(builder) == []


def test_staff_lost_in_a_restore_by_the_first_release_could_finish_their_session(builder):
    restore(builder)
    deposit_by(builder, "staff:lost")
    assert faults(builder) == []
    builder.now_ms += DAY_MS
    deposit_by(builder, "staff:lost")
    assert faults(builder) == [("staff", "staff:lost, who was not on the staff")]
