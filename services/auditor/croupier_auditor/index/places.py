"""An entry's log and position as one number, by which the index's rows leave with their entries."""

from collections.abc import Mapping

from croupier.journal import LOGS, Entry

_LOG_NUMBERS = 16
# A dishonest position is cut down to this, so that its place fits a column and a page token.
_MOST = 2**55

CUT = "SELECT log, max(last_position) FROM croupier.archive_ranges GROUP BY log"

_ARCHIVED = "place / 16 <= (%(cut)s::bigint[])[place %% 16 + 1]"
# `cut` is in the order of `LOGS`. The latest snapshot of each table stays, since the live
# audit goes on from it.
DROP_ARCHIVED = f"""
    WITH hands AS (DELETE FROM croupier.audit_hands WHERE {_ARCHIVED})
    DELETE FROM croupier.audit_snapshots AS old WHERE {_ARCHIVED} AND EXISTS (
        SELECT FROM croupier.audit_snapshots WHERE subject = old.subject AND version > old.version
    )
"""


def place_of(entry: Entry) -> int:
    return max(0, min(entry.position, _MOST)) * _LOG_NUMBERS + LOGS.index(entry.log)


def log_of(place: int) -> str:
    return LOGS[place % _LOG_NUMBERS]


def position_of(place: int) -> int:
    return place // _LOG_NUMBERS


def is_after(place: int, cut: Mapping[str, int]) -> bool:
    """`cut` is the last archived position of each log that has one."""
    return position_of(place) > cut.get(log_of(place), 0)
