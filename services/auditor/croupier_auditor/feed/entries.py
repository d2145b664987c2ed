"""What the feed gives of a journal entry. It follows the protos, so a new fact needs no change."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby, repeat
from typing import Any

from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from croupier.journal import AUDIT_LOG, CONTROL_LOG, LEDGER_LOG, LOG_TAKEN, Entry
from croupier.tournament_ids import is_own_stream
from croupier.v1.feed_pb2 import FeedEntry, ReadFeedResponse
from croupier_auditor.decoding import decode_each

# The events of these logs are not public. Each is in the field of `FeedEntry` named after its log.
STAFF_LOGS = (LEDGER_LOG, CONTROL_LOG, AUDIT_LOG)
# By the field of `FeedEntry`.
EVENT_TYPES: dict[str, Any] = {
    field.name: GetMessageClass(field.message_type)
    for field in FeedEntry.DESCRIPTOR.oneofs_by_name["event"].fields
    if field.message_type
}

# Digests of personal details, sessions, and free text, which may name a person or a hidden card.
_WITHHELD = frozenset(("marks", "near_marks", "session", "reason", "note", "expected", "actual"))
# Its `reason` is the name of a rule.
_REFUSAL = "croupier.v1.Refusal"


@lru_cache(4_096)
def event_field(log: str, stream: str) -> str:
    """The field of `FeedEntry` that holds the events of a stream."""
    if log in STAFF_LOGS:
        return log
    return "tournament" if is_own_stream(stream) else "table"


def with_events(entries: Iterable[Entry]) -> Iterator[tuple[str, Entry, Any]]:
    """Each entry with its `event_field`, and its body as such an event or else None."""
    for field, group in groupby(entries, lambda entry: event_field(entry.log, entry.stream)):
        run = list(group)
        events = decode_each(EVENT_TYPES[field], [entry.body for entry in run])
        yield from zip(repeat(field), run, events, strict=False)


def has_event(entry: Entry) -> bool:
    return bool(entry.body) and entry.kind != LOG_TAKEN


def is_withheld(field: Any) -> bool:
    """For a field at any depth of a staff log's event. All bytes are: digests, hashes and keys."""
    if field.type == field.TYPE_BYTES:
        return True
    is_text = field.type == field.TYPE_STRING
    return is_text and field.name in _WITHHELD and field.containing_type.full_name != _REFUSAL


def page_of(entries: list[Entry]) -> ReadFeedResponse:
    """Leaves out each entry's request and hash.

    Either would tell that a table chose for a player, and so hint at their cards in a live hand.
    """
    page = ReadFeedResponse()
    add = page.entries.add
    for entry in entries:
        given = add()
        given.log, given.position, given.stream, given.version, given.kind = entry[:5]
        given.time_ms = entry.time_ms
        try:
            _decode(entry, given)
        except DecodeError:
            # The audit reports such an entry. The feed keeps its position, and goes on.
            for name in "event", "fact", "people":
                given.ClearField(name)
    # This removes the rest of `TablePrivate`, and whatever only a newer release could judge.
    page.DiscardUnknownFields()
    for given in (each for each in page.entries if each.HasField("people")):
        if not given.people.ByteSize():
            given.ClearField("people")
    return page


def entry_of(given: FeedEntry) -> Entry:
    """The journal's entry, as far as the feed tells it."""
    field = given.WhichOneof("event")
    body = getattr(given, field).SerializeToString() if field else b""
    place = given.log, given.position, given.stream, given.version
    return Entry(*place, given.kind, given.time_ms, "", body, given.people.SerializeToString(), b"")


def _decode(entry: Entry, given: FeedEntry) -> None:
    if not has_event(entry):
        return
    field = event_field(entry.log, entry.stream)
    event = getattr(given, field)
    event.MergeFromString(entry.body)
    given.fact = event.WhichOneof("fact") or ""
    if field in STAFF_LOGS:
        _withhold(event)
    elif entry.private:
        given.people.MergeFromString(entry.private)


def _withhold(message: Message) -> None:
    for field, value in message.ListFields():
        if is_withheld(field):
            message.ClearField(field.name)
        elif inner := _messages_in(field):
            for each in inner(value):
                _withhold(each)


@cache
def _messages_in(field: Any) -> Callable[[Any], Any] | None:
    """How to go through the messages in a field's value, if it holds any."""
    if not (kind := field.message_type):
        return None
    if kind.GetOptions().map_entry:
        return (lambda map_: map_.values()) if kind.fields_by_name["value"].message_type else None
    return iter if field.is_repeated else lambda one: (one,)
