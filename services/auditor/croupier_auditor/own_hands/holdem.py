"""Writes a Hold'em hand as Open Hand History. Pure.

It reads only the hand as the player may recall it, so it has no card that they did not see.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from croupier.cards.card import format_cards
from croupier.enum_words import enum_word
from croupier.games.physical.corrected import as_corrected
from croupier.v1 import holdem_pb2 as pb
from croupier.v1.action_pb2 import ActionKind
from croupier.v1.auditor_pb2 import GetHandResponse, HandPlayer
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.physical_pb2 import CardSource
from croupier_auditor.own_hands.tournaments import Bounty, TournamentRecord

SPEC_VERSION = "1.4.6"

_LIMITS = {pb.BETTING_LIMIT_POT_LIMIT: "PL", pb.BETTING_LIMIT_FIXED_LIMIT: "FL"}
_POSTS = {
    pb.FORCED_BET_ANTE: "Post Ante",
    pb.FORCED_BET_SMALL_BLIND: "Post SB",
    pb.FORCED_BET_BIG_BLIND: "Post BB",
    pb.FORCED_BET_STRADDLE: "Straddle",
    pb.FORCED_BET_POST: "Post Extra Blind",
    pb.FORCED_BET_DEAD_BLIND: "Post Dead",
}
_STREETS = "Preflop", "Flop", "Turn", "River"
# By the longest first level, in seconds. The format names the speeds, and leaves them to the site.
_SPEEDS = (180, "Hyper-Turbo"), (360, "Turbo")

Fields = dict[str, Any]


@dataclass(frozen=True)
class HandContext:
    """What a hand's own events do not say."""

    game_number: int
    currency: str
    # By sitting.
    names: Mapping[int, str]
    tournament: TournamentRecord | None = None
    bounties: Sequence[Bounty] = ()


def write_hand(hand: GetHandResponse, context: HandContext) -> str:
    """A hand with a showdown, and the blank line after it. A player's id is their seat."""
    events = [step.event for step in hand.steps]
    started, players = events[0].hand_started, {each.sitting: each for each in hand.players}
    showdown = next(event.showdown for event in events if event.HasField("showdown"))
    if showdown.card_source:
        events = list(as_corrected(events, showdown))
    rules, hero = started.settings.holdem, next(each for each in hand.players if each.player_id)
    fields: Fields = {
        "spec_version": SPEC_VERSION,
        "site_name": "Croupier",
        "network_name": "Croupier",
        "internal_version": "1.0.0",
        "tournament": context.tournament is not None,
        "game_number": str(context.game_number),
        "start_date_utc": _utc(events[0].time_ms),
        "table_name": hand.summary.table_id,
        "game_type": "Holdem",
        "bet_limit": {"bet_type": _LIMITS.get(rules.limit, "NL"), "bet_cap": 0},
        "table_size": started.settings.seats,
        "currency": context.currency,
        "dealer_seat": started.holdem.button_seat,
        "small_blind_amount": _amount(rules.small_blind_cents),
        "big_blind_amount": _amount(rules.big_blind_cents),
        "ante_amount": _amount(rules.ante_cents),
        "hero_player_id": hero.seat,
        "flags": [],
        "players": [
            {
                "id": each.seat,
                "seat": each.seat,
                "name": context.names[each.sitting],
                "starting_stack": _amount(each.starting_stack_cents),
            }
            for each in sorted(hand.players, key=lambda each: each.seat)
        ],
        "rounds": _rounds(events, showdown, players, hero),
        "pots": [_pot(n, pot, players) for n, pot in enumerate(showdown.holdem.pots)],
    }
    if showdown.card_source:
        # The format's flags are a fixed list, so this is a field of our own, as in PHH.
        fields["_cards"] = enum_word(CardSource, showdown.card_source)
    if record := context.tournament:
        fields["tournament_info"] = _tournament(
            hand.summary.tournament_id, record, context.currency
        )
        fields["tournament_bounties"] = [
            {"player_id": winner, "bounty_won": _amount(cents), "defeated_player_id": loser}
            for winner, loser, cents in context.bounties
        ]
    return json.dumps({"ohh": fields}) + "\n\n"


