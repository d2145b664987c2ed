"""What the end of a hand at one of its tables means for a tournament."""

from collections.abc import Callable

from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.tournament_ids import table_number
from croupier.tournaments.events import TournamentFact
from croupier.tournaments.state import Tournament
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.tournament_pb2 import TournamentEvent


def report(
    tournament: Tournament, end: TableEvent, entry_of: Callable[[int], int]
) -> TournamentFact:
    """`end` is a showdown or a void, and `entry_of` gives the entry of a sitting at its table."""
    if not end.HasField("showdown"):
        return voided(end.table_id)
    event = TournamentEvent()
    ended = event.hand_ended
    ended.table = table_number(end.table_id)
    for result in end.showdown.results:
        if net_chips := result.net_cents // CENTS_A_CHIP:
            entry = entry_of(result.sitting)
            added = ended.results.add(entry=entry, net_chips=net_chips)
            if tournament.entrants[entry].chips + net_chips == 0:
                pots = [pot for pot in end.showdown.holdem.pots if result.sitting in pot.contenders]
                added.beaten_by.extend(entry_of(share.sitting) for share in pots[-1].winners)
    return TournamentFact(event)


def voided(table_id: str) -> TournamentFact:
    ended = TournamentEvent.HandEnded(table=table_number(table_id), voided=True)
    return TournamentFact(TournamentEvent(hand_ended=ended))
