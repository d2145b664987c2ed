"""Writes a hand that a table dealt as a PHH hand, in cents or in a tournament's chips."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import rtoml

from croupier.cards.card import format_cards
from croupier.enum_words import enum_word
from croupier.games.deck import Deck
from croupier.games.holdem.betting import BET, FIXED_LIMIT, FOLD, POT_LIMIT, RAISE, Betting, Stakes
from croupier.games.holdem.blinds import DEAD_BETS, Due
from croupier.games.holdem.hand import HoldemHand
from croupier.games.physical.corrected import as_corrected
from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.phh.posts import folds_at_once
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.holdem_pb2 import FORCED_BET_POST, PlayerActed
from croupier.v1.jackpot_pb2 import JackpotPrizeKind
from croupier.v1.physical_pb2 import CardSource


def write_hand(
    events: Sequence[TableEvent],
    hole_cards: Mapping[int, bytes] | Deck,
    players: Mapping[int, str] | None = None,
) -> str:
    """The TOML of one hand, from its start to its showdown.

    Cards and names are by sitting. The deck of a shuffled hand will do for its cards.
    """
    started, showdown = events[0].hand_started, events[-1].showdown
    if source := started.settings.cards:
        events = list(as_corrected(events, showdown))
    hand, dealt_in = HoldemHand.begin(started), started.holdem.players[:]
    nets = {result.sitting: result.net_cents for result in showdown.results}
    due, posts = hand.unposted[:], _posts(hand)
    played = list(_actions(hand, events, posts))
    actions = [*_deals(hand, hole_cards), *played, *_shows(hand, events)]
    unit = _unit(hand)
    fields = _stakes(hand.betting.stakes, unit) | _forced_bets(hand, due, posts, actions)
    fields["starting_stacks"] = [player.stack_cents // unit for player in dealt_in]
    fields["actions"] = actions
    fields["finishing_stacks"] = [
        (player.stack_cents + nets[player.sitting]) // unit for player in dealt_in
    ]
    if players is not None:
        fields["players"] = [players[player.sitting] for player in dealt_in]
    fields["seats"] = [player.seat for player in dealt_in]
    fields["seat_count"] = started.settings.seats
    fields["hand"] = events[0].hand
    fields["_table"] = events[0].table_id
    fields["_time_ms"] = events[0].time_ms
    if hand.in_tournament:
        fields["_tournament"] = started.settings.tournament_id
    if source:
        fields["_cards"] = enum_word(CardSource, source)
    fields["_unit"] = "chips" if hand.in_tournament else "cents"
    fields["_chip"] = started.settings.chip_cents // unit
    fields["_rake"] = showdown.house_cents
    if showdown.HasField("jackpot"):
        fields["_jackpot"] = showdown.jackpot.jackpot_id
        fields["_jackpot_drop"] = showdown.jackpot.drop_cents
    if hits := {
        hit.sitting: enum_word(JackpotPrizeKind, hit.kind) for hit in showdown.jackpot.hits
    }:
        fields["_jackpot_prizes"] = [hits.get(player.sitting, "") for player in dealt_in]
    return rtoml.dumps(fields)


def _unit(hand: HoldemHand) -> int:
    """How many of the table's cents are written as 1."""
    return CENTS_A_CHIP if hand.in_tournament else 1


def _stakes(stakes: Stakes, unit: int) -> dict[str, Any]:
    small, big = stakes.small_bet_cents // unit, stakes.big_bet_cents // unit
    if stakes.limit == FIXED_LIMIT:
        bets = {"small_bet": small, "big_bet": big}
        return {"variant": "FT", **bets, "_max_raises": stakes.max_raises}
    # The format has no pot-limit hold'em, and every pot-limit hand is a legal no-limit one.
    note = {"_pot_limit": True} if stakes.limit == POT_LIMIT else {}
    return {"variant": "NT", "min_bet": small, **note}


def _posts(hand: HoldemHand) -> dict[int, int]:
    """By place, the live bets that cannot be written as blinds. `posts.py` says what is done."""
    live = [due for due in hand.unposted if due[1] not in DEAD_BETS]
    if len(hand.places) == 2 and live[0][2] == live[1][2]:
        # Heads-up with equal blinds, PokerKit would have the button act last.
        return {1: live[0][2]}
    return {place: cents for place, kind, cents in live if kind == FORCED_BET_POST}


