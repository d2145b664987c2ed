"""Tables that play by the real rules, the wallet's real books and the real audit, all in memory."""

from croupier.games.table import pit
from croupier.jackpots import orders
from croupier.jackpots.settings import check_jackpot
from croupier.jackpots.tables import with_jackpot
from croupier.journal import CONTROL_LOG, LEDGER_LOG, TABLE_LOGS, Page
from croupier.ledger import accounts
from croupier.v1.action_pb2 import ACTION_KIND_PLACE_BETS
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.review_pb2 import DecideHeldWinRequest, ReleaseTableRequest
from croupier.v1.table_pb2 import TableSettings
from croupier_wallet.books import review
from croupier_wallet.books.ledger_writer import LedgerRecord, LedgerWriter
from croupier_wallet.books.settlement_merge import SettlementMerge
from croupier_wallet.books.state import Books, table_keys
from tests.auditor.journal_builder import BUY_IN_CENTS, DealtTable, JournalBuilder, seeds
from tests.jackpots.decks import ENTROPY


class Casino:
    """The wallet reads the tables' logs only at `settle` and at a buy-in, as if it were slow."""

    def __init__(self, keys, folder):
        self.builder = builder = JournalBuilder(keys, folder)
        self.books, self.tables = Books(), {}
        # It may change a ledger event before it is recorded, and gives True to leave it out.
        self.cheat = lambda event: None
        self.books.load([accounts.player("")], {})
        chains = builder.chains[LEDGER_LOG], builder.chains[CONTROL_LOG]
        self.writer = LedgerWriter(self.books, *chains)
        for entry in builder.logs[LEDGER_LOG]:
            self.writer.replay(*LedgerRecord.of(entry))
        self.writer.begin(builder.now_ms)
        record = self.writer.record
        self.writer.record = lambda event, *more: self.cheat(event) or record(event, *more)
        builder.settle = self.settle

    @property
    def pools(self):
        return self.books.floor.jackpots

    @property
    def terms(self):
        """What a dealer has read in the control log."""
        events = (ControlEvent.FromString(it.body) for it in self.builder.logs[CONTROL_LOG])
        terms = (event.jackpot_terms for event in events if event.HasField("jackpot_terms"))
        return {each.jackpot_id: each for each in terms}

    @property
    def prizes(self):
        return [win for win in self.books.floor.held_wins.values() if win.jackpot_id]

    def ledger(self, *kinds):
        entries = self.builder.logs[LEDGER_LOG]
        return [LedgerRecord.of(it).event for it in entries if it.kind in kinds or not kinds]

    def open_jackpot(self, jackpot_id, settings, meter_cents=0):
        check_jackpot(settings)
        self.record(orders.open_jackpot(self.pools, jackpot_id, settings, meter_cents))

    def change(self, jackpot_id, settings):
        check_jackpot(settings)
        self.record(orders.change_jackpot(self.pools, jackpot_id, settings))

    def retire(self, jackpot_id, successor_id, approver_id="staff:two"):
        event = orders.retire_jackpot(self.pools, jackpot_id, successor_id)
        event.approver_id = approver_id
        self.record(event)

    def open_table(self, seed_name, table_id, jackpot_id, players=2):
        settings = TableSettings()
        settings.CopyFrom(seeds()[seed_name])
        settings.jackpot_id = jackpot_id
        self.books.load(table_keys(table_id), {})
        table = JackpotTable(self.builder, table_id, with_jackpot(settings, self.terms))
        # A dealer that has yet to hear of a freeze plays on.
        table.seen_control = lambda: 0
        for player_id in (f"{table_id}-{number}" for number in range(players)):
            self.books.load([accounts.player(player_id)], {})
            self.record(
                LedgerEvent(player_id=player_id, account_opened={}),
                LedgerEvent(player_id=player_id, cash_deposited={"amount_cents": 10**9}),
            )
            table.join(player_id, BUY_IN_CENTS, post_blind=True)
        # Whoever sat first may have been invited to a round alone.
        table.begin()
        table.void()
        self.tables[table_id] = table
        return table

    def follow_terms(self, table):
        settings = with_jackpot(table.table.settings, self.terms)
        if settings is not table.table.settings:
            table.do(pit.change_settings(table.table, settings))

    def settle(self, *logs):
        heads, unsettled = self.builder.heads, self.builder.unsettled
        pages = {
            log: Page([entry for entry, _ in unsettled.pop(log, [])], heads[log], True)
            for log in logs or TABLE_LOGS
        }
        self.writer.begin(self.builder.now_ms)
        for log, page in pages.items():
            SettlementMerge(self.writer, {log: page}).settle()
        return self._commit()

    def decide(self, win, *, approve):
        decision = {"approve": {}} if approve else {"reject": {"reason": "marked cards"}}
        place = {"table_id": win.table_id, "hand": win.hand, "sitting": win.sitting}
        request = DecideHeldWinRequest(**place, jackpot_id=win.jackpot_id, **decision)
        self.record(*review.decide_held_win(request, "staff:two", self.books, 0))

    def release(self, table_id):
        request = ReleaseTableRequest(table_id=table_id)
        self.record(*review.release_table(request, "staff:two", self.books, 0))

    def record(self, *events):
        self.writer.begin(self.builder.now_ms)
        for event in events:
            event.actor_id = "owner"
            self.writer.record(event)
        self._commit()

    def findings(self):
        return self.builder.close().verify().findings

    def _commit(self):
        for entry in self.writer.batch.entries:
            self.builder.logs[entry.log].append(entry)
        return self.builder.logs[LEDGER_LOG][-1]


class JackpotTable(DealtTable):
    """Everyone makes the progressive bet whenever it is offered."""

    next_secret = b""

    def play_secret(self, secret):
        self.next_secret = secret
        return self.play(1).facts("showdown")[-1]

    def wait(self, milliseconds):
        randbytes = self.random.randbytes
        self.random.randbytes = lambda count: self._take_secret() or randbytes(count)
        super().wait(milliseconds)
        self.random.randbytes = randbytes

    def move(self):
        sitting = next(iter(self.table.hand.waiting_for))
        option = self.table.hand.options(sitting)[0]
        if option.kind != ACTION_KIND_PLACE_BETS:
            return super().move()
        return self.act(
            sitting,
            option.kind,
            bets_cents=[option.min_cents] * 3,
            progressive_cents=self.table.settings.grand_prix.progressive.stake_cents,
            commitment=self.table.commitment,
            entropy=ENTROPY,
        )

    def _apply(self, fact):
        super()._apply(fact)
        self.history.append((fact, self.deck))

    def _take_secret(self):
        secret, self.next_secret = self.next_secret, b""
        return secret
