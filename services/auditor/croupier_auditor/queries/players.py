"""The report's sheet of players, in pages."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, LiteralString, NamedTuple, Self

from croupier.durations import HOUR_MS
from croupier.journal import Journal
from croupier.v1.reports_pb2 import PlayerFigures
from croupier_auditor.games.figures import MICRO
from croupier_auditor.index.batch import PLAYER_SUMS, PlayerSums
from croupier_auditor.index.columns import bigint, storable
from croupier_auditor.queries.days import Days
from croupier_auditor.queries.notes import bad_page_token

_WITHIN = "FROM croupier.audit_players WHERE quarter_ms >= %(start)s AND quarter_ms < %(end)s"
_SUMS = ", ".join(f"sum({column})" for column in PLAYER_SUMS)


class PlayerPlace(NamedTuple):
    """How far the sheet has been read: the number of a day, and the last player given of it."""

    day: int = 0
    player_id: str = ""

    def __str__(self) -> str:
        return f"{self.day}.{self.player_id}"

    @classmethod
    def parse(cls, text: str) -> Self:
        day, dot, player_id = text.partition(".")
        if not (dot and day.isascii() and day.isdecimal() and len(day) < 7):
            raise bad_page_token()
        return cls(int(day), storable(player_id))


class PlayerPage(NamedTuple):
    rows: list[PlayerFigures]
    end: PlayerPlace
    has_more: bool


async def read_players(
    journal: Journal, days: Days, player_ids: Sequence[str], past: PlayerPlace, size: int
) -> PlayerPage:
    """Goes from one day with play to the next, so that a page costs the same in any period."""
    among: LiteralString = "AND player_id = ANY(%(players)s)" if player_ids else ""
    earliest = f"SELECT min(quarter_ms) {_WITHIN} {among}"
    of_a_day = f"""
        SELECT player_id, {_SUMS} {_WITHIN} {among} AND player_id > %(after)s
        GROUP BY 1 ORDER BY 1 LIMIT %(rows)s
    """
    found: list[tuple[PlayerPlace, list[Any]]] = []
    bounds, day = [*days.starts_ms, days.end_ms], past.day
    while day < len(days.names) and len(found) <= size:
        params = {"players": list(player_ids), "start": bounds[day], "end": days.end_ms}
        [(first_ms,)] = await journal.rows(earliest, params)
        if first_ms is None:
            break
        day = bisect_right(bounds, first_ms) - 1
        after, rows = past.player_id if day == past.day else "", size + 1 - len(found)
        params |= {"end": bounds[day + 1], "after": after, "rows": rows}
        for player_id, *sums in await journal.rows(of_a_day, params):
            found.append((PlayerPlace(day, player_id), sums))
        day += 1
    page = [
        _figures(days.names[place.day], place.player_id, PlayerSums._make(map(int, sums)))
        for place, sums in found[:size]
    ]
    return PlayerPage(page, found[len(page) - 1][0] if page else past, len(found) > size)


def _figures(day: str, player_id: str, sums: PlayerSums) -> PlayerFigures:
    return PlayerFigures(
        day=day,
        player_id=player_id,
        hours=sums.played_ms / HOUR_MS,
        hands=sums.hands,
        staked_cents=bigint(sums.staked_cents),
        result_cents=bigint(sums.result_cents),
        rake_cents=bigint(sums.rake_cents),
        theoretical_loss_cents=bigint((sums.theoretical_loss + MICRO // 2) // MICRO),
        tournament_hours=sums.tournament_ms / HOUR_MS,
        tournament_hands=sums.tournament_hands,
        tournament_result_cents=bigint(sums.tournament_result_cents),
    )
