"""A hand's events and its arithmetic, in English."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from croupier.cards.card import pretty_cards
from croupier.cards.ranking import describe
from croupier.games.grand_prix.pay_table import Line, line_of
from croupier.money import format_money as money
from croupier.v1 import action_pb2
from croupier.v1.auditor_pb2 import HandStep
from croupier.v1.events_pb2 import Showdown, TableEvent, VoidCause
from croupier.v1.grand_prix_pb2 import BetsPlaced, GrandPrixResult, GrandPrixSettings
from croupier.v1.holdem_pb2 import FORCED_BET_POST, ForcedBet, HoldemResult, PlayerActed

Seats = Mapping[int, int]


def narrate(event: TableEvent, seats: Seats) -> str:
    name = event.WhichOneof("fact") or ""
    if not event.sitting:
        return _by_the_house(event, name, seats)
    seat = seats.get(event.sitting)
    return f"{f'Seat {seat}' if seat else 'A waiting player'} {_by_a_player(event, name)}"


def arithmetic(steps: Sequence[HandStep], seats: Seats) -> Iterator[str]:
    showdown = steps[-1].event.showdown
    if showdown.HasField("holdem"):
        stakes = [each for each in steps[-2].view.sittings if each.staked_cents]
        parts = " + ".join(f"{money(each.staked_cents)} (seat {each.seat})" for each in stakes)
        yield f"Staked: {parts} = {money(steps[-2].pot_cents)}"
        yield from _pots(showdown.holdem, seats)
    elif showdown.HasField("grand_prix"):
        rules = steps[0].event.hand_started.settings.grand_prix
        for result, player in zip(showdown.results, showdown.grand_prix.players, strict=False):
            yield f"Seat {seats[result.sitting]}: {'; '.join(_payout(rules, result, player))}"
        yield f"The house {_won(showdown.house_cents)}"
    else:
        yield f"Every stake is returned: {money(steps[-2].pot_cents)} in all"


def _by_the_house(event: TableEvent, name: str, seats: Seats) -> str:
    match name:
        case "hand_started":
            button = event.hand_started.holdem.button_seat
            return f"Hand {event.hand} begins" + (
                f", with the button at seat {button}" if button else ""
            )
        case "bets_closed":
            return "Rien ne va plus"
        case "cards_dealt" if event.cards_dealt.board_cards:
            return f"The dealer turns up {pretty_cards(event.cards_dealt.board_cards)}"
        case "cards_dealt":
            dealt = event.cards_dealt
            return f"{dealt.cards_each} cards each go to {_seats(dealt.sittings, seats)}"
        case "hands_shown":
            return _shows(((each.sitting, each.cards) for each in event.hands_shown.hands), seats)
        case "showdown":
            shown = [(each.sitting, each.cards) for each in event.showdown.results if each.cards]
            return _shows(shown, seats) if shown else "The last player wins without showing"
        case "hand_voided" if event.hand_voided.cause in VoidCause.values():
            cause = _words(VoidCause.Name(event.hand_voided.cause), "VOID_CAUSE_")
            return f"The hand is void ({cause})"
        case "clock_stepped":
            step_ms = event.clock_stepped.step_ms
            way = "forward" if step_ms > 0 else "back"
            return f"The dealer's clock is set {way} by {abs(step_ms) / 1000:,.1f} s"
    return _words(name).capitalize()


def _by_a_player(event: TableEvent, name: str) -> str:
    match name:
        case "blind_posted":
            blind = event.blind_posted
            kind = "to come in" if blind.kind == FORCED_BET_POST else ForcedBet.Name(blind.kind)
            posts = f"posts {money(blind.amount_cents)} ({_words(kind, 'FORCED_BET_')})"
            return posts + _all_in(blind.all_in)
        case "player_acted":
            return _wager(event.player_acted) + _all_in(event.player_acted.all_in)
        case "bets_placed":
            return _bets(event.bets_placed)
        case "bet_let_ride":
            return f"lets bet {event.bet_let_ride.bet} ride"
        case "bet_withdrawn":
            return f"withdraws bet {event.bet_withdrawn.bet}"
        case "sat_out" if event.sat_out.timed_out:
            return "runs out of time"
        case "chips_bought":
            return f"buys {money(event.chips_bought.amount_cents)} in chips"
        case "player_left":
            return f"leaves with {money(event.player_left.cash_out_cents)}"
    return _PLAIN_DEEDS.get(name, _words(name))


_PLAIN_DEEDS = {
    "round_passed": "passes this round",
    "player_queued": "joins the list",
    "player_sat": "sits down",
    "sat_out": "sits out",
    "sat_in": "sits in",
    "leave_requested": "is to leave",
    "buy_in_requested": "asks for chips",
    "buy_in_refused": "is refused chips",
}


def _wager(acted: PlayerActed) -> str:
    return {
        action_pb2.ACTION_KIND_FOLD: "folds",
        action_pb2.ACTION_KIND_CHECK: "checks",
        action_pb2.ACTION_KIND_CALL: f"calls {money(acted.amount_cents)}",
        action_pb2.ACTION_KIND_BET: f"bets {money(acted.total_cents)}",
    }.get(acted.kind, f"raises to {money(acted.total_cents)}")


def _bets(placed: BetsPlaced) -> str:
    bonuses = {"five": placed.five_card_bonus_cents, "three": placed.three_card_bonus_cents}
    extras = (f", {money(cents)} on the {n}-card bonus" for n, cents in bonuses.items() if cents)
    return f"places three bets of {money(placed.bet_cents)}{''.join(extras)}"


def _pots(result: HoldemResult, seats: Seats) -> Iterator[str]:
    if result.returned.amount_cents:
        uncalled, seat = money(result.returned.amount_cents), seats[result.returned.sitting]
        yield f"Uncalled: {uncalled} goes back to seat {seat}"
    for number, pot in enumerate(result.pots):
        name = f"Side pot {number}" if number else "Main pot" if len(result.pots) > 1 else "Pot"
        net_cents = pot.amount_cents - pot.rake_cents
        rake = f" - {money(pot.rake_cents)} rake = {money(net_cents)}" if pot.rake_cents else ""
        shares = ", ".join(
            f"seat {seats[w.sitting]} takes {money(w.amount_cents)}" for w in pot.winners
        )
        contenders = _seats(pot.contenders, seats)
        yield f"{name}, for {contenders}: {money(pot.amount_cents)}{rake}; {shares}"


def _payout(
    rules: GrandPrixSettings, result: Showdown.Result, player: GrandPrixResult.Player
) -> Iterator[str]:
    line = line_of(result.rank)
    odds = "" if line == Line.NOTHING else f" at {rules.pays[line]} to 1"
    cap = f", {money(player.over_cap_cents)} being over the cap" if player.over_cap_cents else ""
    yield describe(result.rank)
    bets = f"{player.bets_in_play} × {money(player.bet_cents)}"
    yield f"{bets}{odds} {_won(player.bets_net_cents)}{cap}"
    if player.five_card_bonus_cents:
        yield f"the five-card bonus {_won(player.five_card_bonus_net_cents)}"
    if player.three_card_bonus_cents:
        yield f"the three-card bonus {_won(player.three_card_bonus_net_cents)}"
    if result.held_cents:
        yield f"{money(result.held_cents)} waits for a supervisor"


def _shows(hands: Iterable[tuple[int, bytes]], seats: Seats) -> str:
    return "; ".join(
        f"Seat {seats[sitting]} shows {pretty_cards(cards)}" for sitting, cards in hands
    )


def _seats(sittings: Sequence[int], seats: Seats) -> str:
    numbers = ", ".join(str(seats[sitting]) for sitting in sittings)
    return f"seats {numbers}" if len(sittings) > 1 else f"seat {numbers}"


def _won(cents: int) -> str:
    return f"{'loses' if cents < 0 else 'wins'} {money(abs(cents))}"


def _all_in(all_in: bool) -> str:
    return " and is all-in" if all_in else ""


def _words(name: str, prefix: str = "") -> str:
    return name.removeprefix(prefix).replace("_", " ").lower()