def _forced_bets(
    hand: HoldemHand, due: list[Due], posts: dict[int, int], actions: list[str]
) -> dict[str, Any]:
    """The fields for antes and blinds, a dead blind as an ante. `hand` has been played out."""
    count = len(hand.places)
    antes, blinds = [0] * count, [0] * count
    for place, kind, cents in due:
        if kind in DEAD_BETS:
            # PHH takes antes first, and a big-blind ante is only what the blind leaves.
            is_after_blind = hand.rules.big_blind_ante
            antes[place] += hand.betting.players[place].dead_cents if is_after_blind else cents
        elif place not in posts:
            blinds[place] = cents
    for place, cents in posts.items():
        if folds_at_once(actions, place):
            blinds[place] = _live_part(hand, cents, blinds)
            antes[place] += cents - blinds[place]
    lists = {"antes": antes, "blinds_or_straddles": blinds}
    if posts:
        lists["_posts"] = [posts.get(place, 0) for place in range(count)]
    step, unit = -1 if count == 2 else 1, _unit(hand)
    written = {key: [each // unit for each in cents[::step]] for key, cents in lists.items()}
    # In a tournament, one who cannot cover the ante wins only as much of each other's.
    is_matched = hand.in_tournament and hand.rules.ante_cents > 0 and not hand.rules.big_blind_ante
    return {"ante_trimming_status": is_matched} | written


def _live_part(hand: HoldemHand, post_cents: int, blinds: list[int]) -> int:
    """How much of a folded post stays a blind, so that an all-in for less cannot win all of it.

    It is less than the blind who acts last has paid, so readers start the betting where it started.
    """
    betting, last = hand.betting, hand.last_blind
    if betting.live == 1 or all(p.folded or p.staked_cents >= post_cents for p in betting.players):
        return 0
    return min(post_cents, min(blinds[last], betting.players[last].staked_cents) - _unit(hand))


def _deals(hand: HoldemHand, cards: Mapping[int, bytes] | Deck) -> list[str]:
    """`hand` has been played out."""
    if isinstance(cards, Deck):
        if not hand.dealt:
            raise ValueError("the hand has no deal")
        deck = cards.cards(hand)
        cards = {sitting: hand.cards(sitting, deck) for sitting in hand.places}
    # A keyed hand that was never turned up is not known.
    return [
        f"d dh p{place + 1} {format_cards(cards[sitting]) or '????'}"
        for sitting, place in hand.places.items()
    ]


def _actions(
    hand: HoldemHand, events: Sequence[TableEvent], posts: dict[int, int]
) -> Iterator[str]:
    names = {sitting: f"p{place + 1}" for sitting, place in hand.places.items()}
    # Those whose first turn is still to come, in the order of play.
    waiting = [(hand.last_blind + step) % len(names) for step in range(1, len(names) + 1)]
    for event in events:
        fact = event.WhichOneof("fact")
        if fact == "player_acted":
            yield f"{names[event.sitting]} {_verb(hand, event.player_acted)}"
        elif fact == "cards_dealt":
            if board_cards := event.cards_dealt.board_cards:
                yield f"d db {format_cards(board_cards)}"
        elif fact == "hands_shown":
            for shown in event.hands_shown.hands:
                yield f"{names[shown.sitting]} sm {format_cards(shown.cards)}"
        elif fact != "blind_posted":
            continue
        hand.evolve(event)
        if posts and hand.dealt:
            # A poster with no decision to make is not asked, but an action must pay the post.
            yield from (f"p{p + 1} cc" for p in _passed_over(hand.betting, waiting) if p in posts)


def _passed_over(betting: Betting, waiting: list[int]) -> Iterator[int]:
    """Takes from `waiting` all places up to the one whose turn it is, and gives those before it."""
    while waiting:
        place = waiting.pop(0)
        if betting.players[place] is betting.turn:
            return
        yield place


def _verb(hand: HoldemHand, acted: PlayerActed) -> str:
    betting, kind = hand.betting, acted.kind
    if kind not in (BET, RAISE):
        return "f" if kind == FOLD else "cc"
    # A raise that nobody can match comes to the same as a call, and other readers refuse it.
    others = [p for p in betting.players if not p.folded and p is not betting.turn]
    can_be_matched = any(p.bet_cents + p.stack_cents > betting.bet_cents for p in others)
    total = acted.total_cents // _unit(hand)
    return f"cbr {total}" if can_be_matched else "cc"


def _shows(hand: HoldemHand, events: Sequence[TableEvent]) -> Iterator[str]:
    if hand.shown or hand.betting.live == 1:
        return
    showdown = events[-1].showdown
    results = showdown.results[:]
    if showdown.card_source:
        # At a keyed table players choose in turn, and one whom all others muck to is not asked.
        by_sitting = {result.sitting: result for result in results}
        results = [by_sitting[e.sitting] for e in events if e.HasField("show_chosen")] or results
    for result in results:
        place = hand.places[result.sitting]
        if not hand.betting.players[place].folded:
            yield f"p{place + 1} sm {format_cards(result.cards)}".rstrip()
