"""Seeded random play at one table, where anyone may try anything at any time."""

import random
from contextlib import suppress

from croupier.games.table import chips, house, pit, play, seating
from croupier.games.table.settings import check_settings
from croupier.refusals import Refused
from croupier.v1.action_pb2 import (
    ACTION_KIND_BET,
    ACTION_KIND_FOLD,
    ACTION_KIND_LET_IT_RIDE,
    ACTION_KIND_PLACE_BETS,
    ACTION_KIND_RAISE,
    ACTION_KIND_WITHDRAW,
    Action,
    ActionKind,
)
from croupier.v1.events_pb2 import VOID_CAUSE_SUPERVISOR
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_OPEN,
    TABLE_STATUS_PAUSED,
    TableSettings,
)
from tests.games.driver import TableDriver
from tests.games.holdem.driver import holdem_settings

_SIZED = (ACTION_KIND_BET, ACTION_KIND_RAISE, ACTION_KIND_PLACE_BETS)


def any_holdem(choose, chip):
    small, big = choose.choice([(1, 2), (2, 5), (2, 2)])
    limit = choose.randint(1, 3)
    return holdem_settings(
        blinds=(small * chip, big * chip),
        limit=limit,
        ante_cents=choose.choice([0, 0, chip]),
        straddle_cents=choose.choice([0, 0, 2 * big * chip]) if limit < 3 else 0,
        rake_basis_points=choose.choice([0, 500]),
        rake_cap_cents=4 * chip,
        everyone_shows=choose.random() < 0.2,
        seats=choose.choice([2, 3, 4, 6, 6, 10]),
        chip_cents=chip,
        max_buy_in_cents=150 * chip,
    )


def any_grand_prix(choose, chip):
    settings = TableSettings()
    settings.CopyFrom(any_holdem(choose, chip))
    rules = settings.grand_prix
    rules.min_bet_cents, rules.max_bet_cents = choose.randint(1, 3) * chip, 20 * chip
    rules.pays.extend([1000, 200, 50, 11, 8, 5, 3, 2, 1])
    rules.approval_threshold_cents = choose.choice([0, 30 * chip])
    settings.seats, settings.min_buy_in_cents = choose.randint(1, 7), 10 * chip
    return settings


