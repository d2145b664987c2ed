"""A real wallet, with tables whose events a test writes into the journal itself."""

import asyncio
import itertools
import time
from collections import Counter
from contextlib import contextmanager
from datetime import date

import pytest

from croupier.client.cage import Cage
from croupier.client.identity import Identity
from croupier.client.players import Players
from croupier.client.review import Review
from croupier.client.wallet import Wallet
from croupier.games.events import KINDS
from croupier.journal import LEDGER_LOG, LOG_TAKEN, table_log
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.refusals import Refused
from croupier.runtime.wall_clock import now_ms
from croupier.seeds import packaged_seeds, read_table
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_PLAYER, ROLE_SUPERVISOR
from croupier.v1.buy_ins_pb2 import AnswerBuyInsRequest
from croupier.v1.buy_ins_pb2_grpc import BuyInServiceStub
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.journal_pb2 import Citation
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_auditor.checks.findings import Check
from croupier_auditor.offline.source import DatabaseSource
from croupier_auditor.offline.verify import verify

BORN, PIN = date(1980, 2, 29), "73194628"


def seeded(table_id, *changes):
    return read_table(packaged_seeds() / "tables" / f"{table_id}.toml", changes)


@contextmanager
def refused(reason):
    with pytest.raises(Refused) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value


class Clients:
    """The SDK's classes under one token."""

    def __init__(self, connection):
        self.connection = connection
        self.cage, self.wallet = Cage(connection), Wallet(connection)
        self.review, self.identity = Review(connection), Identity(connection)
        self.players = Players(connection)


class WalletHarness(Clients):
    """Acts as an administrator."""

    def __init__(self, services, writer, chains):
        super().__init__(services.connect("wallet", services.token(ROLE_ADMINISTRATOR, "owner")))
        self.services, self.writer, self.host = services, writer, None
        self.chains = {chain.log: chain for chain in chains}
        self.approver = services.token(ROLE_SUPERVISOR, "staff:second")
        # `ahead_ms` moves both clocks, as if time had passed. `wrong_ms` moves only the wall clock.
        self.ahead_ms = self.wrong_ms = 0
        self.boots = 1
        self._numbers = itertools.count(1)
        self._unwritten = []
        self._table_id, self._ledger_start, self._accounts_at_start = "test", 0, {}

    async def begin_test(self):
        """For a test that shares the wallet: its table is new; `ledger` and `house` start here."""
        await self.flush()
        books = await self.wallet.books()
        self._ledger_start, self._accounts_at_start = books.ledger_position, books.accounts
        self._table_id = f"test-{next(self._numbers)}"

    def now_ms(self):
        return now_ms() + self.ahead_ms + self.wrong_ms

    def monotonic_ms(self):
        return time.monotonic_ns() // 1_000_000 + self.ahead_ms

    async def start(self, **settings):
        self.host = await self.services.start("wallet", **settings)

    async def stop(self):
        await self.services.stop(self.host)

    async def restart(self, *, reboot=False, wrong_ms=None, down_ms=0):
        await self.stop()
        self.boots += reboot
        self.ahead_ms += down_ms
        self.wrong_ms = self.wrong_ms if wrong_ms is None else wrong_ms
        await self.start(demo=False)

    def patch_clocks(self, monkeypatch):
        monkeypatch.setattr("croupier_wallet.service.now_ms", self.now_ms)
        monkeypatch.setattr("croupier_wallet.engine.clocks.monotonic_ms", self.monotonic_ms)
        monkeypatch.setattr("croupier_wallet.engine.clocks.boot_id", lambda: f"boot-{self.boots}")

    def under(self, token):
        return Clients(self.connection.as_bearer(token))

    def as_player(self, player_id):
        return self.under(self.services.token(ROLE_PLAYER, player_id))

    async def account(self):
        return await self.cage.open_account(f"Player {next(self._numbers)}", BORN, PIN)

    async def player(self, cents=0):
        player_id = (await self.account()).player_id
        if cents:
            await self.cage.deposit(player_id, cents)
        return player_id

    async def money(self, player_id):
        """Available, at tables and held."""
        await self.flush()
        balance = await self.wallet.balance(player_id)
        return balance.available_cents, balance.at_tables_cents, balance.held_cents

    async def house(self):
        """By how much the test has changed the cage's and the house's accounts, where it has."""
        changes = Counter(dict((await self.wallet.books()).accounts))
        changes.subtract(dict(self._accounts_at_start))
        return {name: cents for name, cents in changes.items() if cents}

    def table(self, table_id="", settings=None):
        return ScriptedTable(self, table_id or self._table_id, settings or seeded("holdem-1-2"))

    def write(self, event, private=None):
        """The event reaches the journal at the next `flush`."""
        entry = self.chains[table_log(event.table_id)].add(
            KINDS.get(event.WhichOneof("fact"), "novelty"),
            self.now_ms(),
            event.SerializeToString(),
            private.SerializeToString() if private else b"",
            stream=event.table_id,
            version=event.version,
        )
        self._unwritten.append(entry)
        return Citation(log=entry.log, position=entry.position, hash=entry.hash)

    async def flush(self):
        entries, self._unwritten = self._unwritten, []
        await self.writer.append(entries)

    async def answers(self, *citations):
        await self.flush()
        dealer = self.connection.as_bearer(self.services.keys.service_token("dealer"))
        ask = BuyInServiceStub(dealer.channel).AnswerBuyIns
        return (await dealer.call(ask, AnswerBuyInsRequest(requests=citations))).answers

    def ledger(self, kind=None, *, whole=False):
        rows = self.services.database.run(
            "SELECT kind, body FROM croupier.journal WHERE log = %s AND position > %s"
            " ORDER BY position",
            [LEDGER_LOG, 0 if whole else self._ledger_start],
        )
        return [
            LedgerEvent.FromString(body)
            for its_kind, body in rows
            if its_kind != LOG_TAKEN and kind in (None, its_kind)
        ]

    async def ledger_findings(self):
        """The auditor's, on the wallet's own entries. Scripted tables would not pass its replay."""
        services = self.services

        def audit():
            source = DatabaseSource.now(
                services.database.dsn(), services.folder / "checkpoints", services.keys
            )
            return verify(source, services.keys.checkpoint_public_keys(), None).findings

        own = (Check.POSTINGS, Check.CASH, Check.CONTROL, Check.BALANCE, Check.COLUMNS, Check.CHAIN)
        own += (Check.JACKPOT,)
        found = await asyncio.to_thread(audit)
        return [
            each
            for each in found
            if each.log in (LEDGER_LOG, "control")
            and (each.check in own or each.expected.startswith("a reversal"))
        ]

    async def check_books(self):
        """Adds up the ledger's postings, and compares the wallet's totals with that."""
        await self.flush()
        books, balances, causes = await self.wallet.books(), Counter(), Counter()
        for event in self.ledger(whole=True):
            assert sum(cents for _, cents in posted(event)) == 0
            causes[event.cause.log, event.cause.position] += bool(event.cause.log)
            for account, cents in posted(event):
                balances[account] += cents
                assert balances[account] >= 0 or accounts.may_go_negative(account)

        def sum_of(prefix):
            return sum(cents for name, cents in balances.items() if name.startswith(prefix))

        assert max(causes.values()) <= 1
        assert books.sum_cents == 0
        assert books.available_cents == sum_of(accounts.PLAYER)
        assert books.at_tables_cents == sum_of(accounts.CHIPS)
        assert books.held_cents == sum_of(accounts.HELD)
        assert books.in_jackpots_cents == sum_of(accounts.JACKPOT)
        due = {name: balances[name] for name in accounts.FLOOR_ACCOUNTS}
        if accounts.JACKPOT_SEEDS in balances:
            due[accounts.JACKPOT_SEEDS] = balances[accounts.JACKPOT_SEEDS]
        variance_cents = balances[accounts.VARIANCES]
        due[accounts.CASH] += sum_of((accounts.DRAWER, accounts.VAULT, accounts.BANK))
        due[accounts.CASH] += variance_cents
        if variance_cents:
            due |= {accounts.VARIANCES: variance_cents, "cage:variances": -variance_cents}
        assert books.accounts == due


