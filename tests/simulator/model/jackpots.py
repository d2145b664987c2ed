"""Each pool's money, counted in exact fractions from the tables' showdowns."""

from collections import Counter, defaultdict
from fractions import Fraction

from croupier.jackpots.prizes import LOSER, ROYAL_FLUSH
from tests.simulator.model.guarantees import Guarantee, require


class Jackpots:
    def __init__(self):
        self._cents, self._successors = Counter(), {}
        # The share of each stake, now and from the next win.
        self._share, self._next_share = {}, {}
        # By table and hand: a showdown that the ledger has yet to book, and its players.
        self.unbooked = {}
        # Every figure that each meter has stood at, and how often it has been won.
        self._meters, self._wins = defaultdict(set), Counter()

    def showdown(self, table_id, event, players):
        if event.showdown.HasField("jackpot"):
            self.unbooked[table_id, event.hand] = event.showdown, players

    def ledger_entry(self, kind, event, postings):
        """Gives what each player's worth changes by."""
        fact, jackpot_id = getattr(event, kind), event.jackpots[0].jackpot_id
        if kind in ("jackpot_opened", "jackpot_changed"):
            self._next_share[jackpot_id] = fact.settings.grand_prix.contribution_basis_points
            if not event.jackpot_changed.waits:
                self._share[jackpot_id] = self._next_share[jackpot_id]
        elif kind == "jackpot_retired":
            self._successors[jackpot_id] = fact.successor_id
            self._cents[fact.successor_id] += self._cents.pop(jackpot_id, 0)
        elif kind != "win_rejected":
            self._book(jackpot_id, event.table_id, fact)
        for account, cents in postings.items():
            if account == "house:jackpot-seeds" or account.startswith("held:"):
                self._cents[jackpot_id] -= cents
        for moved in event.jackpots:
            after = moved.after
            cents = after.meter_cents + after.reserve_cents + after.overflow_cents
            is_true = cents + Fraction(after.fraction, 10_000) == self._cents[moved.jackpot_id]
            require(is_true, Guarantee.MONEY, "a pool's equation fails", event)
            self._meters[moved.jackpot_id].add(after.meter_cents)
        require(not sum(postings.values()), Guarantee.MONEY, "it is out of balance", event)
        won = [(win.player_id, win.amount_cents) for win in event.jackpot_won.held_wins]
        return [*won, (event.player_id, -event.win_rejected.amount_cents)]

    def shown(self, meter):
        if not meter.ByteSize():
            return  # An empty meter says that the table offers none.
        is_stored = meter.meter_cents in self._meters[meter.jackpot_id] and all(
            win.number <= self._wins[meter.jackpot_id] for win in meter.wins
        )
        require(is_stored, Guarantee.STORED, "a meter comes before its commit", meter)

    def _book(self, jackpot_id, table_id, played):
        unbooked = self.unbooked.pop((table_id, played.hand), None)
        require(unbooked, Guarantee.MONEY, "a hand is booked twice", played)
        showdown, players = unbooked
        due_id, hits = showdown.jackpot.jackpot_id, showdown.jackpot.hits
        while due_id in self._successors:
            due_id = self._successors[due_id]
        winners = {players[hit.sitting] for hit in hits}
        is_theirs = winners >= {win.player_id for win in played.held_wins}
        require(due_id == jackpot_id and is_theirs, Guarantee.MONEY, "it goes astray", played)
        staked_cents = sum(each.progressive_cents for each in showdown.grand_prix.players)
        self._cents[jackpot_id] += Fraction(staked_cents * self._share[jackpot_id], 10_000)
        self._cents[jackpot_id] += sum(pot.drop_cents for pot in showdown.holdem.pots)
        self._wins[jackpot_id] += bool(hits)
        if any(hit.kind in (ROYAL_FLUSH, LOSER) for hit in hits):
            self._share[jackpot_id] = self._next_share[jackpot_id]
