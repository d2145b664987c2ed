"""Tables and players of a test's own, on a floor that other tests share."""

import asyncio
import secrets
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from croupier.client import actions
from croupier.client.bots.own_tables import settings_for
from croupier.client.dealers import Dealers
from croupier.client.pit import Pit
from croupier.client.player import Player
from croupier.client.stakes import Game
from croupier.client.tables import Tables
from croupier.client.terminal import Terminal
from croupier.client.wallet import Wallet
from croupier.durations import HOUR_MS
from croupier.v1 import action_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED

BALANCE, BUY_IN = 1_000_00, 100_00


class FloorHarness:
    def __init__(self, wallet_connection, dealers, exits):
        self.wallet, self.dealers, self.exits = Wallet(wallet_connection), dealers, exits
        self.pit, self.tables = Pit(dealers), Tables(dealers)
        self._wallet_connection = wallet_connection

    async def open_table(self, game=Game.HOLDEM, table_id="", **changes):
        settings = settings_for(game, think_s=0)
        for name, value in ({"action_ms": HOUR_MS, "absence_ms": HOUR_MS} | changes).items():
            setattr(settings, name, value)
        table_id = table_id or f"test-{secrets.token_hex(4)}"
        await self.pit.open_table(table_id, settings)
        return table_id

    async def player(self, cents=BALANCE):
        funded = await self.wallet.fund_demo_players([secrets.token_hex(6)], cents)
        return Player(funded.players[0].token)

    async def balance(self, player):
        return await Wallet(self._wallet_connection.as_bearer(player.token)).balance()

    async def terminal(self, addresses=None, bearer=None, **options):
        bearer = bearer or (await self.wallet.fund_demo_players([], 0)).terminal_token
        dealers = self.dealers.as_bearer(bearer)
        if addresses:
            dealers = await self.exits.enter_async_context(Dealers(addresses, bearer))
        return await self.exits.enter_async_context(Terminal(dealers, **options))

    async def deal(self, terminal, table_id, players=2):
        """Seats players so that the first hand has them all."""
        await self.pit.set_status(table_id, TABLE_STATUS_PAUSED)
        seats = [
            await terminal.sit(table_id, await self.player(), buy_in_cents=BUY_IN, post_blind=True)
            for _ in range(players)
        ]
        await self.pit.set_status(table_id, TABLE_STATUS_OPEN)
        await seats[0].table.until(lambda: seats[0].table.turns)
        return seats


@asynccontextmanager
async def harness_at(wallet_connection, dealer_addresses):
    async with (
        wallet_connection,
        Dealers(dealer_addresses, wallet_connection.token) as dealers,
        AsyncExitStack() as exits,
    ):
        yield FloorHarness(wallet_connection, dealers, exits)


def harness_on(floor):
    return harness_at(
        floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)), floor.addresses("dealer")
    )


def stay_in(seat, turn):
    """The action that keeps a player in the hand at the least cost."""
    if bets := actions.legal(turn, pb.ACTION_KIND_PLACE_BETS):
        return actions.place_bets(bets.min_cents, seat.table.commitment)
    if ride := actions.legal(turn, pb.ACTION_KIND_LET_IT_RIDE):
        return actions.let_it_ride(ride.bet)
    return actions.CALL if actions.legal(turn, pb.ACTION_KIND_CALL) else actions.CHECK


async def take_turn(seats):
    await seats[0].table.until(lambda: any(seat.turn for seat in seats))
    seat = next(seat for seat in seats if seat.turn)
    await seat.act(seat.turn, stay_in(seat, seat.turn))


async def play_hand(seats):
    table = seats[0].table
    ended = table.showdowns_seen + 1
    while True:
        await table.until(lambda: table.showdowns_seen >= ended or any(s.turn for s in seats))
        if table.showdowns_seen >= ended:
            return
        await take_turn(seats)


def versions_received(table):
    """A list that grows by the version of each event from now on."""
    versions = [table.version]
    table.listeners.append(lambda update: versions.extend(e.version for e in update.events))
    return versions


def has_no_gap_or_repeat(versions):
    return versions == list(range(versions[0], versions[0] + len(versions)))


class TcpProxy:
    """Relays TCP to a dealer, and can lose its answers or cut every connection."""

    def __init__(self, dealer_address):
        self._dealer = dealer_address.rsplit(":", 1)
        self._ends = []
        self.loses_answers = self.is_disconnected = False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1")
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        self.disconnect()

    def disconnect(self):
        self.is_disconnected = True
        while self._ends:
            self._ends.pop().transport.abort()

    def reconnect(self):
        self.loses_answers = self.is_disconnected = False

    async def _relay(self, requests, to_terminal):
        if self.is_disconnected:
            to_terminal.close()
            return
        answers, to_dealer = await asyncio.open_connection(*self._dealer)
        self._ends += [to_terminal, to_dealer]
        await asyncio.gather(
            self._copy(requests, to_dealer, lambda: False),
            self._copy(answers, to_terminal, lambda: self.loses_answers),
        )

    async def _copy(self, source, sink, is_lost):
        with suppress(OSError):
            while data := await source.read(65_536):
                if not is_lost():
                    sink.write(data)
        sink.close()
