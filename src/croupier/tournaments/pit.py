"""A supervisor's and the floor's decisions about a tournament. Check its settings first."""

from croupier.games.reasons import TableReason
from croupier.refusals import CallReason, Refused
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.purchases import about
from croupier.tournaments.reasons import TournamentReason
from croupier.tournaments.state import RULES_VERSION, Phase, Tournament
from croupier.v1 import tournament_pb2 as pb
from croupier.v1.tournament_pb2 import TournamentEvent

# The most of a break that an outage gives back.
_BREAK_KEPT_MS = 120_000


def announce(tournament: Tournament, commitment: bytes) -> TournamentFact:
    if tournament.version:
        raise Refused(TableReason.TABLE_EXISTS, tournament.id)
    announced = TournamentEvent.Announced(
        settings=tournament.settings, rules_version=RULES_VERSION, commitment=commitment
    )
    return TournamentFact(TournamentEvent(announced=announced))


def set_paused(tournament: Tournament, *, paused: bool, for_floor: bool = False) -> TournamentFact:
    """A floor's resume ends only a floor's pause. An own pause takes the place of a floor's."""
    tournament.check_running()
    is_paused, by_floor = tournament.paused_ms is not None, tournament.paused_for_floor
    if paused:
        changes = not is_paused or (by_floor and not for_floor)
    else:
        changes = is_paused and (by_floor or not for_floor)
    if not changes:
        raise Refused(TableReason.STATUS_UNCHANGED)
    changed = TournamentEvent.PauseChanged(paused=paused, for_floor=for_floor)
    return TournamentFact(TournamentEvent(pause_changed=changed))


def disqualify(tournament: Tournament, player_id: str) -> TournamentFact:
    entrant = tournament.playing(player_id)
    if not tournament.has_started:
        raise Refused(TournamentReason.TOURNAMENT_NOT_STARTED, "unregister the player instead")
    if len(tournament.left) - len(tournament.to_disqualify) < 2:
        raise Refused(TournamentReason.LAST_PLAYER)
    return about(entrant, TournamentEvent(disqualified=TournamentEvent.Disqualified()))


def cancel(tournament: Tournament, mode: pb.CancelMode.ValueType) -> TournamentFact:
    if mode not in (pb.CANCEL_MODE_ROLL_BACK, pb.CANCEL_MODE_ROLL_FORWARD):
        raise Refused(CallReason.BAD_FIELD, "mode is ROLL_BACK or ROLL_FORWARD")
    tournament.check_running()
    if mode == pb.CANCEL_MODE_ROLL_BACK and tournament.has_paid:
        raise Refused(TournamentReason.PRIZES_PAID)
    if mode == pb.CANCEL_MODE_ROLL_FORWARD and not tournament.has_started:
        raise Refused(TournamentReason.TOURNAMENT_NOT_STARTED, "so it can only roll back")
    return TournamentFact(TournamentEvent(cancelled=TournamentEvent.Cancelled(mode=mode)))


def step_clock(step_ms: int) -> TournamentFact:
    return TournamentFact(TournamentEvent(clock_moved=TournamentEvent.ClockMoved(step_ms=step_ms)))


def restart_clock(tournament: Tournament, lost_ms: int, now_ms: int) -> TournamentFact:
    """Gives back the time in which no dealer was running. That began after the last event."""
    lost_ms = max(0, min(lost_ms, now_ms - tournament.time_ms))
    # Nothing is recorded in a break, so all of it that has passed would look like an outage.
    is_timed = tournament.paused_ms is not None or tournament.busts or tournament.deal
    if tournament.phase == Phase.BREAK and not is_timed:
        lost_ms = min(lost_ms, max(0, now_ms + _BREAK_KEPT_MS - tournament.phase_ends_ms))
    moved = TournamentEvent.ClockMoved(step_ms=lost_ms, outage=True)
    return TournamentFact(TournamentEvent(clock_moved=moved))
