"""What a tournament does next, with nobody asking.

After every event, and whenever `wake_ms` comes, call `next_step` until it gives None.
"""

from croupier.games.game import Sitting
from croupier.games.holdem.button import Rotation
from croupier.tournaments import deals, places, seating
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.settings import level_of
from croupier.tournaments.state import Phase, Tournament
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.holdem_pb2 import HoldemStart
from croupier.v1.tournament_pb2 import TournamentEvent

# A table that is this many players short of the fullest waits for one.
_TOO_SHORT = 3


def next_step(
    tournament: Tournament, draw_secret: seating.DrawSecret, now_ms: int
) -> TournamentFact | None:
    if tournament.ended or not tournament.version:
        return None
    event: TournamentEvent | None
    if cents := tournament.overlay_due_cents - tournament.overlay_cents:
        event = TournamentEvent(overlay_changed=TournamentEvent.OverlayChanged(amount_cents=cents))
    elif tournament.owed:
        entry, player_id, kind, cents = tournament.owed[0]
        paid = TournamentEvent.Paid(kind=pb.PayoutKind.ValueType(kind), amount_cents=cents)
        event = TournamentEvent(entry=entry, paid=paid)
        return TournamentFact(event, TablePrivate(player_id=player_id))
    elif tournament.cancel_mode:
        event = _wind_up(tournament, now_ms) if tournament.all_idle else None
    elif tournament.has_started and not (tournament.left or tournament.unplaced):
        event = _end(tournament)
    elif tournament.paused_ms is not None:
        event = None
    elif tournament.has_started:
        event = _play_on(tournament, draw_secret, now_ms)
    else:
        event = _start(tournament, now_ms)
    return None if event is None else TournamentFact(event)


def wake_ms(tournament: Tournament, now_ms: int) -> int | None:
    """When time alone next gives the director something to do."""
    if tournament.ended or tournament.cancel_mode or tournament.paused_ms is not None:
        return None
    times = [tournament.phase_ends_ms if tournament.has_started else tournament.settings.starts_ms]
    times += [tournament.tables[number].next_hand_ms for number in tournament.idle]
    times += [bust.rebuy_until_ms for bust in tournament.busts.values()]
    times += [tournament.deal.ends_ms] if tournament.deal else []
    return min((time for time in times if time > now_ms), default=None)


def _start(tournament: Tournament, now_ms: int) -> TournamentEvent | None:
    settings, entries = tournament.settings, len(tournament.entrants)
    if not settings.starts_ms:
        return _level(1) if entries == settings.max_entries else None
    if now_ms < settings.starts_ms:
        return None
    if entries >= settings.min_entries:
        return _level(1)
    cancelled = TournamentEvent.Cancelled(mode=pb.CANCEL_MODE_ROLL_BACK, too_few=True)
    return TournamentEvent(cancelled=cancelled)


def _play_on(
    tournament: Tournament, draw_secret: seating.DrawSecret, now_ms: int
) -> TournamentEvent | None:
    if event := _place_players(tournament, now_ms):
        return event
    if len(tournament.left) == 1:
        [champion] = tournament.left
        return places.of_the_rest(tournament, {champion: sum(tournament.unpaid_cents)})
    if event := _run_clock(tournament, now_ms):
        return event
    if tournament.deal:
        return deals.next_step(tournament, tournament.deal, now_ms)
    if tournament.is_hand_for_hand and (tournament.busts or not tournament.all_idle):
        return None
    return seating.next_step(tournament, draw_secret) or _begin_hands(tournament, now_ms)


def _place_players(tournament: Tournament, now_ms: int) -> TournamentEvent | None:
    """Puts players out, and gives them their places once the size of the field is final."""
    if tournament.unplaced and tournament.prizes_cents is not None:
        return places.of_those_out(tournament, tournament.prizes_cents)
    if tournament.prizes_cents is None:
        last_level = max(tournament.settings.late_level, tournament.settings.rebuy_level)
        in_the_money = len(tournament.left) <= tournament.paid_places
        if in_the_money or tournament.cancel_mode or tournament.level > last_level:
            return places.close_entries(tournament)
    return places.eliminate(tournament, now_ms)


def _run_clock(tournament: Tournament, now_ms: int) -> TournamentEvent | None:
    if tournament.phase == Phase.BREAK_DUE:
        begun = TournamentEvent(break_begun=TournamentEvent.BreakBegun())
        return begun if tournament.all_idle else None
    if now_ms < tournament.phase_ends_ms:
        return None
    has_break = level_of(tournament.settings, tournament.level).break_ms > 0
    if tournament.phase == Phase.PLAYING and has_break:
        return TournamentEvent(break_due=TournamentEvent.BreakDue())
    return _level(tournament.level + 1)


def _level(number: int) -> TournamentEvent:
    return TournamentEvent(level_begun=TournamentEvent.LevelBegun(level=number))


def _begin_hands(tournament: Tournament, now_ms: int) -> TournamentEvent | None:
    if tournament.phase != Phase.PLAYING or seating.is_final_table_due(tournament):
        return None
    tables = tournament.tables
    due = [number for number in tournament.idle if now_ms >= tables[number].next_hand_ms]
    if not due or (tournament.is_hand_for_hand and len(due) < len(tables)):
        return None
    fullest = max([len(table.entries) for table in tables.values()])
    event = TournamentEvent()
    for number in sorted(due):
        table = tables[number]
        players = [
            Sitting(seat, "", seat)
            for seat, entry in sorted(table.entries.items())
            if entry not in tournament.busts
        ]
        if len(players) > 1 and fullest - len(table.entries) < _TOO_SHORT:
            start = HoldemStart()
            Rotation(*table.last_blinds).line_up_tournament(start, players)
            event.hands_begun.hands.add(
                table=number,
                small_blind_seat=start.small_blind_seat,
                big_blind_seat=start.big_blind_seat,
            )
    return event if event.hands_begun.hands else None


def _wind_up(tournament: Tournament, now_ms: int) -> TournamentEvent | None:
    """Finishes a cancelled tournament, whose hands in play have been voided."""
    if tournament.cancel_mode == pb.CANCEL_MODE_ROLL_FORWARD:
        if event := _place_players(tournament, now_ms):
            return event
        if tournament.left:
            return places.of_the_rest(tournament, places.rolled_forward(tournament))
    return _end(tournament)


def _end(tournament: Tournament) -> TournamentEvent | None:
    # The account cannot be closed while the wallet may yet take a payment into it.
    if tournament.purchases:
        return None
    return TournamentEvent(ended=TournamentEvent.Ended(fees_cents=tournament.fees_cents))
