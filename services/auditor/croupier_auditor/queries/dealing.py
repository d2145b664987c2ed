"""The report on physical cards, for each table and each croupier."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from croupier.cards.card import format_cards
from croupier.durations import DAY_MS
from croupier.journal import Journal
from croupier.v1.reports_pb2 import DealingFigures, SuspectCard
from croupier_auditor.index.batch import QUARTER_MS
from croupier_auditor.index.dealing import CARDS_SEEN, DEALING, unpacked_counts
from croupier_auditor.queries.days import Days, read_tallies
from croupier_auditor.queries.deck_check import cards_to_judge, suspects
from croupier_auditor.queries.returns import pay_table_return

_WITHIN = """
    FROM croupier.audit_tallies
    WHERE sheet = %(sheet)s AND quarter_ms >= %(start)s AND quarter_ms < %(end)s
"""
_SIGHTINGS = f"SELECT quarter_ms, subject, amount {_WITHIN}"
_ENDS = f"SELECT min(quarter_ms), max(quarter_ms) {_WITHIN}"
# A period longer than a month is taken in steps of several quarter-hours, to bound the memory.
_MOST_STEPS = 3_000
_READ_AT_ONCE_MS = 30 * DAY_MS
_COUNTED = ("hands", "voids", "misdeals", "fouled_decks", "corrections", "mishaps")

# A table's id and no croupier's, or the other way round.
_Subject = tuple[str, str]
# How often each card was seen, by the time at which a step began.
_Sightings = dict[int, NDArray[np.int64]]


async def read_dealing(
    journal: Journal, days: Days
) -> tuple[list[DealingFigures], list[SuspectCard]]:
    """Each row covers the whole period, since a deck takes many hands to judge."""
    totals: dict[_Subject, Counter[str]] = defaultdict(Counter)
    for (_, pair), figures in (await read_tallies(journal, days, DEALING)).items():
        for subject in _subjects(pair):
            totals[subject].update(figures)
    if not totals:
        return [], []
    [(first_ms, last_ms)] = await journal.rows(_ENDS, {**days.params, "sheet": DEALING})
    step_ms = QUARTER_MS * ((last_ms - first_ms) // (QUARTER_MS * _MOST_STEPS) + 1)
    seen: dict[_Subject, _Sightings] = defaultdict(dict)
    for start_ms in range(first_ms, last_ms + 1, _READ_AT_ONCE_MS):
        end_ms = min(start_ms + _READ_AT_ONCE_MS, days.end_ms)
        params = {"sheet": CARDS_SEEN, "start": start_ms, "end": end_ms}
        for quarter_ms, pair, packed in await journal.rows(_SIGHTINGS, params):
            counts = np.array(unpacked_counts(int(packed)))
            at_ms = quarter_ms - quarter_ms % step_ms
            for subject in _subjects(pair):
                seen[subject][at_ms] = counts + seen[subject].get(at_ms, 0)
    return await asyncio.to_thread(_sheets, totals, seen, step_ms)


def _subjects(pair: str) -> tuple[_Subject, _Subject]:
    table_id, _, croupier_id = pair.partition("/")
    return (table_id, ""), ("", croupier_id)


def _sheets(
    totals: Mapping[_Subject, Counter[str]], seen: Mapping[_Subject, _Sightings], step_ms: int
) -> tuple[list[DealingFigures], list[SuspectCard]]:
    rows, cards = [], []
    for subject in sorted(totals, key=lambda each: (not each[0], each)):
        sightings, figures = seen.get(subject, {}), totals[subject]
        found = list(_suspect_cards(subject, sightings, step_ms))
        cards_seen = int(sum(counts.sum() for counts in sightings.values()))
        row = DealingFigures(
            table_id=subject[0],
            croupier_id=subject[1],
            cards_seen=cards_seen,
            enough_cards=cards_seen >= cards_to_judge(len(sightings)),
            too_seldom=" ".join(each.card for each in found if not each.too_often),
            too_often=" ".join(each.card for each in found if each.too_often),
        )
        for name in _COUNTED:
            setattr(row, name, figures[name])
        if figures["base"]:
            returned = pay_table_return("", "", figures)
            row.actual_return, row.outside_band = returned.actual_return, returned.outside_band
            row.theoretical_return = returned.theoretical_return
            row.band_low, row.band_high = returned.band_low, returned.band_high
        rows.append(row)
        cards += found
    return rows, cards


def _suspect_cards(subject: _Subject, sightings: _Sightings, step_ms: int) -> Iterator[SuspectCard]:
    times_ms = sorted(sightings)
    for found in suspects([sightings[each] for each in times_ms]):
        row = SuspectCard(
            table_id=subject[0],
            croupier_id=subject[1],
            card=format_cards(bytes([found.card])),
            seen=found.seen,
            expected=found.expected,
            too_often=found.too_often,
        )
        if absence := found.absence:
            row.absent_for_cards, row.absent_from_ms = absence.cards, times_ms[absence.first]
            row.absent_until_ms = times_ms[absence.last] + step_ms
        yield row
