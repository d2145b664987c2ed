"""Only a player's one session sees their cards, and none that a reset by staff made possible."""

from datetime import date

import grpc
import pytest

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SUPERVISOR, ROLE_TERMINAL
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier.wire import refused_in
from tests.dealer.harness import BALANCE, BUY_IN, Seat, holdem, reason
from tests.support.waiting import eventually

PIN = "7319"


class Guest:
    """A player with a card, in the first hand of a table."""

    def __init__(self, harness):
        self.harness = harness
        cashier = harness.services.connect(
            "wallet", harness.services.token(ROLE_CASHIER, "staff:till")
        )
        self.cage, self.cashier = Cage(cashier), Identity(cashier)
        self._terminal = Identity(cashier.as_bearer(harness.terminal))

    async def sign_in(self, pin=PIN):
        return (await self._terminal.sign_in_player(self.card.card_number, pin)).token

    async def be_dealt_in(self):
        harness = self.harness
        self.card = await self.cage.open_account("Ann Lee", date(1980, 1, 1), PIN)
        await self.cage.deposit(self.card.player_id, BALANCE)
        self.token = await self.sign_in()
        await harness.pit("OpenTable", settings=holdem(between_hands_ms=0))
        await harness.pit("SetTableStatus", status=TABLE_STATUS_PAUSED)
        self.sitting = (await harness.call(self.token, "Sit")).receipt.sitting
        await harness.call(self.token, "BuyChips", sitting=self.sitting, amount_cents=BUY_IN)
        self.play_with(self.token)
        await harness.join("other")
        await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN)

    def play_with(self, token):
        self.harness.seats["t", self.sitting] = Seat(self.card.player_id, token, self.sitting)

    async def cards(self, token):
        return b"".join(own.cards for own in (await self.harness.look(token)).own)


@pytest.fixture
async def guest(harness):
    harness.terminal = harness.services.token(ROLE_TERMINAL, "kiosk")
    guest = Guest(harness)
    await guest.be_dealt_in()
    return guest


async def test_a_second_terminal_takes_the_hand_over_and_the_first_is_told(harness, guest):
    cards = await guest.cards(guest.token)
    own, shared = harness.stream(guest.token), harness.stream()
    await own.ask(watch=pb.WatchRequest(table_id="t"))
    await shared.ask(guest.token, watch=pb.WatchRequest(table_id="t", always_snapshot=True))
    assert shared.updates[-1].own[0].cards == cards

    second = await guest.sign_in()

    assert await guest.cards(second) == cards != b""
    assert await reason(harness.look(guest.token)) == "TOKEN_REVOKED"
    guest.play_with(second)
    await shared.read_to((await harness.act()).version)
    assert not shared.updates[-1].own
    answer = await shared.ask(leave=pb.LeaveRequest(table_id="t", sitting=guest.sitting))
    assert answer.refusal.metadata["cause"] == "signed_in_elsewhere"
    with pytest.raises(grpc.aio.AioRpcError) as ended:
        await own.read_until(lambda: False)
    assert refused_in(ended.value).metadata["cause"] == "signed_in_elsewhere"


async def test_a_reset_gives_no_sight_of_the_hand_in_play_and_no_say_in_it(harness, guest):
    await guest.cashier.set_pin("1111", guest.card.player_id)
    first = await guest.sign_in("1111")
    assert await guest.cards(first) == b""
    as_player = Identity(harness.services.connect("wallet", first))
    await as_player.set_pin("2222", old_pin="1111")
    token = await guest.sign_in("2222")
    guest.play_with(token)

    stream = harness.stream(token)
    await stream.ask(watch=pb.WatchRequest(table_id="t", after_version=0))
    assert [own.cards for update in stream.updates for own in update.own] == [b""]
    if (await harness.look()).turns[0].sitting != guest.sitting:
        await harness.act()
    assert await reason(harness.act()) == "HAND_PREDATES_RESET"

    control = harness.hosts["dealer"].control
    await eventually(lambda: control.position == harness.hosts["wallet"].control.position)
    approver = harness.services.token(ROLE_SUPERVISOR, "staff:two")
    await harness.pit("VoidHand", hand=1, reason="To go on", approver_token=approver)
    await harness.pit("SetTableStatus", status=TABLE_STATUS_OPEN)
    await eventually(lambda: len(harness.facts("hand_started")) == 2)
    assert len(await guest.cards(token)) == 2
