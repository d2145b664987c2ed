"""How tournaments, their tables and their streams in the journal are named.

The third event of the series "sunday" is "sunday-3". Its tables are "sunday-3_1" and so on, and its
own events are the stream "sunday-3_event". No cash table's id has an underscore.
"""

import re

SEPARATOR, _OWN_STREAM = "_", "event"
_SERIES = "[a-z0-9][a-z0-9-]{0,29}"
_TOURNAMENT = f"{_SERIES}-[1-9][0-9]{{0,8}}"


def is_series(text: str) -> bool:
    return re.fullmatch(_SERIES, text) is not None


def is_tournament_id(text: str) -> bool:
    return re.fullmatch(_TOURNAMENT, text) is not None


def is_tournament_table(text: str) -> bool:
    return re.fullmatch(f"{_TOURNAMENT}{SEPARATOR}[1-9][0-9]{{0,8}}", text) is not None


def tournament_id(series: str, number: int) -> str:
    return f"{series}-{number}"


def series_of(tournament: str) -> str:
    return tournament.rpartition("-")[0]


def table_id(tournament: str, number: int) -> str:
    return f"{tournament}{SEPARATOR}{number}"


def table_number(table: str) -> int:
    return int(table.rpartition(SEPARATOR)[2])


def own_stream(tournament: str) -> str:
    return f"{tournament}{SEPARATOR}{_OWN_STREAM}"


def is_own_stream(stream: str) -> bool:
    """Whether a stream of a table log holds `TournamentEvent`s, and not a table's events."""
    return stream.endswith(SEPARATOR + _OWN_STREAM)


def tournament_of(stream: str) -> str:
    """The tournament that a table or a stream belongs to. Empty for a cash table."""
    tournament, separator, _ = stream.partition(SEPARATOR)
    return tournament if separator else ""


def part_of(stream: str) -> str:
    """What follows the tournament's id: a table's number, or "event"."""
    return stream.partition(SEPARATOR)[2]
