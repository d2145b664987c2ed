"""Hold'em as a table sees it: its settings, and one hand after another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, cast

from croupier.durations import HOUR_MS
from croupier.games.game import Hand, Sitting, Starter
from croupier.games.holdem.bad_beat import bad_beat_fault
from croupier.games.holdem.betting import FIXED_LIMIT
from croupier.games.holdem.button import MAX_SEATS, Rotation
from croupier.games.holdem.hand import HoldemHand, action_behind
from croupier.games.holdem.keyed import KeyedHoldem
from croupier.games.holdem.physical import PhysicalHoldem
from croupier.games.setting_checks import bad_setting, check_range, check_stake
from croupier.v1.action_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK, ACTION_KIND_FOLD, Action
from croupier.v1.events_pb2 import HandStarted, Showdown, TableEvent
from croupier.v1.holdem_pb2 import BettingLimit
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TableSettings

MAX_RAKE_BASIS_POINTS = 1_000
MAX_RAISES = 10


@dataclass(slots=True)
class Holdem(Rotation):
    # 2: a dead small blind is still owed after leaving and sitting down again.
    rules_version: ClassVar[int] = 2
    # The secret would expose every folded hand.
    reveals_secret: ClassVar[bool] = False
    return_rule_ms: ClassVar[int] = HOUR_MS
    is_banked: ClassVar[bool] = False
    house_account: ClassVar[str] = "house:rake"
    holds_wins: ClassVar[bool] = False
    plain_actions: ClassVar[frozenset[bytes]] = frozenset(
        Action(kind=kind).SerializeToString()
        for kind in (ACTION_KIND_FOLD, ACTION_KIND_CHECK, ACTION_KIND_CALL)
    )

    def check(self, settings: TableSettings) -> None:
        rules, chip = settings.holdem, settings.chip_cents
        check_range("seats", settings.seats, 2, MAX_SEATS)
        if rules.limit not in BettingLimit.values():
            raise bad_setting("holdem.limit", "must be no-limit, pot-limit or fixed-limit")
        check_stake("holdem.small_blind_cents", rules.small_blind_cents, chip, chip)
        check_stake("holdem.big_blind_cents", rules.big_blind_cents, rules.small_blind_cents, chip)
        check_stake("holdem.ante_cents", rules.ante_cents, 0, chip)
        if rules.big_blind_ante:
            raise bad_setting("holdem.big_blind_ante", "is only for tournaments")
        check_range("holdem.max_raises", rules.max_raises, 0, MAX_RAISES)
        if straddle_cents := rules.straddle_cents:
            if rules.limit == FIXED_LIMIT:
                raise bad_setting("holdem.straddle_cents", "must be 0 in fixed-limit")
            check_stake("holdem.straddle_cents", straddle_cents, 2 * rules.big_blind_cents, chip)
        check_range("holdem.rake_basis_points", rules.rake_basis_points, 0, MAX_RAKE_BASIS_POINTS)
        least_cap_cents = chip if rules.rake_basis_points else 0
        check_stake("holdem.rake_cap_cents", rules.rake_cap_cents, least_cap_cents, chip)
        least_buy_in_cents = rules.ante_cents + rules.big_blind_cents
        check_stake("min_buy_in_cents", settings.min_buy_in_cents, least_buy_in_cents, chip)

    def least_stack_cents(self, settings: TableSettings) -> int:
        """The ante is dead money, so it takes one chip more to have a stake in the pot."""
        return settings.holdem.ante_cents + settings.chip_cents

    def plan(self, settings: TableSettings, seated: Sequence[Sitting]) -> TableEvent | None:
        if settings.tournament_id:
            # Whoever has a chip is dealt in, present or not.
            ready = [sitting for sitting in seated if sitting.stack_cents]
        else:
            ready = [sitting for sitting in seated if sitting.ready]
        if len(ready) < 2:
            return None
        event = TableEvent()
        if settings.tournament_id:
            self.line_up_tournament(event.hand_started.holdem, ready)
        else:
            self.line_up(event.hand_started.holdem, settings.holdem, ready, seated)
        return event

    def begin(self, event: TableEvent) -> Hand:
        started = event.hand_started
        played = HoldemHand.begin(started)
        if not (source := started.settings.cards):
            return played
        seats = {player.sitting: player.seat for player in started.holdem.players}
        keyed = source == CARD_SOURCE_KEYED
        return (KeyedHoldem if keyed else PhysicalHoldem)(played, keyed, seats, event.version)

    def finish(self, hand: Hand) -> None:
        played = _played(hand)
        self.remember(played.start, played.places)

    def misdealt(self, hand: Hand) -> None:
        self.misdealt_start = _played(hand).start.SerializeToString().hex()

    def owes_blind(self, sitting: int, hand: Hand | None, rules_version: int) -> bool:
        if rules_version < 2:
            return False
        if hand is None:
            return sitting in self.owe_dead_blind
        onlookers = _played(hand).start.onlookers
        return any(each.sitting == sitting and each.owes_dead_blind for each in onlookers)

    def action_behind(self, event: TableEvent, opening: TableEvent) -> Action:
        return action_behind(event)

    def base_stake_cents(self, settings: TableSettings) -> int:
        return settings.holdem.big_blind_cents

    def starters(self, started: HandStarted) -> Sequence[Starter]:
        return started.holdem.players

    def stakers(self, events: Iterable[TableEvent]) -> list[int]:
        return [each.sitting for event in events for each in event.hand_started.holdem.players]

    def staked_cents(self, showdown: Showdown) -> int:
        return sum([pot.amount_cents for pot in showdown.holdem.pots])

    def showdown_fault(self, settings: TableSettings, showdown: Showdown) -> str | None:
        if showdown.house_cents < 0:
            return "The rake is below zero"
        if any(result.held_cents for result in showdown.results):
            return "A Hold'em win is never held"
        return self.claim_fault(settings, showdown)

    def claim_fault(self, settings: TableSettings, showdown: Showdown) -> str | None:
        return bad_beat_fault(settings, showdown)


def _played(hand: Hand) -> HoldemHand:
    return hand.inner if isinstance(hand, PhysicalHoldem) else cast(HoldemHand, hand)
