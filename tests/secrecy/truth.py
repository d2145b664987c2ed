"""Where every card really was, and from when anyone may know it, by the rulebook alone."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from math import inf

from croupier.cards.ranking import rank
from croupier.cards.shuffle import shuffle
from croupier.games.events import Fact, seal_context
from croupier.tournament_ids import is_own_stream
from croupier.tournaments.events import TournamentFact
from croupier.v1.action_pb2 import ACTION_KIND_FOLD


@dataclass
class Hand:
    is_holdem: bool
    first_version: int
    last_version: float
    secret: bytes
    deck: bytes = b""
    is_physical: bool = False
    # By player.
    cards: dict[str, bytes] = field(default_factory=dict)
    fates: dict[str, str] = field(default_factory=dict)
    # By card: the version from which all may see it.
    public_from: dict[int, int] = field(default_factory=dict)

    def may_see(self, who, card, version):
        return card in self.cards.get(who, b"") or self.public_from.get(card, inf) <= version

    @property
    def secret_from(self):
        return inf if self.is_holdem or self.is_physical else self.last_version


class Truth:
    def __init__(self, journal, keys, decks):
        """`decks` are those that a shoe dealt, by table and hand."""
        seal, players, events = keys.dealer_seal(), {}, defaultdict(list)
        secrets = {}
        # Of the tournaments' draws: the secrets that were used, and the others with their seeds.
        self.drawn, self.undrawn = [], []
        for entry in journal:
            if is_own_stream(entry.stream):
                self._follow_draws(entry, seal)
            elif entry.log.startswith("tables") and entry.stream != entry.log:
                event, private = Fact.decode(entry.body, entry.private)
                hand = event.table_id, event.hand
                if event.HasField("player_sat"):
                    players[event.table_id, event.sitting] = private.player_id
                if event.HasField("hand_started"):
                    secrets[hand] = seal.open(private.sealed_secret, seal_context(*hand))
                events[hand].append(event)
        self.hands = {
            hand: _deal(secret, events[hand], players, decks.get(hand))
            for hand, secret in secrets.items()
        }
        self._by_table = defaultdict(list)
        for (table_id, _), hand in self.hands.items():
            self._by_table[table_id].append(hand)

    def _follow_draws(self, entry, seal):
        event, private = TournamentFact.decode(entry.body, entry.private)
        if event.HasField("announced"):
            secret = seal.open(private.sealed_secret, seal_context(entry.stream, 0))
            while secret != event.announced.commitment:
                self.undrawn.append(secret)
                secret = sha256(secret).digest()
        elif event.HasField("seats_drawn"):
            self.undrawn.remove(event.seats_drawn.secret)
            self.drawn.append(event.seats_drawn.secret)

    def hand_at(self, table_id, version):
        hands = self._by_table[table_id]
        started = bisect_right(hands, version, key=lambda hand: hand.first_version)
        return hands[started - 1] if started else None


def _deal(secret, events, players, deck):
    start, end = events[0].hand_started, events[-1]
    ended = end.WhichOneof("fact") in ("showdown", "hand_voided")
    hand = Hand(start.HasField("holdem"), events[0].version, end.version if ended else inf, secret)
    hand.is_physical = bool(start.settings.cards)
    if hand.is_holdem:
        order = [player.sitting for player in start.holdem.players]
        hand.deck = deck or shuffle(secret)
        count = len(order)
        held = {each: hand.deck[place : 2 * count : count] for place, each in enumerate(order)}
        board = bytes(hand.deck[2 * count + place] for place in (1, 2, 3, 5, 7))
        streets = [board[:3], board[3:4], board[4:]]
    else:
        bets = {e.sitting: e.bets_placed.entropy for e in events if e.HasField("bets_placed")}
        order = [player.sitting for player in start.grand_prix.players if player.sitting in bets]
        hand.deck = deck or shuffle(secret, [bets[each] for each in order])
        held = {each: hand.deck[3 * place : 3 * place + 3] for place, each in enumerate(order)}
        board = hand.deck[3 * len(order) + 1 :][:2]
        streets = [board[:1], board[1:]]
    turned_up = [event.version for event in events if event.cards_dealt.board_cards]
    for street, version in zip(streets, turned_up, strict=False):
        hand.public_from |= dict.fromkeys(street, version)
    for sitting, (fate, version) in _fates(hand, events, held, board).items():
        player = players[end.table_id, sitting]
        hand.cards[player], hand.fates[player] = held[sitting], fate
        hand.public_from |= dict.fromkeys(held[sitting], version)
    return hand


def _fates(hand, events, held, board):
    end, acts = events[-1], [event for event in events if event.HasField("player_acted")]
    folded = {act.sitting for act in acts if act.player_acted.kind == ACTION_KIND_FOLD}
    live = [sitting for sitting in held if sitting not in folded]
    fates = dict.fromkeys(held, ("voided" if end.HasField("hand_voided") else "live", inf))
    fates |= dict.fromkeys(folded, ("folded", inf))
    if not end.HasField("showdown"):
        return fates
    if not hand.is_holdem:
        return dict.fromkeys(live, ("shown", end.version))
    if len(live) == 1:
        return fates | {live[0]: ("uncontested", inf)}
    if any(act.player_acted.all_in for act in acts):
        return fates | dict.fromkeys(live, ("all-in", acts[-1].version + 1))
    # Nobody bets on the river here, so players show from the left of the button.
    best = 0
    for sitting in live:
        best = max(best, own := rank(held[sitting] + board))
        fates[sitting] = ("shown", end.version) if own == best else ("mucked", inf)
    return fates
