"""The wallet's metrics. Money is counted once it is committed."""

from prometheus_client import Counter, Histogram

from croupier.ledger.tournaments import PAYOUT_FACTS, PURCHASE_FACTS
from croupier.runtime.metrics import LATENCY_BUCKETS_S, ActiveGauge
from croupier_wallet.books import views
from croupier_wallet.books.ledger_writer import PendingCommit
from croupier_wallet.books.state import Books

MONEY_MOVED = Counter("croupier_money_moved_cents", "Money moved in the ledger", ["kind"])
HANDS_SETTLED = Counter("croupier_hands_settled", "Showdowns settled in the ledger")
COMMIT_ENTRIES = Histogram(
    "croupier_ledger_commit_entries",
    "Entries in one commit of the ledger",
    buckets=(1, 2, 5, 10, 25, 100, 250, 1_000, 5_000),
)
COMMIT_SECONDS = Histogram(
    "croupier_ledger_commit_seconds", "Time for one commit of the ledger", buckets=LATENCY_BUCKETS_S
)
SETTLEMENT_LAG = ActiveGauge(
    "croupier_settlement_lag_seconds", "Age of the oldest table event in the wallet's last reading"
)
SETTLEMENT_READ_AT = ActiveGauge(
    "croupier_settlement_read_timestamp_seconds", "When the tables' logs were last read to the end"
)
FROZEN_TABLES = ActiveGauge("croupier_frozen_tables", "Tables frozen by a failed check")
FROZEN_CENTS = ActiveGauge("croupier_frozen_cents", "Chips at frozen tables")
HELD_WINS = ActiveGauge("croupier_held_wins", "Wins that wait for a supervisor")
HELD_CENTS = ActiveGauge("croupier_held_cents", "Money in wins that wait for a supervisor")
TOURNAMENT_CENTS = ActiveGauge("croupier_tournament_cents", "Money in tournaments' accounts")
JACKPOT_CENTS = ActiveGauge(
    "croupier_jackpot_cents", "Money in jackpots, with their hidden reserves"
)
JACKPOT_METER_CENTS = ActiveGauge("croupier_jackpot_meter_cents", "A jackpot's meter", ["jackpot"])
JACKPOT_WINS = ActiveGauge("croupier_jackpot_wins", "Hands that have won from a meter", ["jackpot"])
PAYOUTS_REFUSED = Counter("croupier_payouts_refused", "Tournaments' payments that failed a check")

# Start each series at zero, or Prometheus would miss its first rise.
for _kind in (
    *("cash_deposited", "cash_paid", "balance_adjusted", "play_money_given", "buy_in_granted"),
    *("hand_settled", "cashed_out", "win_approved", "win_rejected", "freeze_lifted"),
    *(*PURCHASE_FACTS.values(), *PAYOUT_FACTS.values(), "overlay_posted", "tournament_closed"),
):
    MONEY_MOVED.labels(_kind)


def count_commit(batch: PendingCommit, seconds: float) -> None:
    COMMIT_ENTRIES.observe(len(batch.entries))
    COMMIT_SECONDS.observe(seconds)
    for kind, cents in batch.moved_cents.items():
        MONEY_MOVED.labels(kind).inc(cents)
    kinds = [entry.kind for entry in batch.entries]
    for kind, counter in (("hand_settled", HANDS_SETTLED), ("payout_refused", PAYOUTS_REFUSED)):
        if count := kinds.count(kind):
            counter.inc(count)


def update_gauges(books: Books) -> None:
    FROZEN_TABLES.set(len(books.floor.frozen))
    FROZEN_CENTS.set(views.frozen_cents(books))
    HELD_WINS.set(len(books.floor.held_wins))
    HELD_CENTS.set(sum(win.amount_cents for win in books.floor.held_wins.values()))
    TOURNAMENT_CENTS.set(views.tournaments_cents(books))
    pools = books.floor.jackpots
    JACKPOT_CENTS.set(sum(pool.funds.total_cents for pool in pools.values()))
    for jackpot_id, pool in pools.items():
        JACKPOT_METER_CENTS.labels(jackpot_id).set(pool.funds.meter_cents)
        JACKPOT_WINS.labels(jackpot_id).set(pool.times_won)
