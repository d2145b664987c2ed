"""One hand at a table: the deal and the betting, as events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from croupier.games.game import Option
from croupier.games.holdem.betting import (
    BET,
    CHECK,
    FIXED_LIMIT,
    FOLD,
    RAISE,
    RIVER,
    USUAL_MAX_RAISES,
    Betting,
    Player,
    Stakes,
)
from croupier.games.holdem.blinds import DEAD_BETS, Due, forced_bets
from croupier.games.holdem.pots import collected_pots
from croupier.games.holdem.showdown import settle
from croupier.money import check_amount
from croupier.v1.action_pb2 import ACTION_KIND_MUCK, ACTION_KIND_SHOW, Action, ActionKind
from croupier.v1.events_pb2 import HandStarted, TableEvent
from croupier.v1.holdem_pb2 import HoldemSettings, HoldemStart
from croupier.v1.table_pb2 import TableView

# Where the flop, turn and river lie after the hole cards. One card is burnt before each.
STREET_CARDS = ((1, 4), (5, 6), (7, 8))
# By the number of players: where each one's two cards lie.
_HOLE_PLACES = [[(place, place + count) for place in range(count)] for count in range(27)]
_SIZED = (BET, RAISE)


@dataclass(slots=True)
class HoldemHand:
    start: HoldemStart
    rules: HoldemSettings
    betting: Betting
    places: dict[int, int]  # by sitting, clockwise from the button
    unposted: list[Due]
    last_blind: int
    cards_needed: int
    shuffle_version: int
    in_tournament: bool
    jackpot_id: str
    decision: int = 0
    waiting_for: tuple[int, ...] = ()
    dealt: bool = False
    board: bytes = b""
    shown: dict[int, bytes] = field(default_factory=dict)
    entropy: tuple[bytes, ...] = ()
    hides_time_outs: bool = False

    @classmethod
    def begin(cls, started: HandStarted) -> "HoldemHand":
        start, settings = started.holdem, started.settings
        rules = settings.holdem
        limit, small_bet_cents = rules.limit, rules.big_blind_cents
        big_bet_cents = 2 * small_bet_cents if limit == FIXED_LIMIT else small_bet_cents
        max_raises = rules.max_raises or USUAL_MAX_RAISES
        stakes = Stakes(limit, small_bet_cents, big_bet_cents, max_raises, settings.chip_cents)
        dealt_in = start.players[:]
        players, places = [], {}
        for place, player in enumerate(dealt_in):
            places[sitting := player.sitting] = place
            players.append(Player(sitting, player.stack_cents))
        unposted, last_blind = forced_bets(start, dealt_in, rules)
        cards_needed = 2 * len(players) + STREET_CARDS[-1][1]
        betting = Betting.new(stakes, players)
        return cls(
            start,
            rules,
            betting,
            places,
            unposted,
            last_blind,
            cards_needed,
            started.shuffle_version,
            bool(settings.tournament_id),
            settings.jackpot_id,
        )

    def options(self, sitting: int) -> tuple[Option, ...]:
        betting = self.betting
        return betting.options(betting.players[betting.place])

    def act(self, sitting: int, action: Action) -> TableEvent:
        betting, kind, amount_cents = self.betting, action.kind, 0
        player = betting.players[betting.place]
        if kind in _SIZED:
            amount_cents = action.amount_cents
            if not 0 < amount_cents <= player.bet_cents + player.stack_cents:
                check_amount(amount_cents)
        cost_cents = betting.cost(player, kind, amount_cents)
        # Setting fields is about twice as quick as passing them to a constructor.
        event = TableEvent()
        event.sitting = sitting
        acted = event.player_acted
        acted.kind = kind
        if total_cents := player.bet_cents + cost_cents:
            acted.amount_cents, acted.total_cents = cost_cents, total_cents
            if cost_cents == player.stack_cents:
                acted.all_in = True
        return event

    def action_behind(self, event: TableEvent) -> Action:
        return action_behind(event)

    def default_action(self, sitting: int, deck: bytes, *, timed_out: bool = True) -> Action:
        """A tournament deals an absent player in, and they fold even where they could check."""
        is_free = self._player(sitting).bet_cents == self.betting.bet_cents
        return Action(kind=CHECK if is_free and (timed_out or not self.in_tournament) else FOLD)

    def advance(self, deck: bytes) -> TableEvent | None:
        betting = self.betting
        if betting.live == 1 or betting.street == RIVER:
            return None
        event = TableEvent()
        if self.unposted:
            place, kind, cents = self.unposted[0]
            player, posted = betting.players[place], event.blind_posted
            event.sitting, posted.kind = player.sitting, kind
            if cents >= player.stack_cents:
                cents, posted.all_in = player.stack_cents, True
            posted.amount_cents = cents
        elif not self.dealt:
            dealt = event.cards_dealt
            dealt.sittings.extend(list(self.places))
            dealt.cards_each = 2
        elif betting.able < 2 and not self.shown:
            for sitting, cards in self._live_cards(deck).items():
                event.hands_shown.hands.add(sitting=sitting, cards=cards)
        else:
            first, end = STREET_CARDS[betting.street]
            hole_cards = 2 * len(self.places)
            event.cards_dealt.board_cards = deck[hole_cards + first : hole_cards + end]
        return event

    def hands_to_rank(self, deck: bytes) -> list[bytes]:
        if self.betting.live == 1:
            return []
        return [cards + self.board for cards in self._live_cards(deck).values()]

    def showdown(self, deck: bytes, ranks: Sequence[int]) -> TableEvent:
        cards = self._live_cards(deck) if self.betting.live > 1 else {}
        ranked = dict(zip(cards, ranks, strict=True))
        return settle(self.betting, self.rules, self.board, cards, ranked, self.jackpot_id)

    def evolve(self, event: TableEvent) -> None:
        betting = self.betting
        if betting.turn is not None:
            acted = event.player_acted
            betting.play(betting.turn, acted.kind, acted.amount_cents)
        elif self.unposted:
            place, kind, cents = self.unposted.pop(0)
            post = betting.post_dead if kind in DEAD_BETS else betting.post_live
            if self.in_tournament and kind in DEAD_BETS and not self.rules.big_blind_ante:
                post = betting.post_matched_ante
            post(betting.players[place], cents)
        elif not self.dealt:
            self.dealt = True
            betting.open(self.last_blind)
        elif board_cards := event.cards_dealt.board_cards:
            self.board += board_cards
            betting.next_street()
        else:
            self.shown = {hand.sitting: hand.cards for hand in event.hands_shown.hands}
        if betting.turn is None:
            self.waiting_for = ()
        else:
            self.waiting_for, self.decision = (betting.turn.sitting,), event.version

    def holds(self, sitting: int) -> bool:
        return sitting in self.places

    def staked_cents(self, sitting: int) -> int:
        player = self._player(sitting)
        return player.staked_cents + player.dead_cents

    def cards(self, sitting: int, deck: bytes) -> bytes:
        """Cards go round one at a time, from the left of the button."""
        count = len(self.places)
        return deck[self.places[sitting] : 2 * count : count] if self.dealt else b""

    def showable_places(self) -> dict[int, tuple[int, ...]]:
        hole_places = _HOLE_PLACES[len(self.places)]
        return {sitting: hole_places[place] for sitting, place in self.places.items()}

    def show(self, view: TableView) -> None:
        view.board = self.board
        view.holdem.button_seat = self.start.button_seat
        view.holdem.pot_cents = self.betting.pot_cents
        for pot in collected_pots(self.betting.players) if self.board else ():
            contenders = [player.sitting for player in pot.contenders]
            view.holdem.pots.add(amount_cents=pot.amount_cents, contenders=contenders)
        for player in self.betting.players:
            view.holdem.players.add(
                sitting=player.sitting,
                bet_cents=player.bet_cents,
                folded=player.folded,
                all_in=not player.stack_cents,
                shown_cards=self.shown.get(player.sitting),
            )

    def _player(self, sitting: int) -> Player:
        return self.betting.players[self.places[sitting]]

    def _live_cards(self, deck: bytes) -> dict[int, bytes]:
        players = self.betting.players
        return {p.sitting: self.cards(p.sitting, deck) for p in players if not p.folded}


def action_behind(event: TableEvent) -> Action:
    acted = event.player_acted
    if kind := acted.kind:
        return _action(kind, acted.total_cents if kind in _SIZED else 0)
    if event.HasField("show_chosen"):
        return _action(ACTION_KIND_SHOW if event.show_chosen.shows else ACTION_KIND_MUCK, 0)
    return Action()


@lru_cache(maxsize=4096)
def _action(kind: ActionKind.ValueType, amount_cents: int) -> Action:
    return Action(kind=kind, amount_cents=amount_cents)
