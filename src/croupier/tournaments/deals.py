"""The last players' deal to share the prizes. It takes every one of them to agree."""

from collections.abc import Mapping

from croupier.money import format_money
from croupier.refusals import CallReason, Refused
from croupier.tournaments import places, prizes
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.purchases import about
from croupier.tournaments.reasons import TournamentReason
from croupier.tournaments.state import Deal, Tournament
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.tournament_pb2 import TournamentEvent

_FORMULAS: Mapping[int, prizes.Formula] = {
    pb.DEAL_METHOD_ICM: prizes.by_icm,
    pb.DEAL_METHOD_CHIPS: prizes.by_chips,
}


def propose(
    tournament: Tournament,
    player_id: str,
    method: pb.DealMethod.ValueType,
    shares_cents: Mapping[int, int],
) -> TournamentFact:
    """`shares_cents` are the players' own figures, by entry, and are empty for a formula."""
    entrant = tournament.playing(player_id)
    if objection := _objection(tournament, entrant.proposed_level):
        raise Refused(TournamentReason.NO_DEAL_NOW, objection)
    if method == pb.DEAL_METHOD_OWN_FIGURES:
        if not _is_whole(tournament, shares_cents):
            cents = sum(tournament.unpaid_cents)
            detail = f"{format_money(cents)} among {len(tournament.left)}"
            raise Refused(TournamentReason.BAD_SHARES, detail, unpaid_cents=str(cents))
    elif method not in _FORMULAS or shares_cents:
        raise Refused(CallReason.BAD_FIELD, "give ICM, CHIPS, or OWN_FIGURES with the shares")
    proposed = TournamentEvent.DealProposed(method=method, shares=_shares(shares_cents))
    return about(entrant, TournamentEvent(deal_proposed=proposed))


def answer(tournament: Tournament, player_id: str, offer: int, *, agreed: bool) -> TournamentFact:
    """`offer` names the figures that the player saw. One who has agreed may still say no."""
    entrant, deal = tournament.playing(player_id), tournament.deal
    if deal is None or not offer or offer != deal.offer:
        raise Refused(TournamentReason.NO_SUCH_DEAL)
    if agreed and entrant.number in deal.agreed:
        raise Refused(TournamentReason.NO_SUCH_DEAL, "they have agreed already")
    answered = TournamentEvent.DealAnswered(agreed=agreed)
    return about(entrant, TournamentEvent(deal_answered=answered))


def next_step(tournament: Tournament, deal: Deal, now_ms: int) -> TournamentEvent | None:
    lapsed = TournamentEvent(deal_lapsed=TournamentEvent.DealLapsed())
    if deal.offer:
        if len(deal.agreed) == len(tournament.left):
            return places.of_the_rest(tournament, deal.shares_cents)
        return lapsed if now_ms >= deal.ends_ms else None
    if not tournament.all_idle:
        return None
    formula = _FORMULAS.get(deal.method)
    shares_cents = places.by_formula(tournament, formula) if formula else deal.shares_cents
    # The players' own figures no longer hold if the last hand put someone out.
    if not _is_whole(tournament, shares_cents):
        return lapsed
    return TournamentEvent(deal_offered=TournamentEvent.DealOffered(shares=_shares(shares_cents)))


def _objection(tournament: Tournament, proposed_level: int) -> str:
    if tournament.settings.no_deals:
        return "the tournament allows none"
    if tournament.prizes_cents is None or len(tournament.tables) != 1:
        return "it takes final prizes and the final table"
    if tournament.deal:
        return "one is waiting for its answers"
    return "a player may propose one in each level" if proposed_level == tournament.level else ""


def _is_whole(tournament: Tournament, shares_cents: Mapping[int, int]) -> bool:
    return (
        shares_cents.keys() == tournament.left.keys()
        and min(shares_cents.values()) >= 0
        and sum(shares_cents.values()) == sum(tournament.unpaid_cents)
    )


def _shares(shares_cents: Mapping[int, int]) -> list[TournamentEvent.Share]:
    return [
        TournamentEvent.Share(entry=entry, amount_cents=cents)
        for entry, cents in sorted(shares_cents.items())
    ]
