"""Grand Prix's bets, bonuses and payouts. This module is a `GameText`."""

from collections.abc import Iterator

from croupier.games.grand_prix.pay_table import Line, line_of
from croupier.narration.grand_prix import fixed_prize_cents
from croupier.v1.auditor_pb2 import GetHandResponse
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.grand_prix_pb2 import BetsPlaced, GrandPrixResult, GrandPrixSettings
from croupier_console.replay_text.phrases import Phrases, ending_of


def step(event: TableEvent, say: Phrases) -> str | None:
    player = say.player(event.sitting)
    match name := event.WhichOneof("fact"):
        case "bets_placed":
            return ", ".join(_bets(player, event.bets_placed, say))
        case "bet_let_ride" | "bet_withdrawn":
            return say(name, player=player, bet=getattr(event, name).bet)
        case "round_passed" | "bets_closed":
            return say(name, player=player)
    return None


def arithmetic(hand: GetHandResponse, say: Phrases) -> Iterator[str]:
    rules = hand.steps[0].event.hand_started.settings.grand_prix
    _, ending = ending_of(hand)
    showdown = ending.event.showdown
    for result, player in zip(showdown.results, showdown.grand_prix.players, strict=False):
        parts = "; ".join(_payout(rules, result.rank, player, say))
        yield say("payout", player=say.player(result.sitting), parts=parts)
    yield say("house", outcome=say.wins_or_loses(showdown.house_cents))


def _bets(player: str, placed: BetsPlaced, say: Phrases) -> Iterator[str]:
    yield say("bets_placed", player=player, cents=placed.bet_cents)
    if placed.five_card_bonus_cents:
        yield say("on_five_cards", cents=placed.five_card_bonus_cents)
    if placed.three_card_bonus_cents:
        yield say("on_three_cards", cents=placed.three_card_bonus_cents)
    if placed.progressive_cents:
        yield say("on_progressive", cents=placed.progressive_cents)


def _payout(
    rules: GrandPrixSettings, rank: int, player: GrandPrixResult.Player, say: Phrases
) -> Iterator[str]:
    yield say.hand(rank)
    bets = f"{player.bets_in_play} × {say.t.money(player.bet_cents)}"
    if (line := line_of(rank)) != Line.NOTHING:
        bets = say("at_odds", bets=bets, odds=say.t.number(rules.pays[line]))
    bets = f"{bets} {say.wins_or_loses(player.bets_net_cents)}"
    yield say("over_cap", bets=bets, cents=player.over_cap_cents) if player.over_cap_cents else bets
    if player.five_card_bonus_cents:
        yield say("five_card_bonus", outcome=say.wins_or_loses(player.five_card_bonus_net_cents))
    if player.three_card_bonus_cents:
        yield say("three_card_bonus", outcome=say.wins_or_loses(player.three_card_bonus_net_cents))
    if player.progressive_cents:
        yield say("progressive_costs", cents=player.progressive_cents)
        if prize_cents := fixed_prize_cents(player):
            yield say("fixed_prize", cents=prize_cents)
        if player.envy_cents:
            yield say("envy_prize", cents=player.envy_cents)
