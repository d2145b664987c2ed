"""A dealer with its real peers, driven through the raw gRPC calls."""

import asyncio
import secrets
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from croupier.client.wallet import Wallet
from croupier.durations import HOUR_MS
from croupier.games.deck import Deck
from croupier.games.events import Fact, seal_context
from croupier.games.table.replay import expected_event
from croupier.games.table.state import Table
from croupier.refusals import Refused
from croupier.v1 import croupier_pb2, pit_pb2
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR, ROLE_TERMINAL
from croupier.v1.action_pb2 import (
    ACTION_KIND_CALL,
    ACTION_KIND_CHECK,
    ACTION_KIND_LET_IT_RIDE,
    ACTION_KIND_PLACE_BETS,
    Action,
)
from croupier.v1.croupier_pb2_grpc import CroupierServiceStub
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.grand_prix_pb2 import GrandPrixSettings
from croupier.v1.holdem_pb2 import BETTING_LIMIT_NO_LIMIT, HoldemSettings
from croupier.v1.pit_pb2_grpc import PitServiceStub
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED, TableSettings
from tests.support.waiting import eventually

BALANCE, BUY_IN = 100_000, 10_000
_STAYING_IN = (ACTION_KIND_CHECK, ACTION_KIND_CALL, ACTION_KIND_LET_IT_RIDE, ACTION_KIND_PLACE_BETS)
_STUBS = {pit_pb2: PitServiceStub, croupier_pb2: CroupierServiceStub, pb: DealerServiceStub}


def _table(**fields):
    usual = {
        "name": "Test",
        "seats": 6,
        "min_buy_in_cents": 4_000,
        "max_buy_in_cents": 20_000,
        "chip_cents": 1,
        "action_ms": HOUR_MS,
        "between_hands_ms": HOUR_MS,
        "absence_ms": HOUR_MS,
    }
    return TableSettings(**usual | fields)


def holdem(**fields):
    blinds = {"small_blind_cents": 100, "big_blind_cents": 200}
    return _table(holdem=HoldemSettings(limit=BETTING_LIMIT_NO_LIMIT, **blinds), **fields)


def grand_prix(**fields):
    pays = [1000, 200, 50, 11, 8, 5, 3, 2, 1]
    game = GrandPrixSettings(min_bet_cents=100, max_bet_cents=1_000, pays=pays)
    return _table(grand_prix=game, **fields)


@contextmanager
def unchanged(harness):
    before = harness.events()
    yield
    assert harness.events() == before


async def reason(call):
    with pytest.raises(Refused) as refusal:
        await call
    return refusal.value.reason


class Seat(NamedTuple):
    player_id: str
    token: str
    sitting: int


