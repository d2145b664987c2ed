"""What must always hold at a table of either game, whatever people do."""

from contextlib import suppress
from functools import cache

import pytest

from croupier.games.table import house, play
from croupier.games.table.snapshot import dump_table, load_table
from croupier.games.table.state import Table
from croupier.games.table.view import public_view
from croupier.refusals import Refused
from croupier.v1.action_pb2 import Action
from croupier.v1.holdem_pb2 import FORCED_BET_BIG_BLIND, FORCED_BET_POST, FORCED_BET_STRADDLE
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_OPEN, TABLE_STATUS_PAUSED
from tests.games.random_play import RandomPlay, any_grand_prix, any_holdem

STEPS = 2_500
SEEDS = [range(8), pytest.param(range(8, 200), marks=pytest.mark.long)]
NOT_CARDS = ("commitment", "secret", "entropy")
LIVE_BIG_BLINDS = (FORCED_BET_BIG_BLIND, FORCED_BET_POST, FORCED_BET_STRADDLE)

pytestmark = pytest.mark.parametrize("seeds", SEEDS, ids=["short", "long"])
both_games = pytest.mark.parametrize("game", [any_holdem, any_grand_prix])


def runs(game, seeds):
    return map(cached_run if seeds == SEEDS[0] else played_run, [game] * len(seeds), seeds)


def played_run(game, seed):
    run = RandomPlay(game, seed)
    for _ in range(STEPS):
        run.step()
        check_not_stuck(run.table, run.now_ms)
    run.close()
    return run


cached_run = cache(played_run)


def check_not_stuck(table, now_ms):
    ready = sum(sitting.ready for sitting in table.sittings.values())
    can_deal = table.status == TABLE_STATUS_OPEN and not table.frozen and ready >= 2
    if (table.hand or can_deal) and table.status != TABLE_STATUS_PAUSED:
        assert house.wake_ms(table, now_ms) is not None
        assert table.hand.waiting_for if table.hand else now_ms < table.next_hand_ms


def states(run):
    """Each event and its deck, with the table as it was just before."""
    table = Table.new(run.table.id, run.events[0].table_opened.settings)
    for fact, deck in run.history:
        yield table, fact.event, deck
        table.evolve(fact)


@both_games
def test_every_chip_bought_leaves_with_a_player_or_the_house(game, seeds):
    hands = 0
    for run in runs(game, seeds):
        assert (run.table.status, run.table.sittings) == (TABLE_STATUS_CLOSED, {})
        on_table = 0
        for table, event, _ in states(run):
            stacks = [sitting.stack_cents for sitting in table.sittings.values()]
            assert sum(stacks) == on_table
            assert all(stack >= 0 and stack % run.chip == 0 for stack in stacks)
            on_table += event.chips_bought.amount_cents - event.player_left.cash_out_cents
            on_table -= event.showdown.house_cents
            on_table -= sum(result.held_cents for result in event.showdown.results)
        assert on_table == 0
        hands += len(run.facts("showdown"))
    assert hands > 20 * len(seeds)


@both_games
def test_the_event_of_a_plain_action_shows_all_of_it(game, seeds):
    """The dealer keeps nothing else by which to tell its retry from a conflict."""
    met = set()
    for run in runs(game, seeds):
        for table, event, _ in states(run):
            for encoded in table.game.plain_actions if event.decision else ():
                action = Action.FromString(encoded)
                with suppress(Refused):
                    fact = play.act(table, event.sitting, event.decision, action)
                    assert table.hand.action_behind(fact.event) == action
                    met.add(encoded)
    assert met == run.table.game.plain_actions


@both_games
def test_replay_gives_the_same_events_and_the_same_table(game, seeds):
    """A refusal that changed anything would show here too, since it leaves no event."""
    for run in runs(game, seeds):
        assert run.replayed() == run.table


@both_games
def test_a_snapshot_between_hands_holds_the_whole_table(game, seeds):
    for run in runs(game, seeds):
        for table, event, _ in states(run):
            if event.HasField("hand_started"):
                assert load_table(dump_table(table)) == table


@both_games
def test_every_hand_ends_in_one_showdown_or_void(game, seeds):
    for run in runs(game, seeds):
        ends = [e.hand for e in run.events if e.HasField("showdown") or e.HasField("hand_voided")]
        assert ends == list(range(1, run.table.hand_number + 1))


@both_games
def test_no_event_or_view_holds_a_hidden_card(game, seeds):
    for run in runs(game, seeds):
        for table, event, deck in states(run):
            if table.hand is None or event.decision:
                continue
            hand, view = table.hand, public_view(table)
            held = [sitting for sitting in table.sittings if hand.holds(sitting)]
            hidden = {s: set(hand.cards(s, deck.cards(hand))) for s in held}
            for sitting in may_be_shown(hand, event):
                del hidden[sitting]
            public = {card for cards in (*card_fields(event), *card_fields(view)) for card in cards}
            assert not public & set().union(*hidden.values())
            assert not any(r.rank for r in event.showdown.results if not r.cards)
            assert game is any_grand_prix or deck.secret not in event.SerializeToString()


def may_be_shown(hand, event):
    if not hasattr(hand, "betting"):
        return [result.sitting for result in event.showdown.results]
    live = [player for player in hand.betting.players if not player.folded]
    if len(live) < 2 or hand.waiting_for:
        return []
    with_chips = sum(player.stack_cents > 0 for player in live)
    return [p.sitting for p in live] if with_chips < 2 or event.HasField("showdown") else []


def card_fields(message):
    for field, value in message.ListFields():
        if field.type == field.TYPE_MESSAGE:
            for part in value if field.is_repeated else [value]:
                yield from card_fields(part)
        elif field.type == field.TYPE_BYTES and field.name not in NOT_CARDS:
            yield value


def test_nobody_skips_a_big_blind_or_pays_it_twice_running(seeds):
    for run in runs(any_holdem, seeds):
        last_seat, last_payer, paid_up, was_new_game = 0, 0, set(), False
        for table, event, _ in states(run):
            if event.HasField("hand_started"):
                start, seated, posters = event.hand_started.holdem, table.seated, set()
                dealt_in = {player.sitting for player in start.players}
                order = sorted(seated, key=lambda s, seat=last_seat: (s.seat - seat - 1) % 10)
                payer = next(s for s in order if s.seat == start.big_blind_seat)
                passed = order[: order.index(payer)]
                assert payer.id != last_payer
                assert not last_seat or not any(sitting.ready for sitting in passed)
            elif event.blind_posted.kind in LIVE_BIG_BLINDS:
                posters.add(event.sitting)
            elif event.HasField("showdown"):
                assert payer.id in posters
                assert start.new_game or was_new_game or dealt_in <= paid_up | posters
                paid_up = (paid_up - {sitting.id for sitting in passed}) | dealt_in
                last_seat, last_payer, was_new_game = payer.seat, payer.id, start.new_game


def test_a_player_who_is_ready_is_dealt_in_within_one_round(seeds):
    for run in runs(any_holdem, seeds):
        waits = {}
        for table, event, _ in states(run):
            if event.HasField("hand_started"):
                left_out = {s.id for s in table.seated if s.ready}
                left_out -= {player.sitting for player in event.hand_started.holdem.players}
            elif event.HasField("showdown"):
                waits = {sitting: waits.get(sitting, 0) + 1 for sitting in left_out}
                assert max(waits.values(), default=0) < 10
