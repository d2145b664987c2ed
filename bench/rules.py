"""Three engines play the same hands in memory. The decisions are made before the clock starts."""

from collections.abc import Callable, Sequence
from functools import partial

from pokerfast import FastHand
from pokerkit import Automation, NoLimitTexasHoldem

from bench.hands import BIG_BLIND, SMALL_BLIND, STACKS, Script, TableDriver, write_scripts
from bench.results import Comparison, Results
from bench.rounds import InvalidRun, RunLength, Side, interleave, seconds_to_exhaust
from croupier.cards.card import format_cards
from croupier.v1.action_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK, ACTION_KIND_FOLD
from croupier.v1.events_pb2 import TableEvent

# An action's kind, what it puts in, and what the player then has in on the street.
Move = tuple[int, int, int]

_STAYS = (ACTION_KIND_CHECK, ACTION_KIND_CALL)
_NO_LIMIT = NoLimitTexasHoldem(tuple(Automation), True, 0, (SMALL_BLIND, BIG_BLIND), BIG_BLIND)


def rules_alone(length: RunLength) -> Results:
    scripts = write_scripts(length.size(1_500, 20))
    ours, pokerkit, pokerfast = interleave(
        length, _croupier(scripts), pokerkit_alone(scripts), _pokerfast(scripts)
    )
    work = "Rules alone, actions a second"
    yield Comparison(work, "PokerKit", ours, pokerkit, goal=15)
    yield Comparison(work, "pokerfast, which keeps no events", ours, pokerfast)


def pokerkit_alone(scripts: Sequence[Script]) -> Side:
    """Times PokerKit. It deals its own cards, which spares it the checks on cards given to it."""
    hands = [*map(_moves, scripts)]

    def play(moves: list[Move]) -> None:
        state = _NO_LIMIT(STACKS, len(STACKS))
        for kind, _, total_cents in moves:
            if kind == ACTION_KIND_FOLD:
                state.fold()
            elif kind in _STAYS:
                state.check_or_call()
            else:
                state.complete_bet_or_raise_to(total_cents)
        if state.status:
            raise InvalidRun("PokerKit did not finish a hand")

    return lambda _: _actions_in(scripts) / seconds_to_exhaust(map(play, hands))


def _croupier(scripts: Sequence[Script]) -> Side:
    def play(driver: TableDriver, script: Script) -> list[TableEvent]:
        return driver.play_hand(script.secret, iter(script.actions).__next__)

    if [*map(partial(play, TableDriver()), scripts)] != [script.events for script in scripts]:
        raise InvalidRun("Croupier played a hand in another way")
    return lambda _: (
        _actions_in(scripts) / seconds_to_exhaust(map(partial(play, TableDriver()), scripts))
    )


def _pokerfast(scripts: Sequence[Script]) -> Side:
    hands = [*map(_pokerfast_hand, scripts)]
    for play, script in zip(hands, scripts, strict=True):
        nets = {result.sitting: result.net_cents for result in script.events[-1].showdown.results}
        payoffs = zip(play(), _in_dealing_order(script), strict=True)
        # It gives all of a pot's odd chips to one winner.
        if any(abs(payoff - nets[sitting]) >= len(STACKS) for payoff, sitting in payoffs):
            raise InvalidRun("pokerfast paid a hand in another way")
    return lambda _: _actions_in(scripts) / seconds_to_exhaust(play() for play in hands)


def _pokerfast_hand(script: Script) -> Callable[[], list[int]]:
    hole = [format_cards(script.hole_cards[sitting]) for sitting in _in_dealing_order(script)]
    board, moves = [format_cards(bytes([card])) for card in script.board], _moves(script)

    def play() -> list[int]:
        hand = FastHand.for_cards(STACKS, hole, board, SMALL_BLIND, BIG_BLIND)
        for kind, cents, _ in moves:
            if kind == ACTION_KIND_FOLD:
                hand.fold()
            elif kind == ACTION_KIND_CHECK:
                hand.check()
            elif kind == ACTION_KIND_CALL:
                hand.call()
            else:
                hand.bet_or_raise(cents)
        payoffs: list[int] = hand.state.payoffs
        return payoffs

    return play


def _moves(script: Script) -> list[Move]:
    acts = (event.player_acted for event in script.events if event.HasField("player_acted"))
    return [(act.kind, act.amount_cents, act.total_cents) for act in acts]


def _in_dealing_order(script: Script) -> list[int]:
    return [player.sitting for player in script.events[0].hand_started.holdem.players]


def _actions_in(scripts: Sequence[Script]) -> int:
    return sum(len(script.actions) for script in scripts)