class ScriptedTable:
    """Journals whatever events a test asks for, valid or not."""

    def __init__(self, harness, table_id, settings):
        self.harness, self.id, self.version, self.hand = harness, table_id, 0, 0
        self.players = {}
        self.emit(table_opened={"settings": settings})

    def emit(self, player_id="", **fields):
        self.version += 1
        event = TableEvent(table_id=self.id, version=self.version, **fields)
        return self.harness.write(event, TablePrivate(player_id=player_id))

    def sit(self, player_id):
        sitting = self.version + 1
        self.players[sitting] = player_id
        self.emit(player_id, sitting=sitting, player_sat={"seat": 1})
        return sitting

    def ask(self, sitting, cents):
        return self.emit(
            self.players[sitting], sitting=sitting, buy_in_requested={"amount_cents": cents}
        )

    async def buy(self, sitting, cents):
        """Gives the reason of the refusal, or "" for chips."""
        [answer] = await self.harness.answers(self.ask(sitting, cents))
        return answer.refusal.reason

    async def join(self, player_id, cents):
        sitting = self.sit(player_id)
        assert await self.buy(sitting, cents) == ""
        return sitting

    def end_hand(self, showdown):
        self.hand += 1
        self.emit(hand=self.hand, showdown=showdown)

    def holdem(self, nets, rake=0):
        results = [{"sitting": sitting, "net_cents": net} for sitting, net in nets.items()]
        self.end_hand({"results": results, "house_cents": rake, "holdem": {}})

    def grand_prix(self, sitting, cards, bet, net, held=0):
        """One player, whose three bets rode."""
        result = {"sitting": sitting, "net_cents": net, "held_cents": held, "cards": cards[:3]}
        player = {"sitting": sitting, "bet_cents": bet, "bets_in_play": 3}
        self.end_hand(
            {
                "results": [result],
                "board": cards[3:],
                "house_cents": -net - held,
                "grand_prix": {"players": [player]},
            }
        )

    def leave(self, sitting, cents):
        self.emit(self.players[sitting], sitting=sitting, player_left={"cash_out_cents": cents})
