"""A supervisor's control of the tables."""

from croupier.games.table import house
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
)
from tests.dealer.harness import BALANCE, BUY_IN, grand_prix, holdem, reason, unchanged


def void(harness, approver_token=None, **fields):
    if approver_token is None:
        approver_token = harness.services.token(ROLE_SUPERVISOR, "staff:two")
    usual = {"hand": 1, "reason": "a card was seen"}
    return harness.pit("VoidHand", approver_token=approver_token, **usual | fields)


async def test_a_table_needs_a_free_id_and_sound_settings(shared):
    await shared.pit("OpenTable", settings=holdem())
    assert await reason(shared.pit("OpenTable", settings=holdem())) == "TABLE_EXISTS"
    for table_id in ("", "a.b", "*", "Upper", "tables-1", "x" * 41):
        call = shared.pit("OpenTable", table_id=table_id, settings=holdem())
        assert await reason(call) == "BAD_TABLE_ID"
    generous = grand_prix()
    generous.grand_prix.pays[-1] = 2
    for settings in (None, holdem(seats=11), holdem(chip_cents=0), generous):
        call = shared.pit("OpenTable", table_id="other", settings=settings)
        assert await reason(call) == "BAD_SETTINGS"


async def test_a_paused_table_takes_no_action_until_it_is_resumed(shared):
    await shared.deal(holdem())
    seat, fields = await shared.next_action()
    await shared.pit("SetTableStatus", status=TABLE_STATUS_PAUSED)
    assert not (await shared.look()).turns
    assert await reason(shared.call(seat.token, "Act", **fields)) == "TABLE_PAUSED"
    await shared.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    assert (await shared.call(seat.token, "Act", **fields)).receipt.version


async def test_a_void_needs_a_reason_and_a_second_person_and_returns_every_stake(shared):
    await shared.deal(holdem())
    await shared.act()
    with unchanged(shared):
        cashier = shared.services.token(ROLE_CASHIER, "staff:three")
        for approver in ("", shared.supervisor, cashier):
            assert await reason(void(shared, approver)) == "SECOND_PERSON_NEEDED"
        assert await reason(void(shared, reason=" ")) == "BAD_FIELD"
        assert await reason(void(shared, hand=2)) == "NO_SUCH_HAND"
    assert await void(shared, request_id="once") == await void(shared, "ended", request_id="once")
    view = (await shared.look()).view
    assert view.status == TABLE_STATUS_PAUSED
    assert [sitting.stack_cents for sitting in view.sittings] == [BUY_IN, BUY_IN]
    query = "SELECT private FROM croupier.journal WHERE kind = 'void' AND stream = %s"
    ((private,),) = shared.read(query, (shared.table_id,))
    who = TablePrivate.FromString(private)
    assert (who.staff_id, who.approver_id, who.reason) == (
        "staff:one",
        "staff:two",
        "a card was seen",
    )


async def test_settings_change_from_the_next_hand(shared):
    await shared.deal(holdem())
    await shared.pit("ChangeSettings", settings=holdem(name="Renamed"))
    assert (await shared.look()).view.settings.name == "Test"
    await shared.finish_hand()
    assert (await shared.look()).view.settings.name == "Renamed"


async def test_a_removed_player_is_cashed_out_after_the_hand(shared):
    await shared.deal(holdem())
    seat, _ = await shared.next_action()
    await shared.pit("RemovePlayer", sitting=seat.sitting, reason="abuse")
    assert (await shared.wallet.balance(seat.player_id)).available_cents == BALANCE - 100


async def test_the_whole_floor_closes_once_its_hands_have_ended(harness):
    seats = await harness.deal(holdem())
    await harness.pit("OpenTable", table_id="empty", settings=grand_prix())
    closing = {"request_id": "once", "status": TABLE_STATUS_CLOSING}
    assert (await harness.pit("SetFloorStatus", **closing)).table_ids == ["empty", "t"]
    await harness.finish_hand()
    assert (await harness.pit("SetFloorStatus", **closing)).table_ids == ["empty", "t"]
    assert (await harness.look()).view.status == TABLE_STATUS_CLOSED
    assert not (await harness.pit("ListTables")).tables
    balances = [await harness.wallet.balance(seat.player_id) for seat in seats]
    assert sum(balance.available_cents for balance in balances) == 2 * BALANCE
    resuming = {"request_id": "resume", "status": TABLE_STATUS_OPEN}
    assert not (await harness.pit("SetFloorStatus", **resuming)).table_ids
    opened = await harness.pit("SetFloorStatus", status=TABLE_STATUS_OPEN, include_closed=True)
    assert opened.table_ids == ["empty", "t"]
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_PAUSED)
    assert not (await harness.pit("SetFloorStatus", **resuming)).table_ids
    other = harness.pit("SetFloorStatus", **resuming | {"reason": "another"})
    assert await reason(other) == "REQUEST_CONFLICT"


