"""One round, from the first bet to the showdown.

    bets or passes -> "rien ne va plus" -> three cards each -> bet 1 rides or comes back
    -> first common card -> bet 2 rides or comes back -> second common card -> showdown

Players answer each of the three decisions in any order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from croupier.cards.ranking import category
from croupier.games.game import Option
from croupier.games.grand_prix import deal
from croupier.games.grand_prix.bets import BETS, check_bets
from croupier.games.grand_prix.pay_table import already_wins
from croupier.games.grand_prix.payouts import FinalHand, Payout, pay_round
from croupier.games.grand_prix.progressive import progressive_claim
from croupier.games.grand_prix.reasons import GrandPrixReason
from croupier.games.reasons import TableReason
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.action_pb2 import (
    ACTION_KIND_LET_IT_RIDE,
    ACTION_KIND_PASS,
    ACTION_KIND_PLACE_BETS,
    ACTION_KIND_WITHDRAW,
    Action,
    ActionKind,
)
from croupier.v1.cards_pb2 import HandCategory
from croupier.v1.events_pb2 import VOID_CAUSE_NO_BETS, HandVoided, Showdown, TableEvent
from croupier.v1.grand_prix_pb2 import GrandPrixResult, RoundPassed
from croupier.v1.table_pb2 import TableSettings, TableView

ENTROPY_BYTES = range(16, 33)

_RIDE_OR_WITHDRAW = {
    bet: (Option(ACTION_KIND_LET_IT_RIDE, bet=bet), Option(ACTION_KIND_WITHDRAW, bet=bet))
    for bet in (1, 2)
}


@lru_cache(maxsize=1024)
def _bet_or_pass(least_cents: int, most_cents: int, all_in: bool) -> tuple[Option, ...]:
    return Option(ACTION_KIND_PLACE_BETS, least_cents, most_cents, all_in), Option(ACTION_KIND_PASS)


@lru_cache(maxsize=16)
def _decision_on(kind: ActionKind.ValueType, bet: int) -> Action:
    return Action(kind=kind, bet=bet)


@dataclass(slots=True)
class Stakes:
    """What one player has on the layout."""

    bet_cents: int
    five_card_bonus_cents: int
    three_card_bonus_cents: int
    entropy: bytes
    progressive_cents: int = 0
    withdrawn: tuple[int, ...] = ()
    place: int = 0  # in the deal, once bets are closed

    @property
    def bets_in_play(self) -> int:
        return BETS - len(self.withdrawn)

    @property
    def total_cents(self) -> int:
        bonuses_cents = self.five_card_bonus_cents + self.three_card_bonus_cents
        return self.bet_cents * self.bets_in_play + bonuses_cents + self.progressive_cents


@dataclass(slots=True)
class Round:
    settings: TableSettings
    commitment: bytes
    shuffle_version: int
    rules_version: int
    stack_cents: dict[int, int]  # of all who may bet, in seat order
    decision: int
    waiting_for: list[int]
    stakes: dict[int, Stakes] = field(default_factory=dict)
    bets_closed: bool = False
    open_bet: int = 0  # 0 before the deal; then 1, 2, and 3 once nothing is left to decide
    board: bytes = b""

    @property
    def entropy(self) -> list[bytes] | None:
        return [stakes.entropy for stakes in self.stakes.values()] if self.bets_closed else None

    @property
    def cards_needed(self) -> int:
        return deal.cards_needed(len(self.stakes))

    @property
    def hides_time_outs(self) -> bool:
        return self.open_bet > 0

    def options(self, sitting: int) -> tuple[Option, ...]:
        if self.open_bet:
            return _RIDE_OR_WITHDRAW[self.open_bet]
        rules, chip_cents = self.settings.grand_prix, self.settings.chip_cents
        stack_cents = self.stack_cents[sitting]
        most_cents = min(rules.max_bet_cents, stack_cents // (BETS * chip_cents) * chip_cents)
        return _bet_or_pass(rules.min_bet_cents, most_cents, most_cents * BETS == stack_cents)

    def act(self, sitting: int, action: Action) -> TableEvent:
        kind = action.kind
        if kind in (ACTION_KIND_WITHDRAW, ACTION_KIND_LET_IT_RIDE):
            return self._ride_or_withdraw(sitting, action.bet, kind == ACTION_KIND_LET_IT_RIDE)
        if kind == ACTION_KIND_PLACE_BETS:
            return self._place_bets(sitting, action)
        if kind == ACTION_KIND_PASS and not self.bets_closed:
            return TableEvent(sitting=sitting, round_passed=RoundPassed())
        raise Refused(TableReason.ACTION_NOT_ALLOWED)

    def _place_bets(self, sitting: int, action: Action) -> TableEvent:
        if self.bets_closed:
            raise Refused(GrandPrixReason.BETS_CLOSED)
        bets, entropy = action.bets_cents[:], action.entropy
        if len(bets) != BETS or not bets[0] == bets[1] == bets[2]:
            raise Refused(GrandPrixReason.UNEQUAL_BETS)
        five, three = action.five_card_bonus_cents, action.three_card_bonus_cents
        progressive, stack_cents = action.progressive_cents, self.stack_cents[sitting]
        check_bets(self.settings, bets[0], five, three, progressive)
        total_cents = BETS * bets[0] + five + three + progressive
        if total_cents > stack_cents:
            detail = f"{format_money(total_cents)} against {format_money(stack_cents)}"
            raise Refused(GrandPrixReason.BETS_OVER_STACK, detail)
        if action.commitment != self.commitment:
            raise Refused(GrandPrixReason.WRONG_COMMITMENT)
        if len(entropy) not in ENTROPY_BYTES:
            raise Refused(GrandPrixReason.BAD_ENTROPY, f"not {len(entropy)}")
        event = TableEvent()
        placed = event.bets_placed
        event.sitting, placed.bet_cents, placed.entropy = sitting, bets[0], entropy
        placed.five_card_bonus_cents, placed.three_card_bonus_cents = five, three
        if progressive:
            placed.progressive_cents = progressive
        return event

    def _ride_or_withdraw(self, sitting: int, bet: int, rides: bool) -> TableEvent:
        if bet == BETS:
            raise Refused(GrandPrixReason.THIRD_BET_STAYS)
        if not self.open_bet:
            raise Refused(GrandPrixReason.BET_NOT_OPEN, "no cards are dealt yet")
        if bet != self.open_bet:
            raise Refused(GrandPrixReason.BET_NOT_OPEN, f"it is bet {self.open_bet}, not {bet}")
        event = TableEvent()
        event.sitting = sitting
        if rides:
            event.bet_let_ride.bet = bet
        else:
            withdrawn = event.bet_withdrawn
            withdrawn.bet, withdrawn.amount_cents = bet, self.stakes[sitting].bet_cents
        return event

    def action_behind(self, event: TableEvent) -> Action:
        return action_behind(event, self.commitment)

    def default_action(self, sitting: int, deck: bytes, *, timed_out: bool = True) -> Action:
        if not self.open_bet:
            return Action(kind=ACTION_KIND_PASS)
        wins = already_wins(self.cards(sitting, deck) + self.board)
        kind = ACTION_KIND_LET_IT_RIDE if wins else ACTION_KIND_WITHDRAW
        return Action(kind=kind, bet=self.open_bet)

    def advance(self, deck: bytes) -> TableEvent | None:
        if not self.stakes:
            return TableEvent(hand_voided=HandVoided(cause=VOID_CAUSE_NO_BETS))
        event = TableEvent()
        if not self.bets_closed:
            event.bets_closed.SetInParent()
        elif not self.open_bet:
            dealt = event.cards_dealt
            dealt.sittings.extend(list(self.stakes))
            dealt.cards_each = deal.CARDS_EACH
            if self.rules_version >= 2:
                dealt.dealer_cards = deal.CARDS_EACH
        elif face_down := deal.common_cards(deck, len(self.stakes))[len(self.board) :]:
            event.cards_dealt.board_cards = face_down[:1]
            if self.rules_version >= 2 and not self.board:
                event.cards_dealt.set_aside = 1
        else:
            return None
        return event

    def hands_to_rank(self, deck: bytes) -> list[bytes]:
        return [self.cards(sitting, deck) + self.board for sitting in self.stakes]

    def showdown(self, deck: bytes, ranks: Sequence[int]) -> TableEvent:
        hands = [
            FinalHand(
                stakes.bet_cents,
                stakes.bets_in_play,
                stakes.five_card_bonus_cents,
                stakes.three_card_bonus_cents,
                deal.hand_at(deck, stakes.place),
                rank,
                stakes.progressive_cents,
            )
            for stakes, rank in zip(self.stakes.values(), ranks, strict=True)
        ]
        payouts = pay_round(self.settings, hands)
        event = TableEvent()
        showdown = event.showdown
        showdown.board = self.board
        showdown.house_cents = -sum([payout.net_cents + payout.held_cents for payout in payouts])
        add_result, add_player = showdown.results.add, showdown.grand_prix.players.add
        for sitting, hand, payout in zip(self.stakes, hands, payouts, strict=True):
            _fill_in(add_result(), add_player(), sitting, hand, payout)
        jackpot_id = self.settings.jackpot_id
        if jackpot_id and (claim := progressive_claim(jackpot_id, showdown)):
            showdown.jackpot.CopyFrom(claim)
        return event

    def evolve(self, event: TableEvent) -> None:
        sitting = event.sitting
        match event.WhichOneof("fact"):
            case "bet_withdrawn":
                self.stakes[sitting].withdrawn += (self.open_bet,)
            case "bets_placed":
                placed = event.bets_placed
                bonuses = placed.five_card_bonus_cents, placed.three_card_bonus_cents
                self.stakes[sitting] = Stakes(
                    placed.bet_cents, *bonuses, placed.entropy, placed.progressive_cents
                )
            case "cards_dealt":
                self._open_next_bet(event)
            case "bets_closed":
                self._close_bets()
        if sitting:
            self.waiting_for.remove(sitting)

    def _close_bets(self) -> None:
        self.bets_closed = True
        self.stakes = self._stakes_in_seat_order()
        for place, stakes in enumerate(self.stakes.values()):
            stakes.place = place

    def _open_next_bet(self, event: TableEvent) -> None:
        self.board += event.cards_dealt.board_cards
        self.open_bet += 1
        if self.open_bet < BETS:
            self.decision, self.waiting_for = event.version, list(self.stakes)

    def _stakes_in_seat_order(self) -> dict[int, Stakes]:
        return {s: self.stakes[s] for s in self.stack_cents if s in self.stakes}

    def holds(self, sitting: int) -> bool:
        return sitting in self.stakes

    def staked_cents(self, sitting: int) -> int:
        return self.stakes[sitting].total_cents

    def cards(self, sitting: int, deck: bytes) -> bytes:
        return deal.hand_at(deck, self.stakes[sitting].place) if self.open_bet else b""

    def showable_places(self) -> dict[int, tuple[int, ...]]:
        return {}

    def show(self, view: TableView) -> None:
        if self.open_bet:
            set_aside = view.grand_prix.set_aside = bool(self.board)
            view.grand_prix.dealer_face_down = deal.CARDS_EACH - set_aside - len(self.board)
        view.board = self.board
        view.grand_prix.bets_closed = self.bets_closed
        for sitting, stakes in self._stakes_in_seat_order().items():
            view.grand_prix.players.add(
                sitting=sitting,
                bets_cents=[
                    0 if bet in stakes.withdrawn else stakes.bet_cents for bet in (1, 2, 3)
                ],
                five_card_bonus_cents=stakes.five_card_bonus_cents,
                three_card_bonus_cents=stakes.three_card_bonus_cents,
                progressive_cents=stakes.progressive_cents,
            )


def action_behind(event: TableEvent, commitment: bytes) -> Action:
    """The action that gives this event, in the round with this commitment."""
    match event.WhichOneof("fact"):
        case "bet_withdrawn":
            return _decision_on(ACTION_KIND_WITHDRAW, event.bet_withdrawn.bet)
        case "bet_let_ride":
            return _decision_on(ACTION_KIND_LET_IT_RIDE, event.bet_let_ride.bet)
        case "bets_placed":
            # Setting fields is quicker than passing them to a constructor.
            action, placed = Action(), event.bets_placed
            action.kind = ACTION_KIND_PLACE_BETS
            action.bets_cents.extend([placed.bet_cents] * BETS)
            action.five_card_bonus_cents = placed.five_card_bonus_cents
            action.three_card_bonus_cents = placed.three_card_bonus_cents
            action.progressive_cents = placed.progressive_cents
            action.commitment, action.entropy = commitment, placed.entropy
            return action
        case "round_passed":
            return Action(kind=ACTION_KIND_PASS)
    raise Refused(TableReason.ACTION_NOT_ALLOWED)


def _fill_in(
    result: Showdown.Result,
    player: GrandPrixResult.Player,
    sitting: int,
    hand: FinalHand,
    payout: Payout,
) -> None:
    result.sitting = player.sitting = sitting
    result.net_cents, result.cards, result.rank = payout.net_cents, hand.cards, hand.rank
    result.category = HandCategory.ValueType(category(hand.rank))
    player.bet_cents, player.bets_in_play = hand.bet_cents, hand.bets_in_play
    player.bets_net_cents = payout.bets_net_cents
    if payout.held_cents or payout.over_cap_cents:
        result.held_cents, player.over_cap_cents = payout.held_cents, payout.over_cap_cents
    if hand.five_card_bonus_cents:
        player.five_card_bonus_cents = hand.five_card_bonus_cents
        player.five_card_bonus_net_cents = payout.five_card_bonus_net_cents
    if hand.three_card_bonus_cents:
        player.three_card_bonus_cents = hand.three_card_bonus_cents
        player.three_card_bonus_net_cents = payout.three_card_bonus_net_cents
    if hand.progressive_cents:
        player.progressive_cents, player.envy_cents = hand.progressive_cents, payout.envy_cents
        player.progressive_net_cents = payout.progressive_net_cents
