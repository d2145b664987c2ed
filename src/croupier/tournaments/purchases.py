"""Entries, rebuys and add-ons. The player asks, and only the wallet's answer closes the request.

Play never waits for the wallet. If a sale closes before its answer comes, the money goes back.
"""

from croupier.refusals import Refused
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.reasons import TournamentReason
from croupier.tournaments.state import Entrant, Phase, Tournament
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.tournament_pb2 import TournamentEvent


def takes_entries(tournament: Tournament) -> bool:
    return tournament.is_selling and tournament.level <= tournament.settings.late_level


def register(tournament: Tournament, player_id: str) -> TournamentFact:
    settings = tournament.settings
    tournament.check_running()
    _check_nothing_pending(tournament, player_id)
    if earlier := tournament.last_entrant(player_id):
        if earlier.disqualified:
            raise Refused(TournamentReason.DISQUALIFIED)
        if earlier.number in tournament.left:
            raise Refused(TournamentReason.ALREADY_ENTERED, entry=str(earlier.number))
    if not takes_entries(tournament):
        raise Refused(TournamentReason.ENTRIES_CLOSED)
    if len(tournament.entries_of.get(player_id, ())) > settings.re_entries:
        raise Refused(TournamentReason.NO_RE_ENTRY)
    if len(tournament.entrants) + tournament.pending_entries >= settings.max_entries:
        raise Refused(TournamentReason.TOURNAMENT_FULL)
    fact = _request(
        tournament.version + 1, player_id, pb.PURCHASE_KIND_ENTRY, settings.buy_in_cents
    )
    asked = fact.event.purchase_requested
    asked.fee_cents, asked.bounty_cents = settings.fee_cents, settings.bounty_cents
    return fact


def unregister(tournament: Tournament, player_id: str) -> TournamentFact:
    _check_nothing_pending(tournament, player_id)
    entrant = tournament.playing(player_id)
    if tournament.has_started:
        raise Refused(TournamentReason.TOURNAMENT_STARTED)
    return about(entrant, TournamentEvent(unregistered=TournamentEvent.Unregistered()))


def rebuy(tournament: Tournament, player_id: str) -> TournamentFact:
    entrant, settings = tournament.playing(player_id), tournament.settings
    _check_nothing_pending(tournament, player_id)
    if not tournament.sells_rebuys:
        raise Refused(TournamentReason.NO_REBUY, "the tournament sells none now")
    if entrant.chips > settings.starting_chips:
        raise Refused(TournamentReason.NO_REBUY, "their stack is above the starting one")
    return _request(entrant.number, player_id, pb.PURCHASE_KIND_REBUY, settings.rebuy_cents)


def decline_rebuy(tournament: Tournament, player_id: str) -> TournamentFact:
    """Lets a player with no chips go out without waiting."""
    entrant = tournament.playing(player_id)
    _check_nothing_pending(tournament, player_id)
    bust = tournament.busts.get(entrant.number)
    if bust is None or not (bust.rebuy_until_ms and tournament.sells_rebuys):
        raise Refused(TournamentReason.NO_REBUY)
    return about(entrant, TournamentEvent(rebuy_declined=TournamentEvent.RebuyDeclined()))


def add_on(tournament: Tournament, player_id: str) -> TournamentFact:
    entrant, settings = tournament.playing(player_id), tournament.settings
    _check_nothing_pending(tournament, player_id)
    in_its_break = tournament.level == settings.rebuy_level and tournament.phase != Phase.PLAYING
    if not (settings.add_on_cents and tournament.sells_rebuys and in_its_break):
        raise Refused(TournamentReason.NO_ADD_ON, "it is sold in the break that ends the rebuys")
    if entrant.has_add_on or not entrant.chips:
        raise Refused(TournamentReason.NO_ADD_ON, "there is one for each player who has chips")
    return _request(entrant.number, player_id, pb.PURCHASE_KIND_ADD_ON, settings.add_on_cents)


def answer(tournament: Tournament, request: int, *, granted: bool) -> TournamentFact:
    purchase = tournament.purchases[request]
    can_play = purchase.kind == pb.PURCHASE_KIND_ENTRY or (
        purchase.entry in tournament.left and purchase.entry not in tournament.to_disqualify
    )
    too_late = granted and not (tournament.is_selling and can_play)
    answered = TournamentEvent.PurchaseAnswered(request=request, granted=granted, too_late=too_late)
    return TournamentFact(TournamentEvent(entry=purchase.entry, purchase_answered=answered))


def about(entrant: Entrant, event: TournamentEvent) -> TournamentFact:
    event.entry = entrant.number
    return TournamentFact(event, TablePrivate(player_id=entrant.player_id))


def _request(
    entry: int, player_id: str, kind: pb.PurchaseKind.ValueType, pool_cents: int
) -> TournamentFact:
    asked = TournamentEvent.PurchaseRequested(kind=kind, pool_cents=pool_cents)
    event = TournamentEvent(entry=entry, purchase_requested=asked)
    return TournamentFact(event, TablePrivate(player_id=player_id))


def _check_nothing_pending(tournament: Tournament, player_id: str) -> None:
    if player_id in tournament.buyers:
        raise Refused(TournamentReason.PURCHASE_PENDING)
