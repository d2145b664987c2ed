"""Large transactions and significant events from the index, filtered and in pages."""

import re
from typing import Any, LiteralString, NamedTuple, Self

from croupier.journal import Journal
from croupier.refusals import CallReason, Refused
from croupier.roles import OWNER
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.v1.auditor_pb2 import FindEventsRequest, FindEventsResponse
from croupier.v1.reports_pb2 import EventFilter, SignificantEvent
from croupier_auditor.index.batch import NoteRow
from croupier_auditor.index.event_text import with_local_times
from croupier_auditor.index.significant import ROUTINE
from croupier_auditor.queries.days import Days
from croupier_auditor.queries.history import LATEST
from croupier_auditor.queries.search import page_size

_MAX_KINDS = 100
_PLACE = re.compile(r"(-?\d{1,18})\.([a-z0-9-]{0,20})\.(-?\d{1,18})", re.ASCII)

_IN_DAYS = "FROM croupier.audit_notes WHERE time_ms >= %(start)s AND time_ms < %(end)s"
_EVENTS = f"{_IN_DAYS} AND amount_cents IS NULL"
_MATCHES = """
    (cardinality(%(kinds)s::text[]) = 0 OR kind = ANY(%(kinds)s))
    AND %(subject)s IN ('', subject, player_id) AND %(staff_id)s IN ('', staff_id)
    AND strpos(folded_detail, %(text)s) > 0
"""
_SHOWN = "kind <> ALL(%(hidden)s)"
_PLACE_IS = "(time_ms, log, position)"
_PAST = "(%(time_ms)s, %(log)s, %(position)s)"
_ONWARD = f"AND {_PLACE_IS} > {_PAST} ORDER BY time_ms, log, position LIMIT %(rows)s"
_BACKWARD = (
    f"AND {_PLACE_IS} < {_PAST} ORDER BY time_ms DESC, log DESC, position DESC LIMIT %(rows)s"
)
LARGE = f"{_IN_DAYS} AND amount_cents IS NOT NULL"
EVENTS = f"{_EVENTS} AND {_MATCHES} AND {_SHOWN}"
_COUNTS = f"""
    SELECT kind, {_SHOWN}, count(*) FILTER (WHERE {_MATCHES}) {_EVENTS} GROUP BY kind
"""


class Place(NamedTuple):
    """How far a list has been read."""

    time_ms: int = 0
    log: str = ""
    position: int = 0

    def __str__(self) -> str:
        return f"{self.time_ms}.{self.log}.{self.position}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _PLACE.fullmatch(text)):
            raise bad_page_token()
        return cls(int(found[1]), found[2], int(found[3]))


class NotePage(NamedTuple):
    notes: list[NoteRow]
    end: Place
    has_more: bool


def bad_page_token() -> Refused:
    return Refused(CallReason.BAD_FIELD, "page_token is not one that this call gave")


async def read_page(
    journal: Journal,
    source: LiteralString,
    params: dict[str, Any],
    past: Place,
    size: int,
    *,
    latest_first: bool = False,
) -> NotePage:
    """A page of `LARGE` or `EVENTS`. It ends with all the notes of its last entry."""

    async def read(rest: LiteralString, place: Place, rows: int = 0) -> list[NoteRow]:
        given = params | place._asdict() | {"rows": rows}
        return list(map(NoteRow._make, await journal.rows(f"SELECT * {source} {rest}", given)))

    onward: LiteralString = _BACKWARD if latest_first else _ONWARD
    notes = await read(onward, past, size)
    end, has_more = Place(*notes[-1][:3]) if notes else past, False
    if len(notes) == size:
        notes = [note for note in notes if note[:3] != end]
        notes += await read(f"AND {_PLACE_IS} = {_PAST}", end)
        has_more = bool(await read(onward, end, 1))
    # The database gives one entry's notes in no set order.
    notes.sort(key=lambda note: (*note[:7], note.amount_cents or 0), reverse=latest_first)
    return NotePage(notes, end, has_more)


async def find_events(
    journal: Journal, days: Days, request: FindEventsRequest
) -> FindEventsResponse:
    params, size = days.params | filter_params(request.filter), page_size(request.page_size)
    past = Place.parse(request.page_token) if request.page_token else Place(LATEST)
    page = await read_page(journal, EVENTS, params, past, size, latest_first=True)
    counts = await journal.rows(_COUNTS, params)
    return FindEventsResponse(
        events=[significant_event(note, days) for note in page.notes],
        next_page_token=str(page.end) if page.has_more else "",
        total=sum(count for _, is_shown, count in counts if is_shown),
        hidden=sum(count for _, is_shown, count in counts if not is_shown),
        kinds=sorted(kind for kind, _, _ in counts),
    )


def filter_params(wanted: EventFilter) -> dict[str, Any]:
    if len(wanted.kinds) > _MAX_KINDS:
        raise Refused(CallReason.BAD_FIELD, f"give at most {_MAX_KINDS} kinds")
    kinds = [_id("kind", kind).replace(" ", "_") for kind in wanted.kinds if kind]
    staff_id = _id("staff_id", wanted.staff_id)
    is_username = staff_id not in ("", OWNER) and ":" not in staff_id
    return {
        "kinds": kinds,
        "subject": _id("subject", wanted.subject),
        "staff_id": f"staff:{staff_id}" if is_username else staff_id,
        "text": check_text("text", wanted.text, empty=True).casefold(),
        "hidden": sorted(ROUTINE) if wanted.hide_routine and not kinds else [],
    }


def significant_event(note: NoteRow, days: Days) -> SignificantEvent:
    return SignificantEvent(
        day=days.name_of(note.time_ms),
        time_ms=note.time_ms,
        kind=note.kind,
        subject=note.subject,
        staff_id=note.staff_id,
        detail=with_local_times(note.detail, days.calendar),
        entry=f"{note.log}:{note.position}",
        player_id=note.player_id,
        routine=note.kind in ROUTINE,
    )


def _id(field: str, text: str) -> str:
    return check_text(field, text, MAX_ID_CHARS, empty=True).lower()
