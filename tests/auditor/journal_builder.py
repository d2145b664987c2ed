"""A minimal dealer and wallet, which write a journal in memory and can be made to cheat."""

import random
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import psycopg

from croupier.games.events import KINDS, Fact, seal_context
from croupier.games.table import chips, play, seating
from croupier.journal import CONTROL_LOG, LEDGER_LOG, LOGS, START, Chain, table_log
from croupier.journal.vouchers import vouch
from croupier.ledger import accounts
from croupier.ledger.postings import postings_of, showdown_postings
from croupier.seeds import load_tables, packaged_seeds
from croupier.v1 import action_pb2 as action
from croupier.v1 import ledger_pb2 as ledger
from croupier.v1.access_pb2 import ROLE_SUPERVISOR
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR, TablePrivate
from croupier.v1.journal_pb2 import Citation
from croupier_auditor.checkpoints.files import CheckpointFolder
from croupier_auditor.checkpoints.format import new_checkpoint
from croupier_auditor.checks.observer import HAND_ENDS
from croupier_auditor.offline.verify import verify
from tests.games.driver import TableDriver

HOLDEM, GRAND_PRIX = "holdem-1-2", "grand-prix-5"
# 2026-03-07 12:00 UTC, the day before North America's clocks went forward.
OPENING_MS = 1_772_884_800_000
BUY_IN_CENTS = 20_000

seeds = cache(lambda: load_tables(packaged_seeds()))


def cite(entry):
    return Citation(log=entry.log, position=entry.position, hash=entry.hash)


class JournalBuilder:
    def __init__(self, keys, folder):
        self.keys, self.checkpoints = keys, CheckpointFolder(folder)
        self.now_ms = OPENING_MS
        self.logs = {log: [] for log in LOGS}
        self.chains = {log: Chain(log) for log in LOGS}
        self._stored_heads = dict.fromkeys(LOGS, START)
        self.seal = keys.auditor_seal()
        self.balances, self._lines = Counter(), Counter()
        self.unsettled = defaultdict(list)
        # The first may change a table's fact, and the second gives the entries for a ledger event.
        self.dealer_cheat = lambda table, fact: None
        self.wallet_cheat = lambda event: [event]
        # So high that only a test which lowers it must flag cash.
        self.post(ledger.LedgerEvent(floor_opened={"policy": {"cash_threshold_cents": 2**50}}))
        for staff_id in "staff:one", "staff:two":
            self.hire(staff_id, ROLE_SUPERVISOR)

    @property
    def heads(self):
        unstored = {log: entries[-1].head for log, entries in self.logs.items() if entries}
        return self._stored_heads | unstored

    def add(self, log, kind, body, **columns):
        entry = self.chains[log].add(kind, self.now_ms, body.SerializeToString(), **columns)
        self.logs[log].append(entry)
        return entry

    def open(self, seed_name, table_id=None, players=3):
        table = DealtTable(self, table_id or seed_name, seeds()[seed_name])
        for number in range(players):
            player_id = f"{table.id}-{number}"
            self.deposit(player_id, 10**9)
            table.join(player_id, BUY_IN_CENTS, post_blind=True)
        return table

    def deposit(self, player_id, cents, flagged=False):
        moved = ledger.CashMoved(amount_cents=cents, flagged=flagged)
        return self.post(ledger.LedgerEvent(player_id=player_id, cash_deposited=moved))

    def hire(self, staff_id, role):
        added = ledger.StaffMember(staff_id=staff_id, role=role)
        return self.post(ledger.LedgerEvent(actor_id="owner", staff_added=added))

    def control(self, **fact):
        return self.add(CONTROL_LOG, next(iter(fact)), ControlEvent(**fact))

    def sign(self):
        number = self.checkpoints.last().number + 1 if self.checkpoints.last() else 1
        self.checkpoints.add(new_checkpoint(number, self.now_ms, self.heads), self.keys)

    def settle(self, *logs):
        """Gives the last entry made."""
        entry = None
        for log in logs or list(self.unsettled):
            for cause, fact in self.unsettled.pop(log, []):
                entry = self._answer(cause, fact) or entry
        return entry

    def post(self, event, postings=None):
        for account, cents in postings_of(event) if postings is None else postings:
            event.postings.add(account=account, amount_cents=cents)
        entry = None
        for each in self.wallet_cheat(event):
            line = {}
            for posting in each.postings:
                self.balances[posting.account] += posting.amount_cents
                if posting.account.startswith(accounts.PLAYER):
                    self._lines[posting.account] += 1
                    each.available_cents = self.balances[posting.account]
                    line = {"stream": posting.account, "version": self._lines[posting.account]}
            entry = self.add(LEDGER_LOG, each.WhichOneof("fact"), each, **line)
        return entry

    def close(self):
        """A clean stop."""
        self.settle()
        self.sign()
        return self

    def verify(self, *, hidden_cards=True, wallet_books=None, **options):
        count = (last := self.checkpoints.last()) and last.number
        source = InMemory(self.logs, self.heads, self.checkpoints, count or 0, wallet_books)
        keys = self.keys.folder if hidden_cards else None
        return verify(source, self.keys.checkpoint_public_keys(), keys, **options)

    def store(self, database):
        """Moves what has been written so far into Postgres, vouched for as writers would."""
        self._stored_heads = self.heads
        types = ["text", "int8", "text", "int8", "text", "int8", "text", *["bytea"] * 4]
        with (
            psycopg.connect(database.dsn()) as connection,
            connection.cursor().copy("COPY croupier.journal FROM STDIN (FORMAT BINARY)") as copy,
        ):
            copy.set_types(types)
            for entries in self.logs.values():
                for entry in entries:
                    ends_commit = entry is entries[-1] or entry.position % 50 == 0
                    voucher = vouch(self.keys, entry.log, entry.head) if ends_commit else b""
                    copy.write_row((*entry, voucher))
                entries.clear()

    def _answer(self, cause, fact):
        event, player_id = fact.event, fact.private.player_id if fact.private else ""
        answer = ledger.LedgerEvent(cause=cite(cause), table_id=event.table_id)
        if event.HasField("showdown"):
            answer.hand_settled.hand = event.hand
            for result in filter(lambda result: result.held_cents, event.showdown.results):
                place = {"table_id": event.table_id, "hand": event.hand, "sitting": result.sitting}
                answer.hand_settled.held_wins.add(**place, amount_cents=result.held_cents)
            return self.post(answer, showdown_postings(event.table_id, event.hand, event.showdown))
        if event.HasField("table_opened"):
            answer.terms_noted.settings.CopyFrom(event.table_opened.settings)
        elif event.HasField("buy_in_requested"):
            answer.player_id, answer.buy_in_granted.sitting = player_id, event.sitting
            answer.buy_in_granted.amount_cents = event.buy_in_requested.amount_cents
        elif event.HasField("player_left"):
            answer.player_id, answer.cashed_out.sitting = player_id, event.sitting
            answer.cashed_out.amount_cents = event.player_left.cash_out_cents
        else:
            return None
        return self.post(answer)


