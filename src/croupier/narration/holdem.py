"""Hold'em in English: blinds, bets and pots. This module is a `Narrator`."""

from collections.abc import Callable, Iterator, Sequence

from croupier.enum_words import enum_word
from croupier.money import format_money as money
from croupier.narration.phrases import Deed, Seats, list_seats
from croupier.tournaments.chips import Amounts, amounts_at
from croupier.v1 import action_pb2
from croupier.v1.auditor_pb2 import HandStep
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.holdem_pb2 import FORCED_BET_POST, ForcedBet, HoldemResult, PlayerActed
from croupier.v1.table_pb2 import TableSettings


def blinds(settings: TableSettings) -> str:
    stakes, chips = settings.holdem, amounts_at(settings).format
    ante = f", with an ante of {chips(stakes.ante_cents)}" if stakes.ante_cents else ""
    return f"{chips(stakes.small_blind_cents)}/{chips(stakes.big_blind_cents)}{ante}"


def deed(event: TableEvent, amounts: Amounts, *, brief: bool) -> Deed | None:
    match event.WhichOneof("fact"):
        case "blind_posted":
            blind = event.blind_posted
            kind = enum_word(ForcedBet, blind.kind).replace("_", " ")
            purpose = "to be dealt in" if blind.kind == FORCED_BET_POST else f"({kind})"
            amount = amounts.format(blind.amount_cents)
            return Deed("post", f"{amount} {purpose}{_all_in(blind.all_in)}")
        case "player_acted":
            verb, amount = _wager(event.player_acted, amounts)
            return Deed(verb, amount + _all_in(event.player_acted.all_in))
        case "show_chosen":
            return Deed("choose", "to show") if event.show_chosen.shows else Deed("muck")
    return None


def announcement(event: TableEvent) -> str | None:
    return None


def hand_begins(event: TableEvent) -> str:
    button = event.hand_started.holdem.button_seat
    where = f", with the button at seat {button}" if button else ""
    return f"Hand {event.hand} begins{where}"


def house_share(showdown: Showdown) -> str | None:
    taken = {"rake": showdown.house_cents, "jackpot drop": showdown.jackpot.drop_cents}
    parts = [f"the {name} is {money(cents)}" for name, cents in taken.items() if cents]
    return ", and ".join(parts).capitalize() or None


def arithmetic(steps: Sequence[HandStep], seats: Seats, amounts: Amounts) -> Iterator[str]:
    write = amounts.format
    stakes = [each for each in steps[-2].view.sittings if each.staked_cents]
    parts = " + ".join(f"{write(each.staked_cents)} (seat {each.seat})" for each in stakes)
    yield f"Staked: {parts} = {write(steps[-2].pot_cents)}"
    yield from _pots(steps[-1].event.showdown.holdem, seats, write)


def _wager(acted: PlayerActed, amounts: Amounts) -> Deed:
    match acted.kind:
        case action_pb2.ACTION_KIND_FOLD:
            return Deed("fold")
        case action_pb2.ACTION_KIND_CHECK:
            return Deed("check")
        case action_pb2.ACTION_KIND_CALL:
            return Deed("call", amounts.format(acted.amount_cents))
        case action_pb2.ACTION_KIND_BET:
            return Deed("bet", amounts.format(acted.total_cents))
    return Deed("raise", f"to {amounts.format(acted.total_cents)}")


def _all_in(all_in: bool) -> str:
    return ", all-in" if all_in else ""


def _pots(result: HoldemResult, seats: Seats, write: Callable[[int], str]) -> Iterator[str]:
    if result.returned.amount_cents:
        uncalled, seat = write(result.returned.amount_cents), seats[result.returned.sitting]
        yield f"Uncalled: {uncalled} goes back to seat {seat}"
    for number, pot in enumerate(result.pots):
        name = f"Side pot {number}" if number else "Main pot" if len(result.pots) > 1 else "Pot"
        taken = {"rake": pot.rake_cents, "jackpot drop": pot.drop_cents}
        less = "".join(f" - {write(cents)} {what}" for what, cents in taken.items() if cents)
        if less:
            less += f" = {write(pot.amount_cents - sum(taken.values()))}"
        shares = ", ".join(
            f"seat {seats[w.sitting]} takes {write(w.amount_cents)}" for w in pot.winners
        )
        contenders = list_seats(pot.contenders, seats)
        yield f"{name}, for {contenders}: {write(pot.amount_cents)}{less}; {shares}"
