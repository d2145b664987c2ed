"""Plays both games and a tournament on a real floor, and records all that is sent and kept."""

import asyncio
import random
import re
import secrets
import subprocess
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import httpx
import nats
from google.protobuf.message import Message

from croupier.client import actions
from croupier.client.auditor import Auditor
from croupier.client.cage import Cage
from croupier.client.dealers import Dealers
from croupier.client.feed import Feed
from croupier.client.identity import Identity
from croupier.client.tournaments import Tournaments
from croupier.journal import Entry
from croupier.refusal_message import refusal_of
from croupier.refusals import Refused
from croupier.services import SERVICES
from croupier.v1 import action_pb2, auditor_pb2, dealer_pb2
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_ANALYST, ROLE_AUDITOR, ROLE_SUPERVISOR
from croupier.v1.auditor_pb2_grpc import AuditorServiceStub
from croupier.v1.dealer_pb2_grpc import DealerServiceStub
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from croupier.v1.tournament_pb2 import TournamentEvent
from croupier_ops.local.programs import environment_of, find_program
from tests.dealer.harness import grand_prix, holdem
from tests.secrecy.shoe_table import ShoeTable
from tests.support.floor_harness import harness_on
from tests.support.waiting import eventually
from tests.tournaments.room import settings_of

# Hold'em has the most, so that some showdown has a mucked hand whatever the cards.
HOLDEM_HANDS, PRIX_HANDS, CUP_HANDS, SHOE_HANDS = 9, 5, 3, 4
HOLDEM, PRIX = "holdem", "prix"
SHOE_TABLES = {"shoe-holdem": holdem, "shoe-prix": grand_prix}
CUP, CUP_TABLE, CUP_STREAM = "cup-1", "cup-1_1", "cup-1_event"
_LAST_HANDS = {HOLDEM: HOLDEM_HANDS, PRIX: PRIX_HANDS, CUP_TABLE: CUP_HANDS}
_LAST_HANDS |= dict.fromkeys(SHOE_TABLES, SHOE_HANDS)
_TABLES = {
    HOLDEM: holdem(between_hands_ms=0, max_buy_in_cents=100_000),
    PRIX: grand_prix(between_hands_ms=0, max_buy_in_cents=100_000),
} | {
    table_id: game(between_hands_ms=0, max_buy_in_cents=100_000, cards=CARD_SOURCE_SHOE)
    for table_id, game in SHOE_TABLES.items()
}
# In every other hand all stay to the showdown, or until play stops.
_HAND_WITH_A_FOLD, _UNCONTESTED_HAND, _VOIDED_HAND, _ALL_IN_HAND = 1, 2, 3, HOLDEM_HANDS - 1
_UPDATES_IN = {
    "Watch": lambda message: [message.update],
    "Play": lambda message: message.updates,
    "Replay": lambda message: message.events,
}


class Sent(NamedTuple):
    """A message, and whom it went to. Only a player's id owns any cards."""

    to: str
    way: str
    table_id: str
    message: Message


@dataclass(repr=False)
class Recording:
    sent: list[Sent] = field(default_factory=list)
    # Bytes by where they were found.
    kept: dict[str, bytes] = field(default_factory=dict)
    credentials: list[bytes] = field(default_factory=list)
    player_ids: list[str] = field(default_factory=list)
    journal: list[Entry] = field(default_factory=list)
    # What each shoe dealt from, by table and hand.
    decks: dict[tuple[str, int], bytes] = field(default_factory=dict)
    # The one way to a mucked card, which the checks must see as one.
    reveals: list[Sent] = field(default_factory=list)


async def record_run(floor):
    async with harness_on(floor) as harness, await nats.connect(floor.nats.url()) as bus:
        recorder = _Recorder(floor, harness)
        await bus.subscribe(">", cb=recorder.record_bus_message)
        # Flush twice, because nats-py's first ping can overtake the subscription.
        await bus.flush()
        await bus.flush()
        await recorder.run()
        return recorder.recording


