"""Who sits where: draws, tables that break, and the moves that keep the tables level."""

import heapq
from collections.abc import Callable, Iterable

from croupier.tournaments.draws import commitment_to, lot
from croupier.tournaments.state import TableSeats, Tournament
from croupier.v1.tournament_pb2 import TournamentEvent

# The secret of a draw, by its number from 0.
DrawSecret = Callable[[int], bytes]


def next_step(tournament: Tournament, draw_secret: DrawSecret) -> TournamentEvent | None:
    tables, seats = tournament.tables, tournament.settings.seats
    if tournament.unseated:
        return _draw(tournament, draw_secret, tournament.unseated, closing=[])
    if len(tables) < 2 or not tournament.idle:
        return None
    if is_final_table_due(tournament):
        if not tournament.all_idle:
            return None
        return _draw(tournament, draw_secret, tournament.left, closing=sorted(tables))
    if len(tournament.left) <= (len(tables) - 1) * seats:
        number = min(tournament.idle, key=lambda each: (len(tables[each].entries), -each))
        return _draw(tournament, draw_secret, tables[number].entries.values(), closing=[number])
    return _balance(tournament)


def is_final_table_due(tournament: Tournament) -> bool:
    return len(tournament.tables) > 1 and len(tournament.left) <= tournament.settings.seats


def _draw(
    tournament: Tournament, draw_secret: DrawSecret, entries: Iterable[int], closing: list[int]
) -> TournamentEvent:
    """In the order of their lots, entries take drawn seats at the shortest tables."""
    secret, seats = draw_secret(tournament.draws), tournament.settings.seats
    if commitment_to(secret) != tournament.commitment:
        raise ValueError(f"the secret is not that of draw {tournament.draws + 1}")
    taken = {n: set(table.entries) for n, table in tournament.tables.items() if n not in closing}
    lacking = -(-len(tournament.left) // seats) - len(taken)
    taken |= {tournament.last_table + 1 + each: set() for each in range(lacking)}
    shortest = [(len(each), lot(secret, f"table/{n}"), n) for n, each in taken.items()]
    heapq.heapify(shortest)
    event = TournamentEvent()
    drawn = event.seats_drawn
    drawn.secret = secret
    drawn.closed_tables.extend(closing)
    for entry in sorted(entries, key=lambda entry: lot(secret, f"entry/{entry}")):
        size, table_lot, number = shortest[0]
        heapq.heapreplace(shortest, (size + 1, table_lot, number))
        free = [seat for seat in range(1, seats + 1) if seat not in taken[number]]
        _, seat = min((lot(secret, f"seat/{entry}/{seat}"), seat) for seat in free)
        taken[number].add(seat)
        drawn.seats.add(entry=entry, table=number, seat=seat)
    return event


def _balance(tournament: Tournament) -> TournamentEvent | None:
    """Moves the player who is next due the big blind, from a fullest table to a shortest."""
    tables, seats = tournament.tables, tournament.settings.seats
    sizes = {number: len(table.entries) for number, table in tables.items()}
    least, most = min(sizes.values()), max(sizes.values())
    fullest = [number for number in tournament.idle if sizes[number] == most]
    if most - least < 2 or not fullest:
        return None
    source = tables[min(fullest)]
    in_turn = [source.entries[s] for s in _after_big_blind(source, seats) if s in source.entries]
    entry = min(in_turn, key=lambda entry: entry in tournament.busts)
    number = min(number for number, size in sizes.items() if size == least)
    # The table has two empty seats or more, so this is never the next small blind's, which is last.
    seat = next(
        s for s in _after_big_blind(tables[number], seats) if s not in tables[number].entries
    )
    event = TournamentEvent(entry=entry)
    event.player_moved.to.CopyFrom(TournamentEvent.Seat(entry=entry, table=number, seat=seat))
    return event


def _after_big_blind(table: TableSeats, seats: int) -> list[int]:
    """The seats in the order in which the big blind will reach them."""
    _, big_blind_seat = table.blinds
    return [(big_blind_seat + step) % seats + 1 for step in range(seats)]
