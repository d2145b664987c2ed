"""Runs a tournament and its tables in memory, and decides every event again as an audit would."""

import random

from croupier.cards.card import DECK, parse_cards
from croupier.cards.ranking import rank
from croupier.games.deck import Deck
from croupier.games.table import house, play, seating
from croupier.games.table import replay as table_replay
from croupier.games.table.state import Table
from croupier.games.table.tournament import CENTS_A_CHIP, carry_out, sitting_of_entry
from croupier.tournament_ids import table_id
from croupier.tournaments import director, hand_reports, pit, purchases, replay
from croupier.tournaments.draws import DrawSecrets
from croupier.tournaments.evolve import apply
from croupier.tournaments.settings import check_settings
from croupier.tournaments.state import Tournament
from croupier.tournaments.table_orders import orders_for
from croupier.v1 import action_pb2
from croupier.v1.action_pb2 import Action
from croupier.v1.tournament_pb2 import TournamentEvent, TournamentSettings

START_MS = 1_800_000_000_000
HOUR_MS = 3_600_000
FOLD, CHECK, CALL = (getattr(action_pb2, f"ACTION_KIND_{x}") for x in ("FOLD", "CHECK", "CALL"))


def level(small, big, ante=0, length_ms=HOUR_MS, break_ms=0):
    return TournamentSettings.Level(
        small_blind_chips=small,
        big_blind_chips=big,
        ante_chips=ante,
        length_ms=length_ms,
        break_ms=break_ms,
    )


def payouts(*percents):
    return [TournamentSettings.Payouts(from_entries=2, basis_points=[p * 100 for p in percents])]


def settings_of(**fields):
    usual = {
        "name": "Test",
        "buy_in_cents": 100_00,
        "fee_cents": 10_00,
        "max_entries": 3,
        "seats": 9,
        "starting_chips": 1_000,
        "levels": [level(5, 10)],
        "action_ms": HOUR_MS,
        "between_hands_ms": 1_000,
    }
    return TournamentSettings(**usual | fields)