class DealtTable(TableDriver):
    def __init__(self, builder, table_id, settings):
        self.builder, self.id, self.log = builder, table_id, table_log(table_id)
        self.dice = random.Random(table_id)
        self.seen_control = lambda: builder.chains[CONTROL_LOG].position
        super().__init__(settings, seed=table_id)

    @property
    def entries(self):
        return [entry for entry in self.builder.logs[self.log] if entry.stream == self.id]

    def wait(self, milliseconds):
        self.builder.now_ms += milliseconds
        self.now_ms = self.builder.now_ms
        super().wait(0)

    def buy(self, sitting, cents):
        self.do(chips.request_buy_in(self.table, sitting, cents, self.now_ms))
        answer = self.builder.settle(self.log)
        bought = chips.close_buy_in(self.table, sitting, granted=True).event
        self.do(Fact(bought, TablePrivate(cause=cite(answer))))

    def leave(self, sitting):
        self.do(seating.leave(self.table, sitting, finish_hand=True))

    def void(self, approver_id="staff:two", reason=""):
        void = play.void_hand(self.table, self.table.hand_number, self.deck, VOID_CAUSE_SUPERVISOR)
        order = TablePrivate(staff_id="staff:one", approver_id=approver_id, reason=reason)
        self.do(Fact(void.event, order))

    def play(self, hands):
        """Stops between two hands."""
        for _ in range(hands):
            self.begin()
            while self.table.hand:
                self.move()
            for sitting in self.table.seated:
                if sitting.stack_cents < (least_cents := self.table.settings.min_buy_in_cents):
                    self.buy(sitting.id, least_cents)
        return self

    def begin(self):
        if self.table.hand is None:
            self.wait(self.table.settings.between_hands_ms)

    def move(self):
        sitting = next(iter(self.table.hand.waiting_for))
        options = self.table.hand.options(sitting)
        if options[0].kind == action.ACTION_KIND_PLACE_BETS:
            self.act(
                sitting,
                options[0].kind,
                bets_cents=[options[0].min_cents] * 3,
                three_card_bonus_cents=self.dice.choice([0, 100]),
                five_card_bonus_cents=self.dice.choice([0, 100]),
                commitment=self.table.commitment,
                entropy=self.dice.randbytes(16),
            )
            return
        option = self.dice.choices(options, [2, 6, 1][: len(options)])[0]
        self.act(sitting, option.kind, amount_cents=option.min_cents, bet=option.bet)

    def _apply(self, fact):
        builder, (event, private) = self.builder, fact
        self.table.id = self.id
        self.table.stamp(event, builder.now_ms)
        if event.HasField("hand_started"):
            event.hand_started.control_position = self.seen_control()
        if event.HasField("showdown") or event.HasField("hand_voided"):
            context = seal_context(self.id, event.hand)
            private = private or TablePrivate()
            private.sealed_secret = builder.seal.seal(self.deck.secret, context)
        if event.WhichOneof("fact") in ("hand_started", *HAND_ENDS) and self.table.croupier_id:
            private = private or TablePrivate()
            private.croupier_id = self.table.croupier_id
        fact = Fact(event, private)
        builder.dealer_cheat(self, fact)
        kind = KINDS[self.table.evolve(fact)]
        hidden = private.SerializeToString() if private else b""
        entry = builder.add(
            self.log, kind, event, private=hidden, stream=self.id, version=event.version
        )
        if kind in ("showdown", "chips", "table"):
            builder.unsettled[self.log].append((entry, fact))


@dataclass
class InMemory:
    logs: dict
    heads: dict
    checkpoints: CheckpointFolder
    checkpoint_count: int
    wallet_books: object = None
    seal = vouching = None

    def checkpoint_lines(self):
        return self.checkpoints.lines()

    @contextmanager
    def open(self):
        yield self.pages

    def pages(self, log, after):
        """Small ones, so that hands and settlements straddle them."""
        entries = [
            each for each in self.logs[log] if after < each.position <= self.heads[log].position
        ]
        return (entries[start : start + 7] for start in range(0, len(entries), 7))
