"""Hold'em hands that the bots play once, so that each engine can be given the same decisions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from types import SimpleNamespace
from typing import Any

from croupier.cards.ranking import rank
from croupier.client.bots.holdem import HoldemPlay
from croupier.client.bots.own_tables import settings_for
from croupier.client.stakes import Game
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.table import chips, house, pit, play, seating
from croupier.games.table.state import Table
from croupier.v1.action_pb2 import Action, LegalAction, Turn
from croupier.v1.events_pb2 import TableEvent

SETTINGS = settings_for(Game.HOLDEM, think_s=0)
SMALL_BLIND, BIG_BLIND = SETTINGS.holdem.small_blind_cents, SETTINGS.holdem.big_blind_cents
# Every hand starts from these, because the engines' rules differ on unequal all-ins.
STACKS = [100 * BIG_BLIND] * SETTINGS.seats

_NOW_MS = 1_000_000


@dataclass
class Script:
    secret: bytes
    actions: list[Action] = field(default_factory=list)
    events: list[TableEvent] = field(default_factory=list)
    hole_cards: dict[int, bytes] = field(default_factory=dict)
    board: bytes = b""


class TableDriver:
    """A full table, run by the pure rules as the dealer runs it."""

    def __init__(self) -> None:
        self.table = table = Table.new("bench", SETTINGS)
        self.deck = Deck(b"")
        self._apply(pit.open_table(table))
        for number, cents in enumerate(STACKS):
            sitting = self._apply(seating.sit(table, f"player-{number}", 0, post_blind=True))
            self._apply(chips.request_buy_in(table, sitting, cents, _NOW_MS))
            self._apply(chips.close_buy_in(table, sitting, granted=True))

    def play_hand(self, secret: bytes, choose: Callable[[], Action]) -> list[TableEvent]:
        table, events = self.table, list[TableEvent]()
        self.deck = deck = Deck(secret)
        while (hand := table.hand) or not events:
            step = house.next_step(table, deck, _NOW_MS)
            if isinstance(step, house.NeedsDeck):
                step = play.start_hand(table, step.plan, deck)
            elif isinstance(step, house.NeedsRanks):
                step = play.show_down(table, step.hand, deck, [*map(rank, step.cards)])
            elif step is None and hand:
                [sitting] = hand.waiting_for
                step = play.act(table, sitting, hand.decision, choose())
            elif step is None:
                raise RuntimeError("The table deals no hand")
            table.apply(step, _NOW_MS)
            events.append(step.event)
        self._level_stacks()
        return events

    def _level_stacks(self) -> None:
        self.table.away_since_ms.clear()
        for sitting, cents in zip(self.table.sittings.values(), STACKS, strict=True):
            sitting.stack_cents, sitting.ready = cents, True

    def _apply(self, fact: Fact) -> int:
        self.table.apply(fact, _NOW_MS)
        return fact.event.sitting


def write_scripts(hands: int) -> list[Script]:
    driver, random = TableDriver(), Random(0)
    return [_write_script(driver, random) for _ in range(hands)]


def _write_script(driver: TableDriver, random: Random) -> Script:
    script = Script(random.randbytes(32))
    # All that a bot sees of its seat.
    seat: Any = SimpleNamespace(cards=b"", table=SimpleNamespace(board=b"", settings=SETTINGS))
    bot = HoldemPlay(seat, random)

    def choose() -> Action:
        hand: Any = driver.table.hand
        [sitting] = hand.waiting_for
        # Before the first action nobody has folded.
        script.hole_cards = script.hole_cards or {
            each: hand.cards(each, driver.deck.cards(hand)) for each in driver.table.sittings
        }
        seat.cards, seat.table.board = script.hole_cards[sitting], hand.board
        legal = [LegalAction(**option._asdict()) for option in hand.options(sitting)]
        script.actions.append(bot.choose(Turn(legal_actions=legal)))
        return script.actions[-1]

    script.events = driver.play_hand(script.secret, choose)
    script.board = b"".join(event.cards_dealt.board_cards for event in script.events)
    return script
