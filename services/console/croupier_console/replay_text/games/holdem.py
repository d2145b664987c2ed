"""Hold'em's blinds, bets and pots. This module is a `GameText`."""

from collections.abc import Iterator

from croupier.enum_words import enum_word
from croupier.v1.action_pb2 import ActionKind
from croupier.v1.auditor_pb2 import GetHandResponse
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.holdem_pb2 import ForcedBet, HoldemResult
from croupier_console.replay_text.phrases import Phrases, ending_of


def step(event: TableEvent, say: Phrases) -> str | None:
    player = say.player(event.sitting)
    match event.WhichOneof("fact"):
        case "hand_started" if button := event.hand_started.holdem.button_seat:
            return say("begins_with_button", hand=event.hand, seat=button)
        case "blind_posted":
            blind = event.blind_posted
            purpose = say(enum_word(ForcedBet, blind.kind))
            line = say("posts", player=player, cents=blind.amount_cents, purpose=purpose)
            return say("all_in", line=line) if blind.all_in else line
        case "show_chosen":
            return say("chooses_to_show" if event.show_chosen.shows else "mucks", player=player)
        case "player_acted":
            acted = event.player_acted
            amounts = {"cents": acted.amount_cents, "total_cents": acted.total_cents}
            line = say(enum_word(ActionKind, acted.kind), player=player, **amounts)
            return say("all_in", line=line) if acted.all_in else line
    return None


def arithmetic(hand: GetHandResponse, say: Phrases) -> Iterator[str]:
    before, ending = ending_of(hand)
    result = ending.event.showdown.holdem
    parts = " + ".join(
        f"{say.t.money(each.staked_cents)} ({say.seats([each.sitting])})"
        for each in before.view.sittings
        if each.staked_cents
    )
    yield say("staked", parts=parts, cents=before.pot_cents)
    if cents := result.returned.amount_cents:
        yield say("uncalled", cents=cents, seat=say.seats([result.returned.sitting]))
    for number, pot in enumerate(result.pots):
        name = "side_pot" if number else "main_pot" if len(result.pots) > 1 else "only_pot"
        yield _pot(say(name, number=number), pot, say)


def _pot(name: str, pot: HoldemResult.Pot, say: Phrases) -> str:
    amount = say.t.money(pot.amount_cents)
    net_cents = pot.amount_cents - pot.rake_cents - pot.drop_cents
    if pot.drop_cents:
        amount = say("dropped", amount=amount, cents=pot.drop_cents)
    if pot.rake_cents:
        amount = say("raked", amount=amount, rake_cents=pot.rake_cents, cents=net_cents)
    elif pot.drop_cents:
        amount += f" = {say.t.money(net_cents)}"
    shares = ", ".join(
        say("takes", seat=say.seats([winner.sitting]), cents=winner.amount_cents)
        for winner in pot.winners
    )
    return say("pot", name=name, seats=say.seats(pot.contenders), amount=amount, shares=shares)
