"""Grand Prix in English: bets, bonuses and payouts. This module is a `Narrator`."""

from collections.abc import Iterator, Sequence

from croupier.cards.ranking import describe
from croupier.games.grand_prix.pay_table import Line, line_of
from croupier.money import format_money as money
from croupier.narration.phrases import Deed, Seats, wins_or_loses
from croupier.tournaments.chips import Amounts
from croupier.v1.auditor_pb2 import HandStep
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.grand_prix_pb2 import BetsPlaced, GrandPrixResult, GrandPrixSettings


def deed(event: TableEvent, amounts: Amounts, *, brief: bool) -> Deed | None:
    match event.WhichOneof("fact"):
        case "bets_placed":
            return _total_bets(event.bets_placed) if brief else _each_bet(event.bets_placed)
        case "round_passed":
            return Deed("pass", "" if brief else "this round")
        case "bet_let_ride":
            return Deed("let", f"bet {event.bet_let_ride.bet} ride")
        case "bet_withdrawn":
            return Deed("withdraw", f"bet {event.bet_withdrawn.bet}")
    return None


def announcement(event: TableEvent) -> str | None:
    return "Rien ne va plus" if event.HasField("bets_closed") else None


def hand_begins(event: TableEvent) -> str:
    return f"Hand {event.hand} begins"


def house_share(showdown: Showdown) -> str | None:
    return None


def arithmetic(steps: Sequence[HandStep], seats: Seats, amounts: Amounts) -> Iterator[str]:
    rules, showdown = steps[0].event.hand_started.settings.grand_prix, steps[-1].event.showdown
    for result, player in zip(showdown.results, showdown.grand_prix.players, strict=False):
        yield f"Seat {seats[result.sitting]}: {'; '.join(_payout(rules, result, player))}"
    yield f"The house {wins_or_loses(showdown.house_cents)}"


def _total_bets(placed: BetsPlaced) -> Deed:
    bonus_cents = placed.five_card_bonus_cents + placed.three_card_bonus_cents
    bonuses = f", and {money(bonus_cents)} on bonuses" if bonus_cents else ""
    return Deed("bet", f"3 × {money(placed.bet_cents)}{bonuses}{_on_progressive(placed)}")


def _each_bet(placed: BetsPlaced) -> Deed:
    bonuses = {"five": placed.five_card_bonus_cents, "three": placed.three_card_bonus_cents}
    extras = (f", {money(cents)} on the {n}-card bonus" for n, cents in bonuses.items() if cents)
    side_bets = "".join(extras) + _on_progressive(placed)
    return Deed("place", f"three bets of {money(placed.bet_cents)}{side_bets}")


def _on_progressive(placed: BetsPlaced) -> str:
    cents = placed.progressive_cents
    return f", {money(cents)} on the progressive" if cents else ""


def _payout(
    rules: GrandPrixSettings, result: Showdown.Result, player: GrandPrixResult.Player
) -> Iterator[str]:
    line = line_of(result.rank)
    odds = "" if line == Line.NOTHING else f" at {rules.pays[line]} to 1"
    cap = f", {money(player.over_cap_cents)} being over the cap" if player.over_cap_cents else ""
    yield describe(result.rank)
    bets = f"{player.bets_in_play} × {money(player.bet_cents)}"
    yield f"{bets}{odds} {wins_or_loses(player.bets_net_cents)}{cap}"
    if player.five_card_bonus_cents:
        yield f"the five-card bonus {wins_or_loses(player.five_card_bonus_net_cents)}"
    if player.three_card_bonus_cents:
        yield f"the three-card bonus {wins_or_loses(player.three_card_bonus_net_cents)}"
    if player.progressive_cents:
        yield f"the progressive bet costs {money(player.progressive_cents)}"
        if prize_cents := fixed_prize_cents(player):
            yield f"its fixed prize is {money(prize_cents)}"
        if player.envy_cents:
            yield f"its envy prize is {money(player.envy_cents)}"
    if result.held_cents:
        yield f"{money(result.held_cents)} was held for a supervisor"


def fixed_prize_cents(player: GrandPrixResult.Player) -> int:
    return player.progressive_net_cents + player.progressive_cents - player.envy_cents
