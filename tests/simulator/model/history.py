"""The journal as the model knows it. Every entry is checked at the moment that it is stored."""

from collections import Counter, defaultdict

from croupier.cards.card import parse_cards
from croupier.cards.shuffle import commitment, shuffle
from croupier.games.deck import Deck
from croupier.games.events import Fact, seal_context
from croupier.games.registry import game_of
from croupier.games.table.replay import expected_event
from croupier.games.table.state import Table
from croupier.journal import CONTROL_LOG, LEDGER_LOG, LOG_TAKEN, START
from croupier.refusals import Refused
from croupier.runtime.security.seals import DealerSeal
from croupier.tournament_ids import is_own_stream, tournament_of
from croupier.v1.control_pb2 import ControlEvent
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.tournament_pb2 import TournamentEvent
from tests.simulator.model.guarantees import Guarantee, require
from tests.simulator.model.money import Money
from tests.simulator.model.tournaments import TournamentHistory

_LONGER_THAN_A_RUN_MS = 1_800_000
DEALER_SEAL = DealerSeal(b"deal", lambda key_id: bytes(32))


class History:
    def __init__(self, note):
        self.money = Money()
        self.tables, self.tournaments = {}, {}
        self.kinds, self.tournament_counts = Counter(), Counter()
        # The tables' entries by log, and any entry by the request that caused it.
        self.table_entries, self.by_request = defaultdict(list), {}
        # Requests whose callers were told that nothing happened.
        self.refused = set()
        # The card that each request reported, as its sender wrote it.
        self.reports = {}
        # Set once every clock is right, and gives the time that entries must then carry.
        self.true_time_ms = None
        self._note = note
        self._heads, self._secrets, self._barred_at = {}, {}, {}

    def know_secret(self, secret):
        self._secrets[commitment(secret)] = secret
        return secret

    def stored(self, entry):
        self._note("stored", entry.log, entry.position, entry.stream, entry.kind, entry.request)
        position, previous_hash = self._heads.get(entry.log, START)
        chained = entry.position == position + 1 and entry.follows(previous_hash)
        require(chained, Guarantee.HISTORY, "an entry breaks its chain", entry)
        self._heads[entry.log] = entry.head
        if self.true_time_ms:
            is_true = abs(entry.time_ms - self.true_time_ms()) < 1_000
            require(is_true, Guarantee.CLOCKS, "an entry's time is wrong", entry)
        self.kinds[entry.kind] += 1
        if entry.kind != LOG_TAKEN:
            self._apply(entry)
        if request := entry.request:
            require(request not in self.by_request, Guarantee.ONCE, "it acted twice", request)
            require(request not in self.refused, Guarantee.ONCE, "it acted once refused", request)
            self.by_request[request] = entry

    def committed(self, entries):
        for own_id in sorted({tournament_of(entry.stream) for entry in entries} - {""}):
            self.tournaments[own_id].check_seats()

    def open_tournaments(self):
        return [own_id for own_id, each in self.tournaments.items() if not each.has_ended]

    def _apply(self, entry):
        if entry.log == LEDGER_LOG:
            self.money.ledger_entry(entry)
        elif entry.log == CONTROL_LOG:
            self._control_entry(entry)
        elif is_own_stream(entry.stream):
            self._tournament_entry(entry)
        elif entry.stream != entry.log:
            self._table_entry(entry)

    def _tournament_entry(self, entry):
        event = TournamentEvent.FromString(entry.body)
        own_id, player_id = event.tournament_id, TablePrivate.FromString(entry.private).player_id
        if event.HasField("announced"):
            self.tournaments.setdefault(own_id, TournamentHistory(own_id, self.tournament_counts))
            seed_is_bare = any(secret in entry.private for secret in self._secrets.values())
            require(not seed_is_bare, Guarantee.CARDS, "the draws' seed is stored bare", own_id)
        tournament = self.tournaments[own_id]
        tournament.add(event, player_id)
        self.table_entries[entry.log].append(entry)
        self.money.tournament_entry(entry, event, tournament.players.get(event.entry))

    def _control_entry(self, entry):
        event = ControlEvent.FromString(entry.body)
        require(not event.HasField("table_frozen"), Guarantee.MONEY, "a table is frozen", event)
        if event.HasField("player_barred"):
            self._barred_at.setdefault(event.player_barred.player_id, entry.position)

    def _table_entry(self, entry):
        fact = Fact.decode(entry.body, entry.private)
        if entry.stream not in self.tables:
            self.tables[entry.stream] = TableHistory(entry.stream, fact.event, self._secrets)
        table = self.tables[entry.stream]
        if entry.request in self.reports:
            table.add_report(fact, *parse_cards(self.reports[entry.request]))
        table.add(entry, fact)
        self.table_entries[entry.log].append(entry)
        if own_id := tournament_of(entry.stream):
            self.tournaments[own_id].add_at_table(fact.event, table.players.get(fact.event.sitting))
            return
        self.money.table_entry(entry, fact.event, table.players)
        if fact.event.HasField("hand_started"):
            self._check_bars(table, fact.event.hand_started)

    def _check_bars(self, table, started):
        for player in game_of(started).starters(started):
            barred_at = self._barred_at.get(table.players[player.sitting], float("inf"))
            is_free = started.control_position < barred_at
            require(is_free, Guarantee.HISTORY, "a barred player is dealt in", table.id, player)


