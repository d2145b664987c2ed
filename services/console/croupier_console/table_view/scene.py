"""All that the drawn table shows at one moment."""

from dataclasses import dataclass

from croupier.cards.ranking import Category, category, rank
from croupier.games.grand_prix.pay_table import Line, line_of
from croupier.v1.action_pb2 import ActionKind, Turn
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.holdem_pb2 import ForcedBet
from croupier.v1.table_pb2 import SittingView
from croupier_console.table_view.layout import Place, places
from croupier_console.table_view.phases import phase_of
from croupier_console.table_view.state import TableViewState
from croupier_console.web.i18n import Translator

_CALLED_OUT = ("paused", "frozen", "closed", "betting")


@dataclass
class Seat:
    number: int
    place: Place
    sitting: SittingView | None = None
    turn: Turn | None = None
    cards: bytes = b""
    face_down: int = 0
    folded: bool = False
    # In front of the seat: Hold'em's bet or winnings, and Grand Prix's circles and side bets.
    bet_cents: int = 0
    circles_cents: tuple[int, ...] = (0, 0, 0)
    side_bets_cents: tuple[int, int] = (0, 0)
    note: str = ""
    net_cents: int | None = None


class Scene:
    def __init__(self, story: TableViewState, words: Translator, own_sitting: int = 0) -> None:
        self.view = view = story.update.view
        self.settings, self.game = view.settings, view.settings.WhichOneof("game") or ""
        self.board, self.pot_cents = view.board, view.holdem.pot_cents
        self._story, self._words = story, words
        sittings = {sitting.seat: sitting for sitting in view.sittings if sitting.seat}
        nearest = next((n for n, each in sittings.items() if each.sitting == own_sitting), 1)
        layout = places(self.game, view.settings.seats, nearest)
        self.seats = [Seat(number, place, sittings.get(number)) for number, place in layout.items()]
        self._taken = {seat.sitting.sitting: seat for seat in self.seats if seat.sitting}
        self.own = self._taken.get(own_sitting)
        self.call = self._call()
        self._seat_players()
        if story.ending:
            self._end_hand(story.ending)
        else:
            self._play_holdem()
            self._play_grand_prix()

    @property
    def is_dealt(self) -> bool:
        return bool(self.board) or any(seat.cards or seat.face_down for seat in self.seats)

    @property
    def own_hand(self) -> str:
        cards = self.own.cards + self.board if self.own and self.own.cards else b""
        return self._hand_name(rank(cards)) if len(cards) >= 5 else ""

    @property
    def own_line(self) -> int | None:
        """The line of the pay table that the player's five cards make."""
        cards = self.own.cards + self.board if self.own else b""
        return line_of(rank(cards)) if len(cards) == 5 else None

    def _call(self) -> str:
        """What the dealer announces."""
        phase, ending = phase_of(self.view), self._story.ending
        if phase in _CALLED_OUT:
            return self._words(f"phases.{phase}")
        if ending and ending.HasField("hand_voided"):
            return self._words("table.void")
        return self._words("table.bets_closed") if self.view.grand_prix.bets_closed else ""

    def _seat_players(self) -> None:
        turns = {turn.sitting: turn for turn in self._story.update.turns}
        for sitting in self.view.sittings:
            if seat := self._taken.get(sitting.sitting):
                seat.turn = turns.get(sitting.sitting)
                if move := self._story.moves.get(sitting.sitting):
                    seat.note = self._words(f"moves.{_move_name(move)}")
                elif sitting.leaving or sitting.sitting_out:
                    seat.note = self._words(f"moves.{'leaving' if sitting.leaving else 'away'}")

    def _play_holdem(self) -> None:
        for player in self.view.holdem.players:
            if seat := self._taken.get(player.sitting):
                seat.bet_cents, seat.folded = player.bet_cents, player.folded
                self._deal(seat, player.sitting, 0 if player.folded else 2, player.shown_cards)
                if player.all_in:
                    seat.note = self._words("moves.all_in")

    def _play_grand_prix(self) -> None:
        for player in self.view.grand_prix.players:
            if seat := self._taken.get(player.sitting):
                seat.circles_cents = tuple(player.bets_cents)
                seat.side_bets_cents = player.three_card_bonus_cents, player.five_card_bonus_cents
                if self.view.grand_prix.bets_closed:
                    self._deal(seat, player.sitting, 3)

    def _deal(self, seat: Seat, sitting: int, face_down: int, shown: bytes = b"") -> None:
        if not self._story.awaits_deal:
            seat.cards = shown or self._story.cards.get(sitting, b"")
            seat.face_down = 0 if seat.cards else face_down

    def _end_hand(self, ending: TableEvent) -> None:
        showdown = ending.showdown
        self.board = showdown.board
        self.pot_cents = sum(pot.amount_cents for pot in showdown.holdem.pots)
        for result in showdown.results:
            if seat := self._taken.get(result.sitting):
                self._deal(seat, result.sitting, 0, result.cards)
                seat.folded = result.sitting in self._story.folded
                seat.net_cents = result.net_cents + result.held_cents
                if result.rank:
                    seat.note = self._hand_name(result.rank)
        self._pay(showdown)

    def _pay(self, showdown: Showdown) -> None:
        for share in (share for pot in showdown.holdem.pots for share in pot.winners):
            if seat := self._taken.get(share.sitting):
                seat.bet_cents += share.amount_cents
        for player in showdown.grand_prix.players:
            if seat := self._taken.get(player.sitting):
                withdrawn = self._story.withdrawn.get(player.sitting, ())
                seat.circles_cents = tuple(
                    player.bet_cents * (n not in withdrawn) for n in (1, 2, 3)
                )
                seat.side_bets_cents = player.three_card_bonus_cents, player.five_card_bonus_cents

    def _hand_name(self, hand_rank: int) -> str:
        if self.game == "grand_prix" and category(hand_rank) == Category.PAIR:
            is_paid = line_of(hand_rank) is Line.HIGH_PAIR
            return self._words("table.high_pair" if is_paid else "table.low_pair")
        return self._words.posted.hand_name(category(hand_rank))


def _move_name(event: TableEvent) -> str:
    if event.HasField("player_acted"):
        return ActionKind.Name(event.player_acted.kind).removeprefix("ACTION_KIND_").lower()
    if event.HasField("blind_posted"):
        return ForcedBet.Name(event.blind_posted.kind).removeprefix("FORCED_BET_").lower()
    return event.WhichOneof("fact") or ""