class RandomPlay(TableDriver):
    def __init__(self, any_settings, seed):
        choose = random.Random(seed)
        self.any_settings, self.chip = any_settings, choose.choice([1, 5])
        super().__init__(any_settings(choose, self.chip), seed)
        self.weights = {
            self.take_turn: 100,
            self.try_any_action: 25,
            self.arrive: 8,
            self.buy_chips: 14,
            self.answer_buy_in: 14,
            self.sit_out: choose.choice([1, 4]),
            self.sit_in: 8,
            self.leave: choose.choice([0.5, 2]),
            self.let_time_pass: 2,
            self.supervise: 1,
            self.set_the_clock: 0.5,
        }

    def step(self):
        (doing,) = self.random.choices(list(self.weights), list(self.weights.values()))
        doing()

    def attempt(self, command, *arguments, **options):
        with suppress(Refused):
            self.do(command(self.table, *arguments, **options))

    def anyone(self):
        return self.random.choice([*self.table.sittings, 0])

    def maybe(self):
        return self.random.random() < 0.5

    def action(self, kind, cents, bet):
        """Each kind reads only its own fields, so one shape does for both games."""
        return Action(
            kind=kind,
            amount_cents=cents,
            bets_cents=[cents] * 3,
            commitment=self.table.commitment,
            entropy=self.random.randbytes(16),
            bet=bet,
        )

    def take_turn(self):
        hand, choose = self.table.hand, self.random
        if hand is None or self.table.status == TABLE_STATUS_PAUSED:
            self.wait(self.table.settings.between_hands_ms)
            return
        sitting = choose.choice(list(hand.waiting_for))
        options = hand.options(sitting)
        weights = [1 if option.kind == ACTION_KIND_FOLD else 3 for option in options]
        (option,) = choose.choices(options, weights)
        least, most = option.min_cents, option.max_cents
        cents = choose.choice([least] * 6 + [most, choose.randrange(least, most + 1, self.chip)])
        action = self.action(option.kind, cents, option.bet)
        self.do(play.act(self.table, sitting, hand.decision, action))

    def try_any_action(self):
        """It must be accepted if it is listed, and only then."""
        hand, choose = self.table.hand, self.random
        if hand is None or self.table.status == TABLE_STATUS_PAUSED:
            return
        sitting = choose.choice([self.anyone(), *hand.waiting_for])
        options = hand.options(sitting) if sitting in hand.waiting_for else ()
        kind = choose.choice([choose.choice(ActionKind.values()), *(o.kind for o in options)])
        edges = [cents for option in options for cents in (option.min_cents, option.max_cents)]
        cents = choose.choice([*edges, 2**62]) + choose.choice([-self.chip, -1, 0, 1, self.chip])
        bet = choose.randint(0, 3)
        is_listed = any(
            option.kind == kind
            and (kind not in _SIZED or cents in self.amounts(option))
            and (kind not in (ACTION_KIND_LET_IT_RIDE, ACTION_KIND_WITHDRAW) or option.bet == bet)
            for option in options
        )
        try:
            play.act(self.table, sitting, hand.decision, self.action(kind, cents, bet))
        except Refused:
            assert not is_listed
        else:
            assert is_listed

    def amounts(self, option):
        return range(option.min_cents, option.max_cents + 1, self.chip)

    def arrive(self):
        player_id = f"player-{self.random.randrange(14)}"
        seat = self.random.choice([0, self.random.randint(1, 11)])
        self.attempt(seating.sit, player_id, seat, wait=self.maybe(), post_blind=self.maybe())

    def buy_chips(self):
        poor = [s for s in self.table.seated if s.stack_cents < 10 * self.chip]
        sitting = self.random.choice(poor) if poor else self.table.sittings.get(self.anyone())
        if sitting:
            least, most = chips.buy_in_range(self.table, sitting, self.now_ms)
            cents = self.random.choice([least, most, most + 1, 30 * self.chip])
            self.attempt(chips.request_buy_in, sitting.id, cents, self.now_ms)

    def answer_buy_in(self):
        asking = [sitting.id for sitting in self.table.seated if sitting.buy_in_request]
        sitting = self.random.choice(asking) if asking else self.anyone()
        self.attempt(chips.close_buy_in, sitting, granted=self.random.random() < 0.9)

    def sit_out(self):
        self.attempt(seating.sit_out, self.anyone())

    def sit_in(self):
        self.attempt(seating.sit_in, self.anyone(), post_blind=self.maybe())

    def leave(self):
        self.attempt(seating.leave, self.anyone(), finish_hand=self.maybe())

    def let_time_pass(self):
        self.wait(self.random.choices([5_000, 12_000, 20_000, 700_000], [5, 5, 5, 1])[0])

    def set_the_clock(self):
        step_ms = self.random.randint(-self.now_ms // 2, self.now_ms)
        self.now_ms += step_ms
        self.do(pit.step_clock(step_ms))

    def supervise(self):
        table, choose = self.table, self.random
        if table.status != TABLE_STATUS_OPEN or table.frozen:
            self.reopen()
        elif (roll := choose.random()) < 0.3:
            statuses = [TABLE_STATUS_PAUSED, TABLE_STATUS_DRAINING, TABLE_STATUS_CLOSING]
            for status in choose.choices(statuses, [4, 2, 1], k=choose.choice([1, 1, 2])):
                self.attempt(pit.set_status, status, for_floor=self.maybe())
        elif roll < 0.55:
            self.attempt(play.void_hand, table.hand_number, self.deck, VOID_CAUSE_SUPERVISOR)
        elif roll < 0.85:
            check_settings(settings := self.any_settings(choose, self.chip))
            self.attempt(pit.change_settings, settings)
        else:
            self.do(choose.choice([pit.restart_clocks(), pit.set_frozen(True)]))

    def reopen(self):
        self.attempt(pit.set_status, TABLE_STATUS_OPEN)
        self.do(pit.set_frozen(False))

    def close(self):
        """With nobody acting any more, the clocks alone must empty the table."""
        self.attempt(pit.set_status, TABLE_STATUS_CLOSING)
        for sitting in self.table.seated:
            self.attempt(chips.close_buy_in, sitting.id, granted=True)
        while wake_ms := house.wake_ms(self.table, self.now_ms):
            self.wait(wake_ms - self.now_ms)
