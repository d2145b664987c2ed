"""A hand whose cards the croupier keys in as they are turned up.

The table does not know who is beaten, so after the river each player chooses in turn to show or to
muck. With a player all-in, or where everyone shows, all live hands are turned up without asking.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

from croupier.cards.ranking import category
from croupier.games.game import Option
from croupier.games.holdem.betting import RIVER, Player
from croupier.games.holdem.physical import PhysicalHoldem
from croupier.games.reasons import TableReason
from croupier.refusals import Refused
from croupier.v1.action_pb2 import ACTION_KIND_MUCK, ACTION_KIND_SHOW, Action
from croupier.v1.cards_pb2 import HandCategory
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.holdem_pb2 import HoldemSettings
from croupier.v1.physical_pb2 import ShowChosen
from croupier.v1.table_pb2 import TableView

_SHOW_OR_MUCK = (Option(ACTION_KIND_SHOW), Option(ACTION_KIND_MUCK))


@dataclass(slots=True)
class KeyedHoldem(PhysicalHoldem):
    everyone_shows: bool = False
    chose_to_show: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Whoever has not mucked by the showdown has shown, so the game must muck for nobody.
        self.everyone_shows = self.inner.rules.everyone_shows
        rules = HoldemSettings()
        rules.CopyFrom(self.inner.rules)
        rules.everyone_shows = True
        self.inner.rules = rules

    def _live_in_order(self) -> list[Player]:
        """The last aggressor shows first, or else the first player left of the button."""
        players, aggressor = self.inner.betting.players, self.inner.betting.aggressor
        first = self.inner.places[aggressor.sitting] if aggressor else 0
        return [player for player in players[first:] + players[:first] if not player.folded]

    def _betting_is_over(self) -> bool:
        hand, betting = self.inner, self.inner.betting
        has_ended = betting.live == 1 or betting.street == RIVER or betting.able < 2
        return hand.dealt and has_ended and not hand.waiting_for

    def _showing(self) -> list[int]:
        """The sittings whose cards are turned up, or are about to be."""
        betting = self.inner.betting
        nobody_mucks = self.everyone_shows or betting.able < betting.live
        if nobody_mucks and betting.live > 1 and self._betting_is_over():
            return [player.sitting for player in self._live_in_order()]
        return self.chose_to_show

    def _chooser(self) -> int:
        """Who is to show or muck, or 0."""
        if not self._betting_is_over() or self.inner.betting.live == 1:
            return 0
        showing = self._showing()
        return next((p.sitting for p in self._live_in_order() if p.sitting not in showing), 0)

    def needed(self) -> Sequence[int]:
        places = [self.hole_cards + 1] if self.exposed else []
        places += chain.from_iterable(map(self.places_of, self._showing()))
        return [*places, *self.next_street()[1:]] if self.street_is_next() else places

    def out_of_deck(self) -> Collection[int]:
        return () if self.inner.unposted else range(1, self.hole_cards + 1)

    def face_up(self) -> Collection[int]:
        shown = chain.from_iterable(map(self.places_of, self.chose_to_show))
        return [*PhysicalHoldem.face_up(self), *shown]

    def is_played_out(self) -> bool:
        betting = self.inner.betting
        is_last_street = betting.live == 1 or betting.street == RIVER
        return is_last_street and self._betting_is_over() and not self._chooser()

    @property
    def waiting_for(self) -> Collection[int]:
        if self.wait:
            return ()
        return (chooser,) if (chooser := self._chooser()) else self.inner.waiting_for

    def options(self, sitting: int) -> tuple[Option, ...]:
        return _SHOW_OR_MUCK if self._chooser() else self.inner.options(sitting)

    def act(self, sitting: int, action: Action) -> TableEvent:
        if not self._chooser():
            return self.inner.act(sitting, action)
        if action.kind not in (ACTION_KIND_SHOW, ACTION_KIND_MUCK):
            raise Refused(TableReason.ACTION_NOT_ALLOWED, "show or muck")
        chosen = ShowChosen(shows=action.kind == ACTION_KIND_SHOW)
        return TableEvent(sitting=sitting, show_chosen=chosen)

    def default_action(self, sitting: int, deck: bytes, *, timed_out: bool = True) -> Action:
        """A player who does not choose shows, so that no time-out gives up a winning hand."""
        if self._chooser():
            return Action(kind=ACTION_KIND_SHOW)
        return self.inner.default_action(sitting, deck, timed_out=timed_out)

    def hands_to_rank(self, deck: bytes) -> list[bytes]:
        if self.inner.betting.live > 1:
            return self.inner.hands_to_rank(deck)
        return [self.cards(sitting, deck) + self.inner.board for sitting in self.chose_to_show]

    def showdown(self, deck: bytes, ranks: Sequence[int]) -> TableEvent:
        if self.inner.betting.live > 1 or not ranks:
            return self.inner.showdown(deck, ranks)
        # One player showed, and all the others mucked.
        event = self.inner.showdown(deck, ())
        for result in event.showdown.results:
            if result.sitting in self.chose_to_show:
                result.cards, result.rank = self.cards(result.sitting, deck), ranks[0]
                result.category = HandCategory.ValueType(category(ranks[0]))
        return event

    def evolve(self, event: TableEvent) -> None:
        if not event.HasField("show_chosen"):
            PhysicalHoldem.evolve(self, event)
            return
        if event.show_chosen.shows:
            self.chose_to_show.append(event.sitting)
        else:
            self._muck(event.sitting)
        self.step = event.version

    def _muck(self, sitting: int) -> None:
        self.note_action(sitting)
        betting = self.inner.betting
        betting.players[self.inner.places[sitting]].folded = True
        betting.live, betting.able = betting.live - 1, betting.able - 1
        betting.aggressor = self._live_in_order()[0]

    def show(self, view: TableView) -> None:
        self.inner.show(view)
        for player in view.holdem.players:
            cards = [self.reported.get(place, b"") for place in self.places_of(player.sitting)]
            if all(cards):
                player.shown_cards = b"".join(cards)