class DealerHarness:
    """Has one table, unless a call names another."""

    table_id = "t"

    def __init__(self, services):
        self.services = services
        self.hosts = {}
        self.supervisor = services.token(ROLE_SUPERVISOR, "staff:one")
        self.terminal = services.token(ROLE_TERMINAL, "t-test")
        self.connection = services.connect("dealer")
        self.wallet = Wallet(services.connect("wallet", services.token(ROLE_ADMINISTRATOR)))
        self.seats = {}
        self.read = services.database.run

    def _named(self, table_id):
        return self.table_id if table_id is None else table_id

    async def start(self, *names):
        for name in names:
            self.hosts[name] = await self.services.start(name)

    async def stop(self, name):
        await self.services.stop(self.hosts.pop(name))

    async def call(self, token, method, **fields):
        """A unary call of any of the tables' services, with the ids filled in."""
        module = next(each for each in _STUBS if hasattr(each, f"{method}Request"))
        request_type = getattr(module, f"{method}Request")
        usual = {"request_id": secrets.token_hex(8), "table_id": self.table_id}
        usual = {k: v for k, v in usual.items() if k in request_type.DESCRIPTOR.fields_by_name}
        stub = _STUBS[module](self.connection.channel)
        request = request_type(**usual | fields)
        return await self.connection.as_bearer(token).call(getattr(stub, method), request)

    async def pit(self, method, **fields):
        return await self.call(self.supervisor, method, **fields)

    async def player(self, key, cents=BALANCE):
        players, _ = await self.wallet.fund_demo_players([key], cents)
        return players[0]

    def wallet_of(self, seat):
        return Wallet(self.services.connect("wallet", seat.token))

    async def join(self, key, cents=BUY_IN, table_id=None):
        table_id = self._named(table_id)
        player = await self.player(key)
        sat = await self.call(player.token, "Sit", table_id=table_id, plays_physical_cards=True)
        sitting = sat.receipt.sitting
        if cents:
            await self.call(
                player.token, "BuyChips", table_id=table_id, sitting=sitting, amount_cents=cents
            )
        self.seats[table_id, sitting] = Seat(player.player_id, player.token, sitting)
        return self.seats[table_id, sitting]

    async def deal(self, settings, keys=("a", "b"), table_id=None):
        """Opens a table whose first hand has all these players."""
        table_id = self._named(table_id)
        await self.pit("OpenTable", table_id=table_id, settings=settings)
        await self.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_PAUSED)
        seats = [await self.join(key, table_id=table_id) for key in keys]
        await self.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_OPEN)
        return seats

    async def look(self, token=None, table_id=None):
        table_id = self._named(table_id)
        return (await self.call(token or self.supervisor, "GetTable", table_id=table_id)).update

    async def has_turn(self):
        return (await self.look()).turns

    async def next_action(self, table_id=None):
        """The seat to act, and the fields of an Act that keeps it in the hand."""
        table_id = self._named(table_id)
        update = await self.look(table_id=table_id)
        turn = update.turns[0]
        legal = next(legal for legal in turn.legal_actions if legal.kind in _STAYING_IN)
        action = Action(kind=legal.kind, bet=legal.bet)
        if legal.kind == ACTION_KIND_PLACE_BETS:
            action.bets_cents.extend([legal.min_cents] * 3)
            action.commitment, action.entropy = update.view.commitment, secrets.token_bytes(16)
        fields = {"table_id": table_id, "sitting": turn.sitting, "decision": turn.decision}
        return self.seats[table_id, turn.sitting], {**fields, "action": action}

    async def act(self, table_id=None):
        seat, fields = await self.next_action(table_id)
        return (await self.call(seat.token, "Act", **fields)).receipt

    async def play_to_showdown(self, table_id=None):
        while (await self.look(table_id=table_id)).turns:
            await self.act(table_id)

    async def finish_hand(self, table_id=None):
        await self.play_to_showdown(table_id)
        await eventually(lambda: self.facts("showdown", table_id))
        return self.facts("showdown", table_id)[-1]

    def events(self, table_id=None):
        table_id = self._named(table_id)
        query = "SELECT body FROM croupier.journal WHERE stream = %s ORDER BY version"
        rows = self.read(query, (table_id,))
        return [TableEvent.FromString(body) for (body,) in rows]

    def check_replay(self, table_id=None):
        """The rules give every event of a Hold'em table again, as the auditor requires."""
        table_id = self._named(table_id)
        query = "SELECT body, private FROM croupier.journal WHERE stream = %s ORDER BY version"
        facts = [Fact.decode(*row) for row in self.read(query, (table_id,))]
        table, deck = Table.new(table_id, facts[0].event.table_opened.settings), Deck(b"")
        seal = self.hosts["dealer"].keys.dealer_seal()
        for fact in facts:
            if fact.event.HasField("hand_started"):
                context = seal_context(table_id, fact.event.hand)
                deck = Deck(seal.open(fact.private.sealed_secret, context))
            assert expected_event(table, fact, deck) == fact.event
            table.evolve(fact)

    def rows(self, kind):
        query = "SELECT count(*) FROM croupier.journal WHERE kind = %s"
        return self.read(query, (kind,))[0][0]

    def facts(self, name, table_id=None):
        return [getattr(event, name) for event in self.events(table_id) if event.HasField(name)]

    def stream(self, token=None):
        return Stream(self.connection.as_bearer(token or self.terminal))


class SharedDealerHarness(DealerHarness):
    """Has a table and players of its own, on services that other tests use too."""

    def __init__(self, services, hosts, read, number):
        super().__init__(services)
        self.hosts, self.read = hosts, read
        self.table_id = f"t{number}"

    async def player(self, key, cents=BALANCE):
        return await super().player(f"{self.table_id}-{key}", cents)


class Stream:
    """A Play stream that keeps all that it is sent."""

    def __init__(self, connection):
        self.call = DealerServiceStub(connection.channel).Play(metadata=connection.metadata)
        self.updates, self.answers = [], {}

    @property
    def events(self):
        return [event for update in self.updates for event in update.events]

    async def ask(self, token="", **command):
        (request,) = command.values()
        request.request_id = request.request_id or secrets.token_hex(8)
        await self.call.write(pb.PlayRequest(commands=[pb.Command(token=token, **command)]))
        await self.read_until(lambda: request.request_id in self.answers)
        return self.answers.pop(request.request_id)

    async def read_until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                frame = await self.call.read()
                self.updates += frame.updates
                self.answers |= {answer.request_id: answer for answer in frame.answers}

    async def read_to(self, version):
        await self.read_until(lambda: self.updates and self.updates[-1].version >= version)