class _Recorder:
    def __init__(self, floor, harness):
        self.floor, self.harness, self.recording = floor, harness, Recording()
        self.random = random.Random(4)
        self.auditor = harness.services.connect("auditor")
        # Tokens by subject.
        self.players, self.staff, self.terminals = {}, {}, {}
        self.seated = {}
        self.shoes = {table_id: ShoeTable(self, table_id) for table_id in SHOE_TABLES}
        self.bus_traffic = []
        # The last version that each stream has had.
        self.followed = {}

    async def run(self):
        await self.sign_everyone_in()
        async with asyncio.TaskGroup() as tasks:
            await asyncio.gather(*map(self.open_table, _TABLES))
            await self.start_tournament()
            streams = [tasks.create_task(stream) for stream in self.streams()]
            await eventually(lambda: all(self.followed.values()))
            for table_id in _LAST_HANDS:
                await self.play(table_id)
            ends = {each: (await self.harness.look(table_id=each)).version for each in _LAST_HANDS}
            await eventually(lambda: all(v >= ends[key[0]] for key, v in self.followed.items()))
            for stream in streams:
                stream.cancel()
        await self.query_tournament()
        await self.query_history()
        await self.read_feed()
        await self.collect()

    async def sign_everyone_in(self):
        wallet = self.harness.services.connect("wallet", self.floor.token(ROLE_ADMINISTRATOR))
        owner, cage, nobody = Identity(wallet), Cage(wallet), Identity(wallet.as_bearer(""))
        typed = [code := (await owner.add_terminal("Bar")).code]
        terminal = await nobody.enrol(code)
        self.terminals[terminal.subject] = terminal.token
        for name, role in (("pit", ROLE_SUPERVISOR), ("audit", ROLE_AUDITOR)):
            typed.append(password := secrets.token_urlsafe())
            await owner.add_staff(name, name, role, password)
            with suppress(Refused):
                await nobody.sign_in_staff(name, f"{password} mistyped")
            self.staff[f"staff:{name}"] = (await nobody.sign_in_staff(name, password)).token
        at_terminal = Identity(wallet.as_bearer(terminal.token))
        for letter in "ABCD":
            typed.append(pin := f"{secrets.randbelow(10**12):012}")
            player = await cage.open_account(f"Player {letter}", date(1990, 1, 1), pin)
            await cage.deposit(player.player_id, 500_000)
            session = await at_terminal.sign_in_player(player.card_number, pin)
            self.players[player.player_id] = session.token
            self.recording.player_ids.append(player.player_id)
        tokens = [*self.everyone.values(), *map(self.floor.keys.service_token, SERVICES)]
        self.recording.credentials += [text.encode() for text in typed]
        self.recording.credentials += [token.rpartition(".")[2].encode() for token in tokens]

    @property
    def everyone(self):
        return self.players | self.staff | self.terminals

    async def open_table(self, table_id):
        call = self.harness.call
        await self.harness.pit("OpenTable", table_id=table_id, settings=_TABLES[table_id])
        await self.harness.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_PAUSED)
        for token in self.players.values():
            sat = await call(token, "Sit", table_id=table_id, plays_physical_cards=True)
            sitting = sat.receipt.sitting
            await call(token, "BuyChips", table_id=table_id, sitting=sitting, amount_cents=100_000)
            self.seated[table_id, sitting] = token
        if table_id in self.shoes:
            await self.shoes[table_id].take()

    def dealers(self):
        return Dealers(self.harness.connection.address, self.harness.supervisor, ca=self.floor.ca)

    async def start_tournament(self):
        settings = settings_of(max_entries=len(self.players), between_hands_ms=1, once=True)
        async with self.dealers() as dealers:
            await Tournaments(dealers).create("cup", settings)
            tokens = {
                await Tournaments(dealers.as_bearer(token)).register(CUP): token
                for token in self.players.values()
            }
        for each in (await self.harness.look(table_id=CUP_TABLE)).view.sittings:
            self.seated[CUP_TABLE, each.sitting] = tokens[each.entry]

    async def query_tournament(self):
        async with self.dealers() as dealers:
            for who, token in self.everyone.items():
                own = Tournaments(dealers.as_bearer(token))
                self.note(who, "GetTournament", "", await own.get(CUP, standings=9))
                for summary in await own.list_all():
                    self.note(who, "ListTournaments", "", summary)
                async with aclosing(own.watch(CUP)) as updates:
                    self.note(who, "WatchTournament", "", await anext(updates))
                sitters = self.harness.call(token, "ListSitters", table_id=CUP_TABLE)
                await self.ask(who, "ListSitters", CUP_TABLE, sitters)

    def streams(self):
        dealer = DealerServiceStub(self.harness.connection.channel)
        replay = AuditorServiceStub(self.auditor.channel).Replay
        for table_id in _LAST_HANDS:
            self.followed[table_id, "NATS"] = -1
            crew = self.shoes[table_id].tokens if table_id in self.shoes else {}
            for number, (who, token) in enumerate((self.everyone | crew).items()):
                bearer = self.auditor.as_bearer(token).metadata
                watch = dealer_pb2.WatchRequest(
                    request_id="w", table_id=table_id, always_snapshot=number % 2
                )
                if number % 3:
                    call, way = dealer.Watch(watch, metadata=bearer), "Watch"
                else:
                    frame = dealer_pb2.PlayRequest(commands=[dealer_pb2.Command(watch=watch)])
                    call, way = dealer.Play(_then_silence(frame), metadata=bearer), "Play"
                yield self.follow(who, way, table_id, call)
                if who == "staff:audit":
                    request = auditor_pb2.ReplayRequest(table_id=table_id, follow=True)
                    yield self.follow(who, "Replay", table_id, replay(request, metadata=bearer))

    def follow(self, who, way, table_id, call):
        self.followed[table_id, who, way] = 0

        async def read():
            async for message in call:
                self.note(who, way, table_id, message)
                for each in _UPDATES_IN[way](message):
                    self.followed[table_id, who, way] = each.version

        return read()

    async def record_bus_message(self, message):
        self.bus_traffic.append(f"{message.subject} {message.headers} ".encode() + message.data)
        if message.subject.startswith(f"croupier.tournament.{CUP}.event."):
            self.note("", "NATS", "", TournamentEvent.FromString(message.data))
        elif message.subject.startswith(("croupier.table.", "croupier.tournament.")):
            event = TableEvent.FromString(message.data)
            self.note("", "NATS", event.table_id, event)
            if event.table_id in _LAST_HANDS:
                self.followed[event.table_id, "NATS"] = event.version

    async def play(self, table_id):
        """Ends in the middle of a hand, so that the database is dumped with cards in play."""
        if table_id in _TABLES:
            await self.harness.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_OPEN)
        while True:
            update = await self.harness.look(table_id=table_id)
            view, dealt = update.view, _is_dealt(update.view)
            if view.deal.wait:
                await self.shoes[table_id].deal(view)
            if not update.turns:
                continue
            if view.hand == _LAST_HANDS[table_id] and dealt:
                return await self.query_live_hand(table_id, update, list(self.everyone))
            await self.query_live_hand(table_id, update, [self.random.choice(list(self.everyone))])
            if view.hand == _VOIDED_HAND and dealt:
                await self.void(table_id)
                continue
            turn = update.turns[0]
            await self.harness.call(
                self.seated[table_id, turn.sitting],
                "Act",
                table_id=table_id,
                sitting=turn.sitting,
                decision=turn.decision,
                action=self.choose(turn, view),
            )

    def choose(self, turn, view):
        kinds = {legal.kind: legal for legal in turn.legal_actions}
        first_sitting = view.sittings[0].sitting
        if action_pb2.ACTION_KIND_PLACE_BETS in kinds:
            return actions.place_bets(100, view.commitment)
        if ride := kinds.get(action_pb2.ACTION_KIND_LET_IT_RIDE):
            return self.random.choice([actions.let_it_ride, actions.withdraw])(ride.bet)
        if view.hand == _ALL_IN_HAND:
            # The shortest stack goes all-in and one player calls, so that hands are turned up.
            stacks = {each.stack_cents + each.staked_cents: each.sitting for each in view.sittings}
            if turn.sitting not in (stacks[min(stacks)], stacks[max(stacks)]):
                return actions.FOLD
            most = actions.legal(turn, action_pb2.ACTION_KIND_RAISE)
            if most and turn.sitting == stacks[min(stacks)]:
                return actions.raise_to(most.max_cents)
        elif view.hand == _UNCONTESTED_HAND or (
            view.hand == _HAND_WITH_A_FOLD and view.board and turn.sitting == first_sitting
        ):
            return actions.FOLD
        return actions.CHECK if action_pb2.ACTION_KIND_CHECK in kinds else actions.CALL

    async def void(self, table_id):
        order = {"hand": _VOIDED_HAND, "reason": "Test", "approver_token": self.staff["staff:pit"]}
        await self.harness.pit("VoidHand", table_id=table_id, **order)
        await self.harness.pit("SetTableStatus", table_id=table_id, status=TABLE_STATUS_OPEN)

    async def query_live_hand(self, table_id, update, people):
        """All that these people can ask about a hand in play."""
        for who in people:
            token, hand = self.everyone[who], update.view.hand
            auditor = Auditor(self.auditor.as_bearer(token))
            asks = {"GetTable": self.harness.call(token, "GetTable", table_id=table_id)}
            if len(people) > 1 or self.random.random() < 0.2:
                asks |= {
                    "ListTables": self.harness.call(token, "ListTables"),
                    "GetHand": auditor.hand(table_id, hand),
                    "live reveal": auditor.hand(table_id, hand, reveal=True, reason="Test"),
                    "GetPastTable": auditor.past_table(table_id, version=update.version),
                    "Replay": _replayed(auditor, table_id=table_id, hand=hand),
                }
            await asyncio.gather(*(self.ask(who, way, table_id, asks[way]) for way in asks))

    async def query_history(self):
        revealing = Auditor(self.auditor.as_bearer(self.staff["staff:audit"]))
        await revealing.caught_up()
        await self.ask("staff:audit", "GetReport", "", revealing.report())
        people = self.players | self.staff
        for who, token in people.items():
            auditor = Auditor(self.auditor.as_bearer(token))
            own = who if who in self.players else ""
            await self.ask(who, "FindHands", "", auditor.find_hands(player_id=own))
            if own:
                await self.ask(who, "Replay", "", _replayed(auditor, player_id=own))
        for table_id, last in _LAST_HANDS.items():
            for hand in range(1, last):
                for who in self.random.sample(list(people), 3):
                    auditor = Auditor(self.auditor.as_bearer(people[who]))
                    await self.ask(who, "GetHand", table_id, auditor.hand(table_id, hand))
        revealed = await revealing.hand(HOLDEM, _ALL_IN_HAND, reveal=True, reason="Test")
        self.recording.reveals.append(Sent("staff:audit", "GetHand", HOLDEM, revealed))

    async def read_feed(self):
        """With a hand in play at each table."""
        feed = Feed(self.auditor.as_bearer(self.floor.token(ROLE_ANALYST)))
        pages = [page async for page in feed.read()]
        self.recording.kept["feed"] = b"".join(page.SerializeToString() for page in pages)
        for entry in (entry for page in pages for entry in page.entries):
            if entry.stream in _LAST_HANDS:
                self.note("staff:analyst", "ReadFeed", entry.stream, entry)

    async def ask(self, who, way, table_id, call):
        try:
            self.note(who, way, table_id, await call)
        except Refused as refused:
            self.note(who, f"{way} refused", table_id, refusal_of(refused))

    def note(self, *sent):
        self.recording.sent.append(Sent(*sent))

    async def collect(self):
        floor, kept, database = self.floor, self.recording.kept, self.harness.services.database
        self.recording.journal = [
            Entry(*row[:10]) for row in database.run("SELECT * FROM croupier.journal ORDER BY 1, 2")
        ]
        for entry in self.recording.journal:
            if entry.stream == CUP_STREAM:
                self.note("", "journal", "", TournamentEvent.FromString(entry.body))
                self.note("", "journal", "", TablePrivate.FromString(entry.private))
            elif entry.stream in _LAST_HANDS:
                self.note("", "journal", entry.stream, TableEvent.FromString(entry.body))
                self.note("", "journal", entry.stream, TablePrivate.FromString(entry.private))
        for table_id, hand, board in database.run(
            "SELECT table_id, hand, board FROM croupier.audit_hands"
        ):
            row = auditor_pb2.HandSummary(table_id=table_id, hand=hand, board=board)
            self.note("", "index", table_id, row)
        kept["database"] = _dump(floor)
        kept["NATS traffic"] = b"\n".join(self.bus_traffic)
        kept["NATS store"] = b"".join(
            file.read_bytes() for file in floor.path.glob("nats/**/*.blk")
        )
        kept |= {f"log of {file.stem}": file.read_bytes() for file in floor.logs.iterdir()}
        async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
            for service in SERVICES:
                page = await client.get(f"http://{floor.metrics_address(service)}/metrics")
                kept[f"metrics of {service}"] = page.content
        passwords = *floor.postgres.passwords.values(), *floor.nats.passwords.values()
        self.recording.credentials += [password.encode() for password in passwords]
        for name in ("dealer-seal.1.key", "identity.1.key"):
            self.recording.credentials.append(bytes.fromhex((floor.keys.folder / name).read_text()))


def _is_dealt(view):
    return view.HasField("holdem") or view.grand_prix.bets_closed


def _dump(floor):
    """All of the database, with its binary columns as they are stored."""
    program = find_program("pg_dump")
    dump = subprocess.check_output([program, floor.postgres.dsn()], env=environment_of(program))
    return re.sub(rb"\\\\x([0-9a-f]+)", lambda found: bytes.fromhex(found[1].decode()), dump)


async def _replayed(auditor, **what):
    return auditor_pb2.ReplayResponse(events=[event async for event in auditor.replay(**what)])


async def _then_silence(frame):
    yield frame
    await asyncio.Future()
