"""Hands for the analysis, from the journal's table logs. The floor and its exports both use it.

It follows the events, and does not judge them: the audit does that.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from croupier.cards.card import check_cards
from croupier.games.deck import Deck
from croupier.games.events import Fact, seal_context
from croupier.games.holdem.betting import FIXED_LIMIT, FOLD
from croupier.games.holdem.blinds import DEAD_BETS
from croupier.games.holdem.hand import HoldemHand
from croupier.games.physical.record import cards_of
from croupier.journal import Entry
from croupier.runtime.errors import MissingKey
from croupier.runtime.security.seals import BrokenSeal
from croupier.tournament_ids import is_own_stream, is_tournament_table
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE
from croupier_auditor.checks.table import RULE_ERRORS, OpenSeal
from croupier_auditor.collusion.hands import BOARD_SIZES, FOLDS, Act, Hand

_ABOUT_PLAYERS = ("seat", "chips")


@dataclass
class SeenTable:
    players: dict[int, str] = field(default_factory=dict)  # by sitting
    absent: set[int] = field(default_factory=set)
    # The body and the private part of each event of the hand in play.
    held: list[tuple[bytes, bytes]] = field(default_factory=list)


@dataclass
class LogReader:
    """Where the reading of one log stands."""

    position: int = 0
    hash: bytes = bytes(32)
    # Those with someone seated.
    tables: dict[str, SeenTable] = field(default_factory=dict)
    # By player: the terminal of their latest request for a seat, chips or an entry.
    terminals: dict[str, str] = field(default_factory=dict)

    def hands(self, page: Iterable[Entry], open_seal: OpenSeal | None) -> Iterator[Hand]:
        for entry in page:
            self.position, self.hash = entry.position, entry.hash
            try:
                hand = self._read(entry, open_seal)
            except (*RULE_ERRORS, DecodeError):
                # No honest dealer writes this, and the audit has a finding for it.
                continue
            if hand:
                yield hand

    def _read(self, entry: Entry, open_seal: OpenSeal | None) -> Hand | None:
        kind, table = entry.kind, self.tables.get(entry.stream)
        if kind in _ABOUT_PLAYERS:
            self._note_player(entry)
        elif table is None:
            if is_own_stream(entry.stream):
                self._note_terminal(TablePrivate.FromString(entry.private))
        elif kind == "hand":
            is_holdem = TableEvent.FromString(entry.body).hand_started.HasField("holdem")
            table.held = [(entry.body, entry.private)] if is_holdem else []
        elif kind == "void":
            table.held = []
        elif table.held:
            table.held.append((entry.body, entry.private))
            if kind == "showdown":
                held, table.held = table.held, []
                return self._hand(table, [Fact.decode(*each) for each in held], open_seal)
        return None

    def _note_player(self, entry: Entry) -> None:
        event, private = Fact.decode(entry.body, entry.private)
        table, name = self.tables.setdefault(entry.stream, SeenTable()), event.WhichOneof("fact")
        if private and private.player_id:
            self._note_terminal(private)
            if name in ("player_queued", "player_sat"):
                table.players.setdefault(event.sitting, private.player_id)
        if name == "sat_out" and (event.sat_out.timed_out or is_tournament_table(entry.stream)):
            table.absent.add(event.sitting)
        elif name in ("sat_in", "player_left"):
            table.absent.discard(event.sitting)
        if name == "player_left":
            table.players.pop(event.sitting, None)
        if not table.players:
            del self.tables[entry.stream]

    def _note_terminal(self, private: TablePrivate) -> None:
        if private.player_id and private.terminal_id:
            self.terminals[private.player_id] = private.terminal_id

    def _hand(self, table: SeenTable, facts: list[Fact], open_seal: OpenSeal | None) -> Hand:
        start, showdown = facts[0].event, facts[-1].event.showdown
        rules, dealt_in = start.hand_started.settings.holdem, start.hand_started.holdem.players[:]
        places = {each.sitting: place for place, each in enumerate(dealt_in)}
        big_blind = rules.big_blind_cents
        stacks, blinds = [each.stack_cents for each in dealt_in], [0] * len(places)
        acts: list[Act] = []
        street = 0
        for event, _ in facts:
            name = event.WhichOneof("fact")
            if name == "player_acted":
                acted = event.player_acted
                cost = FOLDS if acted.kind == FOLD else acted.amount_cents / big_blind
                acts.append((street, places[event.sitting], cost))
            elif name == "blind_posted":
                posted = event.blind_posted
                if posted.kind in DEAD_BETS:
                    stacks[places[event.sitting]] -= posted.amount_cents
                else:
                    blinds[places[event.sitting]] += posted.amount_cents
            elif name == "cards_dealt" and event.cards_dealt.board_cards:
                street += 1
        cards = _hole_cards(facts, _secret(facts[-1], open_seal))
        players = [table.players[sitting] for sitting in places]
        hand = Hand(
            source=start.table_id,
            name=str(start.hand),
            players=players,
            is_fixed_limit=rules.limit == FIXED_LIMIT,
            stacks=[each / big_blind for each in stacks],
            blinds=[each / big_blind for each in blinds],
            acts=acts,
            board=showdown.board,
            cards=[(cards or _shown(facts[-1].event)).get(sitting, b"") for sitting in places],
            is_open=bool(cards),
            winners={places[w.sitting] for pot in showdown.holdem.pots for w in pot.winners},
            terminals=[self.terminals.get(player, "") for player in players],
            absent=[places[sitting] for sitting in table.absent if sitting in places],
        )
        _check(hand)
        return hand


def _secret(end: Fact, open_seal: OpenSeal | None) -> bytes:
    event, private = end
    if open_seal and private:
        with suppress(BrokenSeal, MissingKey):
            return open_seal(private.sealed_secret, seal_context(event.table_id, event.hand))
    return b""


def _hole_cards(facts: list[Fact], secret: bytes) -> dict[int, bytes]:
    """Everyone's cards by sitting, or nobody's."""
    if not secret:
        return {}
    started = facts[0].event.hand_started
    if source := started.settings.cards:
        return cards_of(facts, secret).players if source == CARD_SOURCE_SHOE else {}
    hand = HoldemHand.begin(started)
    hand.dealt = True
    deck = Deck(secret).cards(hand)
    return {sitting: hand.cards(sitting, deck) for sitting in hand.places}


def _shown(end: TableEvent) -> dict[int, bytes]:
    return {result.sitting: result.cards for result in end.showdown.results}


def _check(hand: Hand) -> None:
    """Raises for a hand that could not have been played, so that it cannot stop the analysis."""
    check_cards(hand.board + b"".join(hand.cards))
    folded, street = set(), -1
    for act_street, place, cost in hand.acts:
        if place in folded or act_street > street + 1:
            raise ValueError("an action out of turn")
        street = act_street
        if cost == FOLDS:
            folded.add(place)
    count, sizes = len(hand.players), {2} if hand.is_open else {0, 2}
    if not (
        len(set(hand.players)) == len(hand.stacks) == count > max(len(folded), 1)
        and len(hand.board) >= BOARD_SIZES[max(street, 0)]
        and sizes >= set(map(len, hand.cards))
    ):
        raise ValueError("the players or the cards are impossible")
