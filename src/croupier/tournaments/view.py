"""A tournament as anyone may see it, and each player's part in it."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property

from croupier.refusals import Refused
from croupier.tournament_ids import table_id
from croupier.tournaments import deals, prizes, purchases
from croupier.tournaments.settings import level_of
from croupier.tournaments.state import Entrant, Phase, Tournament
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.tournament_pb2 import DEAL_METHOD_ICM, CancelMode, DealMethod

_PRIZES_SHOWN = 20


class Views:
    """Holds what a large field makes costly to work out. Make a new one after each event."""

    def __init__(self, tournament: Tournament) -> None:
        self._tournament, self.version = tournament, tournament.version

    @cached_property
    def prizes_cents(self) -> list[int]:
        """Before the start, a field counts as the least that can start."""
        tournament, settings = self._tournament, self._tournament.settings
        if tournament.prizes_cents is not None:
            return list(tournament.prizes_cents)
        lacking = max(0, (settings.min_entries or settings.max_entries) - len(tournament.entrants))
        pool_cents = tournament.pool_cents + lacking * settings.buy_in_cents
        entries = len(tournament.entrants) + lacking
        return prizes.prizes_cents(settings, entries, max(pool_cents, settings.guarantee_cents))

    def public(self, now_ms: int) -> pb.TournamentView:
        tournament, view = self._tournament, pb.TournamentView()
        view.CopyFrom(self._timeless)
        view.time_ms = tournament.time_ms if tournament.ended else now_ms
        if not tournament.has_started:
            view.time_left_ms = max(0, tournament.settings.starts_ms - view.time_ms)
        elif tournament.left and not tournament.cancel_mode:
            view.time_left_ms = self._left_ms(tournament.phase_ends_ms, now_ms)
        if tournament.deal and tournament.deal.offer:
            view.deal.time_left_ms = self._left_ms(tournament.deal.ends_ms, now_ms)
        return view

    def own(self, player_id: str, now_ms: int) -> pb.OwnEntry:
        tournament = self._tournament
        own = pb.OwnEntry(
            may_register=_allows(lambda: purchases.register(tournament, player_id)),
            may_unregister=_allows(lambda: purchases.unregister(tournament, player_id)),
            may_rebuy=_allows(lambda: purchases.rebuy(tournament, player_id)),
            may_add_on=_allows(lambda: purchases.add_on(tournament, player_id)),
            may_propose_deal=_allows(
                lambda: deals.propose(tournament, player_id, DEAL_METHOD_ICM, {})
            ),
        )
        if entrant := tournament.last_entrant(player_id):
            own.standing.CopyFrom(self.standing(entrant))
            if own.may_rebuy and (bust := tournament.busts.get(entrant.number)):
                own.rebuy_left_ms = self._left_ms(bust.rebuy_until_ms, now_ms)
        return own

    @cached_property
    def in_order(self) -> list[Entrant]:
        """Those who are left by stack, and then those who are out, the latest first."""
        tournament = self._tournament
        entrants = tournament.entrants
        unplaced = [entrants[entry] for tie in reversed(tournament.unplaced) for entry in tie]
        listed = {*tournament.left, *(each.number for each in unplaced)}
        placed = [each for each in entrants.values() if each.number not in listed]
        return [*tournament.by_stack(), *unplaced, *sorted(placed, key=lambda each: each.place)]

    def standing(self, entrant: Entrant) -> pb.TournamentStanding:
        """With the player's id, which not everyone may see."""
        standing = pb.TournamentStanding(
            entry=entrant.number,
            player_id=entrant.player_id,
            chips=entrant.chips,
            place=entrant.place,
            prize_cents=entrant.prize_cents,
            bounty_cents=entrant.bounty_cents,
            bounties_won_cents=entrant.bounties_won_cents,
            spent_cents=entrant.spent_cents,
            rebuys=entrant.rebuys,
            disqualified=entrant.disqualified,
        )
        if entrant.number in self._tournament.left:
            standing.rank = len(self._stacks) - bisect_right(self._stacks, entrant.chips) + 1
        if entrant.table:
            standing.table_id = table_id(self._tournament.id, entrant.table)
            standing.seat = entrant.seat
        return standing

    @cached_property
    def _stacks(self) -> list[int]:
        return sorted([self._tournament.entrants[entry].chips for entry in self._tournament.left])

    @cached_property
    def _timeless(self) -> pb.TournamentView:
        tournament, settings, left = self._tournament, self._tournament.settings, len(self._stacks)
        view = pb.TournamentView(
            tournament_id=tournament.id,
            version=tournament.version,
            settings=settings,
            status=_status(tournament),
            level=tournament.level,
            stakes=level_of(settings, tournament.level),
            next_stakes=level_of(settings, tournament.level + 1),
            break_due=tournament.phase == Phase.BREAK_DUE,
            hand_for_hand=tournament.is_hand_for_hand,
            takes_entries=purchases.takes_entries(tournament)
            and len(tournament.entrants) < settings.max_entries,
            entries=len(tournament.entrants),
            players_left=left,
            average_chips=tournament.chips_in_play // left if left else 0,
            tables=tournament.tables,
            pool_cents=sum(self.prizes_cents),
            paid_places=len(self.prizes_cents),
            prizes_cents=self.prizes_cents[:_PRIZES_SHOWN],
            prizes_final=tournament.prizes_cents is not None,
            cancel_mode=CancelMode.ValueType(tournament.cancel_mode),
            ended=tournament.ended,
        )
        if tournament.cancel_mode:
            # What it really paid, which the table of prizes no longer says.
            view.pool_cents = tournament.pool_cents + tournament.overlay_due_cents
        elif tournament.has_started and left:
            view.next_prize_cents = sum(self.prizes_cents[left - 1 : left])
        if deal := tournament.deal:
            view.deal.method, view.deal.offer = DealMethod.ValueType(deal.method), deal.offer
            view.deal.agreed.extend(deal.agreed)
            for entry, cents in deal.shares_cents.items():
                view.deal.shares.add(entry=entry, amount_cents=cents)
        return view

    def _left_ms(self, deadline_ms: int, now_ms: int) -> int:
        return max(0, deadline_ms - (self._tournament.paused_ms or now_ms))


def _status(tournament: Tournament) -> pb.TournamentStatus.ValueType:
    if tournament.cancel_mode:
        return pb.TOURNAMENT_STATUS_CANCELLED
    if tournament.has_started and not tournament.left:
        return pb.TOURNAMENT_STATUS_FINISHED
    if tournament.paused_ms is not None:
        return pb.TOURNAMENT_STATUS_PAUSED
    if tournament.phase == Phase.BREAK:
        return pb.TOURNAMENT_STATUS_BREAK
    if tournament.has_started:
        return pb.TOURNAMENT_STATUS_PLAYING
    return pb.TOURNAMENT_STATUS_REGISTERING


def _allows(decide: Callable[[], object]) -> bool:
    try:
        decide()
    except Refused:
        return False
    return True
