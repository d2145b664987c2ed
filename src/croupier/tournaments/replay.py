"""Deciding a tournament's recorded event again, to see whether the rules would have given it."""

from croupier.tournaments import deals, director, pit, purchases
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.settings import check_settings
from croupier.tournaments.state import Tournament
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.tournament_pb2 import TournamentEvent

_PURCHASES = {
    pb.PURCHASE_KIND_ENTRY: purchases.register,
    pb.PURCHASE_KIND_REBUY: purchases.rebuy,
    pb.PURCHASE_KIND_ADD_ON: purchases.add_on,
}


def announced_by(first: TournamentEvent) -> Tournament:
    """A tournament that is about to apply this, its first event."""
    return Tournament(first.tournament_id, first.announced.settings)


def expected_fact(tournament: Tournament, recorded: TournamentFact) -> TournamentFact | None:
    """What the rules give in the recorded event's place, to compare with it before `evolve`.

    Raises `Refused` if somebody's command was against the rules, and gives None if the director had
    nothing to do. A `hand_ended` follows from a table's event instead: see `hand_reports`.
    """
    event = recorded.event
    fact = _command(tournament, recorded) or director.next_step(
        tournament, lambda _: event.seats_drawn.secret, event.time_ms
    )
    if fact is not None:
        tournament.stamp(fact.event, event.time_ms)
    return fact


def _command(tournament: Tournament, recorded: TournamentFact) -> TournamentFact | None:
    """None for an event that nobody asks for."""
    event, private = recorded
    player_id = private.player_id if private else ""
    match event.WhichOneof("fact"):
        case "announced":
            check_settings(tournament.settings)
            return pit.announce(tournament, event.announced.commitment)
        case "purchase_requested":
            return _PURCHASES[event.purchase_requested.kind](tournament, player_id)
        case "purchase_answered":
            answer = event.purchase_answered
            return purchases.answer(tournament, answer.request, granted=answer.granted)
        case "unregistered":
            return purchases.unregister(tournament, player_id)
        case "rebuy_declined":
            return purchases.decline_rebuy(tournament, player_id)
        case "deal_proposed":
            shares = {each.entry: each.amount_cents for each in event.deal_proposed.shares}
            return deals.propose(tournament, player_id, event.deal_proposed.method, shares)
        case "deal_answered":
            offer = tournament.deal.offer if tournament.deal else 0
            return deals.answer(tournament, player_id, offer, agreed=event.deal_answered.agreed)
        case "disqualified":
            return pit.disqualify(tournament, player_id)
        case "cancelled" if not event.cancelled.too_few:
            return pit.cancel(tournament, event.cancelled.mode)
        case "pause_changed":
            changed = event.pause_changed
            return pit.set_paused(tournament, paused=changed.paused, for_floor=changed.for_floor)
        case "clock_moved" if event.clock_moved.outage:
            return pit.restart_clock(tournament, event.clock_moved.step_ms, event.time_ms)
        case "clock_moved":
            return pit.step_clock(event.clock_moved.step_ms)
    return None
