"""How each event changes a tournament."""

from collections.abc import Callable

from croupier.tournaments import prizes
from croupier.tournaments.events import TournamentFact, UnknownTournamentEvent
from croupier.tournaments.settings import level_of
from croupier.tournaments.state import (
    DEAL_MS,
    RULES_VERSION,
    Bust,
    Deal,
    Entrant,
    Payout,
    Phase,
    Purchase,
    TableSeats,
    Tournament,
)
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.tournament_pb2 import TournamentEvent


def apply(tournament: Tournament, fact: TournamentFact, now_ms: int) -> str:
    tournament.stamp(fact.event, now_ms)
    return evolve(tournament, fact)


def evolve(tournament: Tournament, fact: TournamentFact) -> str:
    """Applies the next event, and gives the name of its fact."""
    event, private = fact
    if (name := event.WhichOneof("fact")) is None:
        raise UnknownTournamentEvent(event)
    tournament.version, tournament.time_ms = event.version, event.time_ms
    if name == "purchase_requested":
        _purchase_requested(tournament, event, private.player_id if private else "")
    else:
        _EVOLVE[name](tournament, event)
    return name


def _announced(tournament: Tournament, event: TournamentEvent) -> None:
    if not 1 <= (version := event.announced.rules_version) <= RULES_VERSION:
        raise UnknownTournamentEvent(event, f"the unknown rules version {version}")
    tournament.commitment = event.announced.commitment


def _purchase_requested(tournament: Tournament, event: TournamentEvent, player_id: str) -> None:
    asked = event.purchase_requested
    cents = asked.pool_cents + asked.fee_cents + asked.bounty_cents
    purchase = Purchase(asked.kind, event.entry, player_id, asked.pool_cents, cents)
    tournament.purchases[event.version], tournament.buyers[player_id] = purchase, event.version
    tournament.pending_entries += asked.kind == pb.PURCHASE_KIND_ENTRY


def _purchase_answered(tournament: Tournament, event: TournamentEvent) -> None:
    answer, settings = event.purchase_answered, tournament.settings
    kind, entry, player_id, pool_cents, cents = tournament.purchases.pop(answer.request)
    del tournament.buyers[player_id]
    tournament.pending_entries -= kind == pb.PURCHASE_KIND_ENTRY
    if answer.too_late and cents:
        tournament.owed.append(Payout(entry, player_id, pb.PAYOUT_KIND_REFUND, cents))
    if answer.too_late or not answer.granted:
        return
    if kind == pb.PURCHASE_KIND_ENTRY:
        tournament.entrants[entry] = Entrant(entry, player_id, 0, settings.bounty_cents, 0)
        tournament.entries_of.setdefault(player_id, []).append(entry)
        tournament.left[entry] = tournament.unseated[entry] = None
        tournament.fees_cents += settings.fee_cents
    entrant, chips = tournament.entrants[entry], chips_sold(tournament, kind)
    entrant.chips += chips
    entrant.spent_cents += cents
    entrant.rebuys += kind == pb.PURCHASE_KIND_REBUY
    entrant.has_add_on |= kind == pb.PURCHASE_KIND_ADD_ON
    tournament.busts.pop(entry, None)
    tournament.chips_in_play += chips
    tournament.pool_cents += pool_cents


def chips_sold(tournament: Tournament, kind: int) -> int:
    settings = tournament.settings
    if kind == pb.PURCHASE_KIND_ENTRY:
        return settings.starting_chips
    return settings.rebuy_chips if kind == pb.PURCHASE_KIND_REBUY else settings.add_on_chips


def _unregistered(tournament: Tournament, event: TournamentEvent) -> None:
    entrant = tournament.entrants.pop(event.entry)
    _take_out(tournament, entrant)
    del tournament.entries_of[entrant.player_id]
    tournament.pool_cents -= tournament.settings.buy_in_cents
    tournament.fees_cents -= tournament.settings.fee_cents
    _owe(tournament, entrant, pb.PAYOUT_KIND_REFUND, entrant.spent_cents)


def _rebuy_declined(tournament: Tournament, event: TournamentEvent) -> None:
    tournament.busts[event.entry].rebuy_until_ms = 0


def _disqualified(tournament: Tournament, event: TournamentEvent) -> None:
    tournament.entrants[event.entry].disqualified = True
    tournament.to_disqualify[event.entry] = None


def _eliminated(tournament: Tournament, event: TournamentEvent) -> None:
    ties: dict[int, list[int]] = {}
    for knockout in event.eliminated.knockouts:
        entrant = tournament.entrants[knockout.entry]
        ties.setdefault(knockout.rank, []).append(entrant.number)
        _take_out(tournament, entrant)
        for bounty in knockout.bounties:
            winner = tournament.entrants[bounty.entry]
            winner.bounty_cents += bounty.added_cents
            _owe(tournament, winner, pb.PAYOUT_KIND_BOUNTY, bounty.paid_cents)
        if not knockout.bounties:
            _add_to_pool(tournament, entrant.bounty_cents)
        entrant.bounty_cents = 0
    tournament.unplaced += ties.values()
    if tournament.deal and tournament.deal.offer:
        tournament.deal = None


