"""Several tables, voids, rejections, changes and retirements in any order keep each pool true.

The test counts for itself, in exact fractions, from the tables' events and the ledger's postings.
"""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from croupier.jackpots.pools import present_id
from croupier.jackpots.prizes import ROYAL_FLUSH
from croupier.ledger import accounts
from croupier.ledger.postings import posted
from croupier.refusals import Refused
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.fuzz.damage import seeded
from tests.jackpots.casino import Casino
from tests.jackpots.decks import ROYALS, STRAIGHT_FLUSHES
from tests.jackpots.terms import easy_bad_beat, progressive

TABLES = {"a": "gold", "b": "gold", "c": "silver", "d": "beat", "e": "beat"}
tables, pool_ids = st.sampled_from(list(TABLES)), st.sampled_from(["gold", "silver", "beat"])
terms = st.fixed_dictionaries(
    {
        "seed_cents": st.sampled_from([0, 77, 10_000_00]),
        "reserve_basis_points": st.integers(0, 9_999),
        "ceiling_cents": st.sampled_from([0, 10_000_00, 10_000_50]),
    }
)
shares = st.integers(1, 1_700)
steps = st.one_of(
    st.tuples(st.sampled_from(["play", "rare_hand"]), tables),
    st.tuples(st.sampled_from(["play", "void", "settle"]), tables),
    st.tuples(st.just("decide"), st.booleans()),
    st.tuples(st.just("change"), pool_ids, terms, shares),
    st.tuples(st.just("retire")),
)


def settings_of(pool_id, shared, share):
    if pool_id == "beat":
        return easy_bad_beat(paid_basis_points=share, **shared)
    return progressive(contribution_basis_points=share, **shared)


class Run:
    def __init__(self, casino, shared, share, secrets):
        self.casino, self.secrets = casino, secrets
        for pool_id in "gold", "silver", "beat":
            casino.open_jackpot(pool_id, settings_of(pool_id, shared, share))
        for table_id, pool_id in TABLES.items():
            casino.open_table(HOLDEM if pool_id == "beat" else GRAND_PRIX, table_id, pool_id)

    def play(self, table_id):
        self.casino.follow_terms(table := self.casino.tables[table_id])
        table.play(1)

    def rare_hand(self, table_id):
        if self.secrets and TABLES[table_id] != "beat":
            self.casino.tables[table_id].next_secret = self.secrets.pop()
        self.play(table_id)

    def void(self, table_id):
        table = self.casino.tables[table_id]
        table.begin()
        table.move()
        if table.table.hand:
            table.void()

    def settle(self, table_id):
        self.casino.settle(self.casino.tables[table_id].log)

    def decide(self, approve):
        self.casino.settle()
        for prize in self.casino.prizes[:2]:
            self.casino.decide(prize, approve=approve)

    def change(self, pool_id, shared, share):
        try:
            self.casino.change(pool_id, settings_of(pool_id, shared, share))
        except Refused as refused:
            if refused.reason not in ("CEILING_BELOW_METER", "JACKPOT_RETIRED"):
                raise

    def retire(self):
        if not self.casino.pools["silver"].successor_id:
            self.casino.retire("silver", "gold")

    def check_equation(self):
        """contributions + house money - prizes = meter + reserve + overflow, in each pool."""
        due, share, waiting, successors = Counter(), {}, {}, {}
        stakes = {
            (table_id, event.hand): sum(it.progressive_cents for it in showdown.grand_prix.players)
            for table_id, table in self.casino.tables.items()
            for event in table.events
            if (showdown := event.showdown).results
        }
        for event in self.casino.ledger():
            name = event.WhichOneof("fact")
            fact = getattr(event, name)
            if name == "jackpot_retired":
                successors[fact.jackpot_id] = fact.successor_id
                due[fact.successor_id] += due.pop(fact.jackpot_id, 0)
            elif name in ("jackpot_opened", "jackpot_changed"):
                waiting[fact.jackpot_id] = fact.settings.grand_prix.contribution_basis_points
                if not event.jackpot_changed.waits:
                    share[fact.jackpot_id] = waiting[fact.jackpot_id]
            elif name == "hand_settled":
                pool_id = successors.get(TABLES[event.table_id], TABLES[event.table_id])
                due[pool_id] += Fraction(stakes[event.table_id, fact.hand] * share[pool_id], 10_000)
                due[pool_id] += dict(posted(event)).get(accounts.JACKPOT_DROP, 0)
            if event.jackpots:
                pool_id = event.jackpots[0].jackpot_id
                for account, cents in posted(event):
                    if account == accounts.JACKPOT_SEEDS or account.startswith(accounts.HELD):
                        due[pool_id] -= cents
                if any(hit.kind == ROYAL_FLUSH for hit in event.jackpot_won.claim.hits):
                    share[pool_id] = waiting[pool_id]
        balances = self.casino.books.floor.balances
        for pool_id, pool in self.casino.pools.items():
            funds, terms = pool.funds, pool.settings
            assert funds.total_cents + Fraction(funds.fraction, 10_000) == due[pool_id]
            assert funds.total_cents == balances.get(accounts.jackpot(pool_id), 0)
            assert min(funds.reserve_cents, funds.overflow_cents) >= 0
            if present_id(self.casino.pools, pool_id) == pool_id:
                assert terms.seed_cents <= funds.meter_cents <= (terms.ceiling_cents or 10**12)
        assert balances.get(accounts.JACKPOT_DROP, 0) == 0


@pytest.mark.parametrize("examples", [15, pytest.param(60, marks=pytest.mark.long)])
def test_each_pools_equation_holds_to_the_fraction_of_a_cent(keys, tmp_path_factory, examples):
    @settings(seeded, max_examples=examples)
    @given(
        terms,
        shares,
        st.permutations(ROYALS + STRAIGHT_FLUSHES),
        st.lists(steps, min_size=25, max_size=50),
    )
    def check(shared, share, secrets, plan):
        run = Run(Casino(keys, tmp_path_factory.mktemp("casino")), shared, share, list(secrets))
        for name, *arguments in plan:
            getattr(run, name)(*arguments)
            run.check_equation()
        run.casino.settle()
        run.check_equation()
        assert run.casino.findings() == []

    check()
