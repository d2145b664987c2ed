"""A replayed hand as text: its steps, its arithmetic, what staff decided, and its players."""

from collections.abc import Iterator, Mapping

from croupier.cards.card import pretty_cards
from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.tournaments.chips import format_chips
from croupier.v1 import auditor_pb2 as pb
from croupier_cli.printable import printable
from croupier_cli.render.report import with_name
from croupier_cli.render.text import columns
from croupier_ops.time_text import when


def print_hand(hand: pb.GetHandResponse, calendar: Calendar, names: Mapping[str, str]) -> None:
    summary = hand.summary
    print(f"{summary.table_id}, hand {summary.hand}, ended {when(summary.ended_ms, calendar)}\n")
    write = format_chips if summary.tournament_id else format_money
    if summary.tournament_id:
        print(f"Tournament {summary.tournament_id}. The amounts are chips, and not money.\n")
    width = max(len(write(step.pot_cents)) for step in hand.steps)
    for step in hand.steps:
        pot = write(step.pot_cents) if step.pot_cents else ""
        print(f"  {calendar.local(step.event.time_ms):%H:%M:%S}  {pot:>{width}}  {step.text}")
    print("", *hand.arithmetic, *map(printable, _decisions(hand, calendar)), "", sep="\n")
    rows = (
        [
            str(player.seat),
            with_name(player.player_id, names.get(player.player_id, "")),
            write(player.starting_stack_cents),
            f"{'+' * (player.net_cents > 0)}{write(player.net_cents)}",
            pretty_cards(player.cards),
            player.description,
        ]
        for player in hand.players
    )
    print(columns(["Seat", "Player", "Began with", "Amount", "Cards", ""], rows))


def _decisions(hand: pb.GetHandResponse, calendar: Calendar) -> Iterator[str]:
    if hand.croupier_id:
        yield f"Dealt by {hand.croupier_id}"
    for each in hand.corrections:
        yield f"{hand.steps[each.step].text} ({each.staff_id}: {each.reason})"
    if hand.HasField("void_order"):
        yield f"Voided{_by_whom(hand.void_order)}"
    for win in hand.held_wins:
        what = "jackpot prize" if win.jackpot_id else "held win"
        held = f"Seat {win.seat}'s {what} of {format_money(win.amount_cents)}"
        if win.state == pb.HELD_WIN_STATE_WAITING:
            yield f"{held} has yet to be decided"
        else:
            verb = "paid" if win.state == pb.HELD_WIN_STATE_PAID else "rejected"
            yield f"{held} was {verb} at {when(win.decided_ms, calendar)}{_by_whom(win)}"


def _by_whom(order: pb.VoidOrder | pb.HeldWinOutcome) -> str:
    staff = " and ".join(filter(None, (order.staff_id, order.approver_id)))
    return (staff and f" by {staff}") + (order.reason and f": {order.reason}")