class TableHistory:
    def __init__(self, table_id, opening, secrets):
        self.id = table_id
        self.entries, self.events = [], []
        # Every sitting's player, and every hand's cards by sitting.
        self.players, self.cards = {}, {}
        # By hand and sitting: every card that was reported as theirs.
        self.reported = defaultdict(set)
        self.state = Table.new(table_id, opening.table_opened.settings)
        self._secrets = secrets
        self._deck, self._started, self._entropy = Deck(b""), None, {}

    @property
    def version(self):
        return len(self.entries)

    @property
    def is_at_rest(self):
        """Empty, or with one player who waits for an opponent at a terminal."""
        state = self.state
        waiting = [s for s in state.sittings.values() if s.ready and not s.buy_in_request]
        is_alone = state.settings.HasField("holdem") and len(waiting) == len(state.sittings) == 1
        return state.hand is None and (is_alone or not state.sittings)

    def add(self, entry, fact):
        event = fact.event
        in_order = entry.version == event.version == self.version + 1
        require(in_order, Guarantee.HISTORY, "a table skips or repeats a version", event)
        name = event.WhichOneof("fact")
        if name == "hand_started":
            self._start_hand(event.hand_started, event.hand, fact.private)
        self._check_secret(entry, name)
        if self.state.hand is not None and name not in ("clock_stepped", "clocks_restarted"):
            is_steady = event.time_ms - self.state.time_ms < _LONGER_THAN_A_RUN_MS
            require(is_steady, Guarantee.CLOCKS, "a deadline follows the wall clock", event)
        self._replay(fact)
        self.entries.append(entry)
        self.events.append(event)
        if name in ("player_sat", "player_queued"):
            self.players[event.sitting] = fact.private.player_id
        elif name == "hand_shown":
            dealt = self.cards[event.hand_shown.hand][event.sitting]
            require(event.hand_shown.cards == dealt, Guarantee.CARDS, "other cards show", event)
        elif name == "bets_placed":
            self._entropy[event.sitting] = event.bets_placed.entropy
        elif name == "cards_dealt" and event.cards_dealt.sittings and self._started.commitment:
            self._deal(event.hand)

    def add_report(self, fact, card):
        event, private = fact
        report = getattr(event, event.WhichOneof("fact"))
        stored = (
            self._deck.open_card(private.sealed_card) if private.sealed_card else report.card[0]
        )
        require(stored == card, Guarantee.CARDS, "another card is stored than was reported", event)
        is_hidden = private.sealed_card and report.at.place not in self.state.hand.face_up()
        require(not (is_hidden and report.card), Guarantee.CARDS, "a card is stored bare", event)
        self.reported[event.hand, report.at.sitting].add(card)

    def was_dealt(self, own):
        if reported := self.reported.get((own.hand, own.sitting)):
            return reported >= set(own.cards)
        return own.cards == self.cards.get(own.hand, {}).get(own.sitting)

    def _start_hand(self, started, hand, private):
        opened = DEALER_SEAL.open(private.sealed_secret, seal_context(self.id, hand))
        secret = self._secrets.pop(started.commitment or commitment(opened), None)
        require(secret, Guarantee.CARDS, "a deck is used twice", self.id)
        self._deck, self._started, self._entropy = Deck(secret), started, {}

    def _check_secret(self, entry, name):
        if secret := self._deck.secret:
            reveals = name in ("showdown", "hand_voided") and self._started.HasField("grand_prix")
            reveals = reveals and not self._started.settings.cards
            shown = secret in entry.private or (secret in entry.body and not reveals)
            require(not shown, Guarantee.CARDS, "a deck's secret is stored bare", self.id, name)

    def _replay(self, fact):
        try:
            expected = expected_event(self.state, fact, self._deck)
        except Refused as refused:
            expected = refused
        require(expected == fact.event, Guarantee.HISTORY, "the rules differ", fact.event, expected)
        self.state.evolve(fact)

    def _deal(self, hand):
        """Worked out here from the secret, and not asked of the rules."""
        if self._started.HasField("holdem"):
            order = [player.sitting for player in self._started.holdem.players]
            deck = shuffle(self._deck.secret)
            hands = [bytes([deck[at], deck[at + len(order)]]) for at in range(len(order))]
        else:
            seated = [player.sitting for player in self._started.grand_prix.players]
            order = [sitting for sitting in seated if sitting in self._entropy]
            deck = shuffle(self._deck.secret, [self._entropy[sitting] for sitting in order])
            hands = [deck[3 * at : 3 * at + 3] for at in range(len(order))]
        self.cards[hand] = dict(zip(order, hands, strict=True))