def _add_to_pool(tournament: Tournament, cents: int) -> None:
    """Once the prizes are final, those that are still played for share the amount."""
    tournament.pool_cents += cents
    if cents and (final := tournament.prizes_cents):
        weights = tournament.unpaid_cents if any(tournament.unpaid_cents) else [1]
        for at, share_cents in enumerate(prizes.share(cents, weights)):
            final[at] += share_cents


def _take_out(tournament: Tournament, entrant: Entrant) -> None:
    del tournament.left[entrant.number]
    for waiting in (tournament.unseated, tournament.to_disqualify, tournament.busts):
        waiting.pop(entrant.number, None)
    tournament.chips_in_play -= entrant.chips
    entrant.chips = 0
    _unseat(tournament, entrant)


def _entries_closed(tournament: Tournament, event: TournamentEvent) -> None:
    tournament.prizes_cents = list(event.entries_closed.prizes_cents)
    tournament.overlay_due_cents = event.entries_closed.pool_cents - tournament.pool_cents


def _placed(tournament: Tournament, event: TournamentEvent) -> None:
    """Places those who are out, or else all who are left. Those keep their seats until the end."""
    rolls_forward = tournament.cancel_mode == pb.CANCEL_MODE_ROLL_FORWARD
    if rolls_forward and not tournament.unplaced and len(tournament.left) > tournament.paid_places:
        tournament.overlay_due_cents = 0
    tournament.unplaced = []
    for placed in event.placed.places:
        entrant = tournament.entrants[placed.entry]
        entrant.place, entrant.prize_cents = placed.place, placed.prize_cents
        _owe(tournament, entrant, pb.PAYOUT_KIND_PRIZE, placed.prize_cents)
        if entrant.number in tournament.left:
            del tournament.left[entrant.number]
            _owe(tournament, entrant, pb.PAYOUT_KIND_BOUNTY, entrant.bounty_cents)
            entrant.bounty_cents, tournament.deal = 0, None
            if rolls_forward:
                _owe(tournament, entrant, pb.PAYOUT_KIND_REFUND, tournament.settings.fee_cents)
                tournament.fees_cents -= tournament.settings.fee_cents


def _cancelled(tournament: Tournament, event: TournamentEvent) -> None:
    tournament.cancel_mode, tournament.deal = event.cancelled.mode, None
    if event.cancelled.mode == pb.CANCEL_MODE_ROLL_BACK:
        for entrant in tournament.entrants.values():
            _owe(tournament, entrant, pb.PAYOUT_KIND_REFUND, entrant.spent_cents)
            entrant.place = entrant.bounty_cents = 0
        tournament.left, tournament.unplaced = {}, []
        tournament.pool_cents = tournament.fees_cents = tournament.overlay_due_cents = 0


def _owe(tournament: Tournament, entrant: Entrant, kind: int, cents: int) -> None:
    if cents:
        tournament.owed.append(Payout(entrant.number, entrant.player_id, kind, cents))
        tournament.has_paid |= kind != pb.PAYOUT_KIND_REFUND
        entrant.bounties_won_cents += cents if kind == pb.PAYOUT_KIND_BOUNTY else 0


def _paid(tournament: Tournament, _: TournamentEvent) -> None:
    tournament.owed.popleft()


def _overlay_changed(tournament: Tournament, event: TournamentEvent) -> None:
    tournament.overlay_cents += event.overlay_changed.amount_cents


def _ended(tournament: Tournament, _: TournamentEvent) -> None:
    for entrant in tournament.entrants.values():
        entrant.table = entrant.seat = 0
    tournament.ended, tournament.tables, tournament.idle = True, {}, {}


def _deal_proposed(tournament: Tournament, event: TournamentEvent) -> None:
    shares = {each.entry: each.amount_cents for each in event.deal_proposed.shares}
    tournament.deal = Deal(event.deal_proposed.method, shares)
    tournament.entrants[event.entry].proposed_level = tournament.level


def _deal_offered(tournament: Tournament, event: TournamentEvent) -> None:
    if deal := tournament.deal:
        deal.shares_cents = {each.entry: each.amount_cents for each in event.deal_offered.shares}
        deal.offer, deal.ends_ms = event.version, event.time_ms + DEAL_MS


def _deal_answered(tournament: Tournament, event: TournamentEvent) -> None:
    if tournament.deal and event.deal_answered.agreed:
        tournament.deal.agreed.append(event.entry)
    else:
        tournament.deal = None