async def test_an_error_quarantines_one_table_until_a_supervisor_steps_in(harness, monkeypatch):
    await harness.deal(holdem())
    await harness.deal(holdem(), keys="cd", table_id="sound")
    stream = harness.stream()
    await stream.ask(watch=pb.WatchRequest(table_id="t"))
    next_step = house.next_step

    def faulty(table, *rest):
        return 1 / 0 if table.id == "t" and table.hand else next_step(table, *rest)

    monkeypatch.setattr(house, "next_step", faulty)
    await harness.act()
    await stream.read_until(lambda: stream.updates[-1].HasField("ended"))
    assert stream.updates[-1].ended.reason == await reason(harness.look()) == "TABLE_QUARANTINED"
    await harness.finish_hand("sound")
    assert [t.quarantined for t in (await harness.pit("ListTables")).tables] == [False, True]
    await void(harness)
    assert [s.stack_cents for s in (await harness.look()).view.sittings] == [BUY_IN, BUY_IN]


async def test_a_void_lets_a_closing_table_close(shared):
    seats = await shared.deal(holdem())
    await shared.pit("SetTableStatus", status=TABLE_STATUS_CLOSING)
    await void(shared)
    assert (await shared.look()).view.status == TABLE_STATUS_CLOSED
    assert (await shared.wallet.balance(seats[0].player_id)).available_cents == BALANCE
    shared.check_replay()


async def test_a_drain_outlasts_a_void_a_floor_pause_and_a_restart(harness):
    await harness.deal(holdem())
    await harness.pit("SetTableStatus", status=TABLE_STATUS_DRAINING)
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_PAUSED)
    await void(harness)
    await harness.stop("dealer")
    await harness.start("dealer")
    await harness.pit("SetFloorStatus", status=TABLE_STATUS_OPEN)
    assert (await harness.look()).view.status == TABLE_STATUS_PAUSED
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    assert (await harness.look()).view.status == TABLE_STATUS_DRAINING
    harness.check_replay()


async def test_the_floor_reopens_only_what_it_closed_and_stores_no_row_for_the_rest(harness):
    for number in range(12):
        await harness.pit("OpenTable", table_id=f"old-{number}", settings=holdem())
        await harness.pit("SetTableStatus", table_id=f"old-{number}", status=TABLE_STATUS_CLOSING)
    await harness.pit("OpenTable", settings=holdem())
    assert (await harness.pit("SetFloorStatus", status=TABLE_STATUS_CLOSING)).table_ids == ["t"]
    opened = await harness.pit("SetFloorStatus", status=TABLE_STATUS_OPEN, include_closed=True)
    assert (opened.table_ids, harness.rows("refusal")) == (["t"], 2)


async def quarantine(harness, monkeypatch):
    with monkeypatch.context() as faulty:
        faulty.setattr(house, "next_step", lambda *_: 1 / 0)
        await harness.act()


async def test_an_order_that_is_refused_or_repeated_leaves_a_quarantine(shared, monkeypatch):
    await shared.deal(holdem())
    paused = {"request_id": "earlier", "status": TABLE_STATUS_PAUSED}
    await shared.pit("SetTableStatus", **paused)
    await shared.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    await quarantine(shared, monkeypatch)
    with unchanged(shared):
        await shared.pit("SetTableStatus", **paused)
        for refused, order in (
            ("BAD_FIELD", shared.pit("SetTableStatus", status=TABLE_STATUS_PAUSED, reason="a\nb")),
            ("BAD_FIELD", shared.pit("SetTableStatus", status=TABLE_STATUS_OPEN, request_id="")),
            ("REQUEST_CONFLICT", shared.pit("SetTableStatus", **paused | {"reason": "other"})),
            ("SECOND_PERSON_NEEDED", void(shared, "")),
            ("NO_SUCH_HAND", void(shared, hand=9)),
        ):
            assert await reason(order) == refused
            assert await reason(shared.look()) == "TABLE_QUARANTINED"


async def test_a_resume_ends_a_quarantine_and_keeps_a_drain(shared, monkeypatch):
    await shared.deal(holdem())
    await shared.pit("SetTableStatus", status=TABLE_STATUS_DRAINING)
    await quarantine(shared, monkeypatch)
    await shared.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    assert (await shared.look()).view.status == TABLE_STATUS_DRAINING
    await shared.finish_hand()
    shared.check_replay()