class Room:
    def __init__(self, settings, seed=1):
        check_settings(settings)
        self.rng, self.now_ms = random.Random(seed), START_MS
        self.tournament = Tournament("test-1", settings)
        self.secrets = DrawSecrets(self.rng.randbytes(32), settings)
        self.tables, self.decks = {}, {}
        self.events, self.table_events = [], []
        # What each player has paid, less what they were paid. The house's is under "".
        self.paid = {"": 0}
        self.do(pit.announce(self.tournament, self.secrets.commitment))

    def do(self, fact):
        self._record(fact)
        self.run()
        return fact.event

    def run(self):
        """Lets the tables and the director do all that they can at this time."""
        while True:
            if fact := director.next_step(self.tournament, self.secrets.secret, self.now_ms):
                self._record(fact)
            elif not any(self._move_on(table) for table in list(self.tables.values())):
                return

    def wait(self, ms):
        self.now_ms += ms
        self.run()

    def buy(self, decide, player, granted=True):
        request = self.do(decide(self.tournament, player))
        return self.do(purchases.answer(self.tournament, request.version, granted=granted))

    def enter(self, *players):
        for player in players:
            self.buy(purchases.register, player)

    def entrant(self, player):
        return self.tournament.last_entrant(player)

    def table_of(self, player):
        return self.tables[table_id("test-1", self.entrant(player).table)]

    def sitting(self, player):
        return sitting_of_entry(self.table_of(player), self.entrant(player).number)

    def players_at(self, number=1):
        """By seat."""
        seats = sorted(self.tournament.tables[number].entries.items())
        return [self.tournament.entrants[entry].player_id for _, entry in seats]

    def set_stacks(self, stacks):
        """Gives players other stacks between hands, as earlier play might have."""
        for player, chips in stacks.items():
            entrant = self.entrant(player)
            self.tournament.chips_in_play += chips - entrant.chips
            entrant.chips, self.sitting(player).stack_cents = chips, chips * CENTS_A_CHIP

    def rig(self, board="2c 7d 9h Js 3s", **hands):
        """Stacks the deck of the hand that has just been dealt to these players."""
        table = self.table_of(next(iter(hands)))
        count, cards = len(table.hand.places), {}
        for player, text in hands.items():
            place = table.hand.places[self.sitting(player).id]
            cards |= dict(zip((place, place + count), parse_cards(text), strict=True))
        places = [2 * count + step for step in (1, 2, 3, 5, 7)]
        cards |= dict(zip(places, parse_cards(board), strict=True))
        rest = iter(card for card in DECK if card not in cards.values())
        stacked = bytes(cards[at] if at in cards else next(rest) for at in range(52))
        self.decks[table.id] = Deck(self.decks[table.id].secret, stacked)

    def act(self, table, action):
        [sitting] = table.hand.waiting_for
        self.at_table(table, play.act(table, sitting, table.hand.decision, action))

    def at_table(self, table, fact):
        self._record_at(table, fact)
        self.run()

    def play_hand(self, table, all_in=(), callers=()):
        """Those named go all-in or call, and the others fold."""
        number = table.hand_number
        while table.hand is not None and table.hand_number == number:
            [sitting] = table.hand.waiting_for
            player, options = table.sittings[sitting].player_id, table.hand.options(sitting)
            choice = options[-1 if player in all_in else 1 if player in callers else 0]
            self.act(table, Action(kind=choice.kind, amount_cents=choice.max_cents))

    def sit_out(self, player):
        table = self.table_of(player)
        self.at_table(table, seating.sit_out(table, self.sitting(player).id))

    def facts(self, name):
        return [getattr(event, name) for event in self.events if event.HasField(name)]

    def table_facts(self, name):
        return [getattr(event, name) for event in self.table_events if event.HasField(name)]

    def won(self, player):
        """Prizes, bounties and refunds."""
        entries = self.tournament.entries_of.get(player, ())
        return sum(e.paid.amount_cents for e in self.events if e.entry in entries)

    def _move_on(self, table):
        deck = self.decks.get(table.id)
        step = house.next_step(table, deck, self.now_ms)
        if isinstance(step, house.NeedsRanks):
            step = play.show_down(table, step.hand, deck, [rank(cards) for cards in step.cards])
        if step:
            self._record_at(table, step)
        return bool(step)

    def _record(self, fact):
        tournament, event = self.tournament, fact.event
        tournament.stamp(event, self.now_ms)
        if not event.HasField("hand_ended"):
            recorded = fact._replace(event=TournamentEvent.FromString(event.SerializeToString()))
            assert replay.expected_fact(tournament, recorded) == fact
        self._book(fact)
        orders = orders_for(tournament, event)
        apply(tournament, fact, self.now_ms)
        self.events.append(event)
        for order in orders:
            if order.HasField("open"):
                self.tables[order.table_id] = Table.new(order.table_id, order.open)
            if order.deal:
                self.decks[order.table_id] = Deck(self.rng.randbytes(32))
            table = self.tables[order.table_id]
            self._record_at(table, carry_out(table, order, self.decks.get(table.id)))
            if not table.sittings and order.set_status:
                del self.tables[table.id]

    def _record_at(self, table, fact):
        table.stamp(fact.event, self.now_ms)
        assert table_replay.expected_event(table, fact, self.decks.get(table.id)) == fact.event
        name = table.apply(fact, self.now_ms)
        self.table_events.append(fact.event)
        if name in ("showdown", "hand_voided"):
            entry_of = lambda sitting: table.sittings[sitting].entry  # noqa: E731
            self._record(hand_reports.report(self.tournament, fact.event, entry_of))

    def _book(self, fact):
        event, player, cents = fact.event, "", 0
        if event.purchase_answered.granted:
            purchase = self.tournament.purchases[event.purchase_answered.request]
            player, cents = purchase.player_id, purchase.cents
        elif event.HasField("paid"):
            player, cents = fact.private.player_id, -event.paid.amount_cents
        else:
            cents = event.overlay_changed.amount_cents - event.ended.fees_cents
        self.paid[player] = self.paid.get(player, 0) + cents
        assert sum(self.paid.values()) >= 0, "the tournament's account is overdrawn"
        assert not (event.HasField("ended") and sum(self.paid.values()))