def _seats_drawn(tournament: Tournament, event: TournamentEvent) -> None:
    drawn = event.seats_drawn
    tournament.commitment, tournament.draws = drawn.secret, tournament.draws + 1
    for seat in drawn.seats:
        _seat(tournament, seat)
    for number in drawn.closed_tables:
        del tournament.tables[number], tournament.idle[number]


def _seat(tournament: Tournament, to: TournamentEvent.Seat) -> None:
    entrant = tournament.entrants[to.entry]
    _unseat(tournament, entrant)
    tournament.unseated.pop(to.entry, None)
    if to.table not in tournament.tables:
        first_hand_ms = tournament.time_ms + tournament.settings.between_hands_ms
        tournament.tables[to.table] = TableSeats(tournament.level, first_hand_ms)
        tournament.idle[to.table] = None
        tournament.last_table = max(tournament.last_table, to.table)
    entrant.table, entrant.seat = to.table, to.seat
    tournament.tables[to.table].entries[to.seat] = to.entry


def _unseat(tournament: Tournament, entrant: Entrant) -> None:
    if entrant.table:
        del tournament.tables[entrant.table].entries[entrant.seat]
        entrant.table = entrant.seat = 0


def _hands_begun(tournament: Tournament, event: TournamentEvent) -> None:
    for hand in event.hands_begun.hands:
        table = tournament.tables[hand.table]
        table.level, table.blinds = tournament.level, (hand.small_blind_seat, hand.big_blind_seat)
        del tournament.idle[hand.table]


def _hand_ended(tournament: Tournament, event: TournamentEvent) -> None:
    ended, settings = event.hand_ended, tournament.settings
    table = tournament.tables[ended.table]
    # Deadlines count from the start of any pause, since a resume moves each on by its length.
    from_ms = tournament.paused_ms or event.time_ms
    table.next_hand_ms, tournament.idle[ended.table] = from_ms + settings.between_hands_ms, None
    table.blinds = table.last_blinds = table.last_blinds if ended.voided else table.blinds
    for result in ended.results:
        entrant = tournament.entrants[result.entry]
        entrant.chips += result.net_chips
        if not entrant.chips:
            until_ms = from_ms + settings.rebuy_ms
            bust = Bust(event.version, -result.net_chips, list(result.beaten_by), until_ms)
            tournament.busts[entrant.number] = bust


def _level_begun(tournament: Tournament, event: TournamentEvent) -> None:
    tournament.phase, tournament.level = Phase.PLAYING, event.level_begun.level
    length_ms = level_of(tournament.settings, tournament.level).length_ms
    tournament.phase_ends_ms = event.time_ms + length_ms


def _break_due(tournament: Tournament, _: TournamentEvent) -> None:
    tournament.phase = Phase.BREAK_DUE


def _break_begun(tournament: Tournament, event: TournamentEvent) -> None:
    break_ms = level_of(tournament.settings, tournament.level).break_ms
    tournament.phase, tournament.phase_ends_ms = Phase.BREAK, event.time_ms + break_ms


def _pause_changed(tournament: Tournament, event: TournamentEvent) -> None:
    changed, since_ms = event.pause_changed, tournament.paused_ms
    tournament.paused_for_floor = changed.paused and changed.for_floor
    if changed.paused:
        tournament.paused_ms = since_ms or event.time_ms
    elif since_ms is not None:
        _move_deadlines(tournament, event.time_ms - since_ms)
        tournament.paused_ms = None


def _move_deadlines(tournament: Tournament, step_ms: int) -> None:
    tournament.phase_ends_ms += step_ms
    if tournament.paused_ms is not None:
        tournament.paused_ms += step_ms
    if tournament.deal:
        tournament.deal.ends_ms += step_ms
    for table in tournament.tables.values():
        table.next_hand_ms += step_ms
    for bust in tournament.busts.values():
        bust.rebuy_until_ms += step_ms if bust.rebuy_until_ms else 0


_EVOLVE: dict[str, Callable[[Tournament, TournamentEvent], None]] = {
    "announced": _announced,
    "purchase_answered": _purchase_answered,
    "unregistered": _unregistered,
    "rebuy_declined": _rebuy_declined,
    "disqualified": _disqualified,
    "eliminated": _eliminated,
    "entries_closed": _entries_closed,
    "placed": _placed,
    "cancelled": _cancelled,
    "paid": _paid,
    "overlay_changed": _overlay_changed,
    "ended": _ended,
    "deal_proposed": _deal_proposed,
    "deal_offered": _deal_offered,
    "deal_answered": _deal_answered,
    "deal_lapsed": _deal_answered,
    "seats_drawn": _seats_drawn,
    "player_moved": lambda tournament, event: _seat(tournament, event.player_moved.to),
    "hands_begun": _hands_begun,
    "hand_ended": _hand_ended,
    "level_begun": _level_begun,
    "break_due": _break_due,
    "break_begun": _break_begun,
    "pause_changed": _pause_changed,
    "clock_moved": lambda tournament, event: _move_deadlines(tournament, event.clock_moved.step_ms),
}
