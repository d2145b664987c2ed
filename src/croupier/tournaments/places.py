"""Who goes out and in what order, who takes their bounty, and what each place wins."""

from collections.abc import Mapping

from croupier.tournaments import prizes
from croupier.tournaments.state import Tournament
from croupier.v1.tournament_pb2 import TournamentEvent

_Eliminated = TournamentEvent.Eliminated


def eliminate(tournament: Tournament, now_ms: int) -> TournamentEvent | None:
    """Puts out a disqualified player, or else those who lost their last chips in one hand.

    In hand-for-hand, the hands of all tables count as one.
    """
    event = TournamentEvent()
    for entry in tournament.to_disqualify:
        if not (table := tournament.entrants[entry].table) or table in tournament.idle:
            event.eliminated.knockouts.add(entry=entry)
            return event
    if not tournament.busts or len(tournament.left) == 1:
        return None
    together = tournament.is_hand_for_hand
    if together and not tournament.all_idle:
        return None
    by_hand: dict[int, list[int]] = {}
    for entry, bust in tournament.busts.items():
        by_hand.setdefault(0 if together else bust.hand, []).append(entry)
    for entries in by_hand.values():
        if not any(_may_yet_rebuy(tournament, entry, now_ms) for entry in entries):
            event.eliminated.knockouts.extend(_knockouts(tournament, entries))
            return event
    return None


def close_entries(tournament: Tournament) -> TournamentEvent:
    settings, entries = tournament.settings, len(tournament.entrants)
    pool_cents = max(tournament.pool_cents, settings.guarantee_cents)
    closed = TournamentEvent.EntriesClosed(
        entries=entries,
        pool_cents=pool_cents,
        prizes_cents=prizes.prizes_cents(settings, entries, pool_cents),
    )
    return TournamentEvent(entries_closed=closed)


def of_those_out(tournament: Tournament, prizes_cents: list[int]) -> TournamentEvent:
    event = TournamentEvent()
    last_place = len(tournament.left) + sum(map(len, tournament.unplaced))
    for tie in tournament.unplaced:
        ahead = last_place - len(tie)
        shares = prizes.share(sum(prizes_cents[ahead:last_place]), [1] * len(tie))
        for entry, cents in zip(tie, shares, strict=True):
            event.placed.places.add(entry=entry, place=ahead + 1, prize_cents=cents)
        last_place = ahead
    return event


def of_the_rest(tournament: Tournament, shares_cents: Mapping[int, int]) -> TournamentEvent:
    """Places all who are left by their stacks: the champion, or those who share the prizes."""
    event, places = TournamentEvent(), dict[int, int]()
    for place, entrant in enumerate(tournament.by_stack(), 1):
        event.placed.places.add(
            entry=entrant.number,
            place=places.setdefault(entrant.chips, place),
            prize_cents=shares_cents[entrant.number],
        )
    return event


def by_formula(tournament: Tournament, formula: prizes.Formula) -> dict[int, int]:
    """Each share of the unpaid prizes, by entry."""
    entrants = tournament.by_stack()
    shares = formula([each.chips for each in entrants], tournament.unpaid_cents)
    return {each.number: cents for each, cents in zip(entrants, shares, strict=True)}


def rolled_forward(tournament: Tournament) -> dict[int, int]:
    if len(tournament.left) <= tournament.paid_places:
        return by_formula(tournament, prizes.by_chips)
    pool_cents = tournament.pool_cents
    return by_formula(tournament, lambda stacks, _: prizes.half_by_stack(stacks, pool_cents))


def _may_yet_rebuy(tournament: Tournament, entry: int, now_ms: int) -> bool:
    has_asked = tournament.entrants[entry].player_id in tournament.buyers
    has_time = now_ms < tournament.busts[entry].rebuy_until_ms
    return tournament.sells_rebuys and (has_asked or has_time)


def _knockouts(tournament: Tournament, entries: list[int]) -> list[_Eliminated.Knockout]:
    """The larger stack at the start of the hand finishes ahead, and equal stacks tie."""
    lost = {entry: tournament.busts[entry].lost_chips for entry in entries}
    stacks = sorted(set(lost.values()))
    return [
        _Eliminated.Knockout(
            entry=entry,
            rank=stacks.index(lost[entry]),
            bounties=_bounties(tournament, entry, entries),
        )
        for entry in sorted(entries, key=lambda entry: (lost[entry], entry))
    ]


def _bounties(tournament: Tournament, entry: int, going: list[int]) -> list[_Eliminated.Bounty]:
    winners, cents = tournament.busts[entry].beaten_by, tournament.entrants[entry].bounty_cents
    bounties = []
    for winner, won in zip(winners, prizes.share(cents, [1] * len(winners)), strict=True):
        # A winner who has gone out since has no bounty to add to, and is paid in full.
        plays_on = winner in tournament.left and winner not in going
        added = won // 2 if tournament.settings.progressive and plays_on else 0
        bounties.append(_Eliminated.Bounty(entry=winner, paid_cents=won - added, added_cents=added))
    return bounties if cents else []