def _rounds(
    events: Sequence[TableEvent],
    showdown: Showdown,
    players: Mapping[int, HandPlayer],
    hero: HandPlayer,
) -> list[Fields]:
    rounds: list[Fields] = []
    numbers = count(1)

    def begin(street: str, cards: bytes = b"") -> None:
        rounds.append({"id": len(rounds), "street": street, "cards": _cards(cards), "actions": []})

    def add(
        sitting: int, action: str, cents: int = 0, all_in: bool = False, cards: bytes = b""
    ) -> None:
        who = {"action_number": next(numbers), "player_id": players[sitting].seat}
        what = {"action": action, "amount": _amount(cents), "is_allin": all_in}
        rounds[-1]["actions"].append(who | what | ({"cards": _cards(cards)} if cards else {}))

    begin(_STREETS[0])
    for event in events:
        posted, acted, dealt = event.blind_posted, event.player_acted, event.cards_dealt
        if posted.kind:
            add(event.sitting, _POSTS[posted.kind], posted.amount_cents, posted.all_in)
        elif acted.kind:
            # A raise's amount is what it puts in, and not the total that it makes.
            action = enum_word(ActionKind, acted.kind).title()
            add(event.sitting, action, acted.amount_cents, acted.all_in)
        elif dealt.board_cards:
            begin(_STREETS[len(rounds)], dealt.board_cards)
        elif hero.sitting in dealt.sittings:
            add(hero.sitting, "Dealt Cards", cards=hero.cards)
    if ending := list(_shows_and_mucks(events, showdown)):
        begin("Showdown")
        for sitting, action in ending:
            add(sitting, action, cards=players[sitting].cards)
    return rounds


def _shows_and_mucks(events: Sequence[TableEvent], showdown: Showdown) -> Iterator[tuple[int, str]]:
    """Hands that were turned up at an all-in are here too, where the format wants them."""
    by_choice = {event.sitting for event in events if event.HasField("hand_shown")}
    contenders = {sitting for pot in showdown.holdem.pots for sitting in pot.contenders}
    for result in showdown.results:
        if result.cards or result.sitting in by_choice:
            yield result.sitting, "Shows Cards"
        elif result.sitting in contenders and len(contenders) > 1:
            yield result.sitting, "Mucks Cards"


def _pot(number: int, pot: pb.HoldemResult.Pot, players: Mapping[int, HandPlayer]) -> Fields:
    """A bet that nobody called is in no pot. Trackers work it out from the actions."""
    return {
        "number": number,
        "amount": _amount(pot.amount_cents),
        "rake": _amount(pot.rake_cents),
        "jackpot": _amount(pot.drop_cents),
        "player_wins": [
            {"player_id": players[share.sitting].seat, "win_amount": _amount(share.amount_cents)}
            for share in pot.winners
        ],
    }


def _tournament(tournament_id: str, record: TournamentRecord, currency: str) -> Fields:
    settings = record.settings
    level_s = settings.levels[0].length_ms // 1000
    flags = {
        "SNG": not settings.starts_ms,
        "Progressive-Bounty" if settings.progressive else "Bounty": settings.bounty_cents,
        "Rebuy": settings.rebuy_level,
        "Re-Entry": settings.re_entries,
    }
    speed = next((name for longest_s, name in _SPEEDS if level_s <= longest_s), "Normal")
    return {
        "tournament_number": tournament_id,
        "name": settings.name,
        "start_date_utc": _utc(record.started_ms),
        "currency": currency,
        "buyin_amount": _amount(settings.buy_in_cents),
        "fee_amount": _amount(settings.fee_cents),
        "bounty_fee_amount": _amount(settings.bounty_cents),
        "initial_stack": settings.starting_chips,
        "type": "STT" if settings.max_entries <= settings.seats else "MTT",
        "flags": [flag for flag, applies in flags.items() if applies],
        "speed": {"type": speed, "round_time": level_s},
    }


def _amount(cents: int) -> int | float:
    """Money, or a tournament table's chips. JSON writes any amount under 10^15 cents exactly."""
    return cents / 100 if cents % 100 else cents // 100


def _cards(cards: bytes) -> list[str]:
    return [format_cards(bytes([card])) for card in cards]


def _utc(time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
