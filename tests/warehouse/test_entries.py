"""Every fact in the protos, with every field set, through the feed and into Parquet."""

import json

import duckdb
import pytest
from google.protobuf.message_factory import GetMessageClass

from croupier.journal import Chain
from croupier.plain_json import as_json
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier.v1.feed_pb2 import FeedEntry, FeedPeople
from croupier_auditor.feed.entries import STAFF_LOGS, entry_of, page_of
from croupier_ops.warehouse.folder import adding_to

EVENTS = list(FeedEntry.DESCRIPTOR.oneofs_by_name["event"].fields)
TIME_MS, BYTES = 7, b"\x01\x33\x02"
STREAMS = {"table": "cup-1_1", "tournament": "cup-1_event"}


def fill(message, chosen=None):
    """Each text is its field's full name. Of a oneof it sets the chosen field, or the last."""
    for field in message.DESCRIPTOR.fields:
        if field.containing_oneof and chosen and field.name != chosen:
            continue
        held, kind = getattr(message, field.name), field.message_type
        if kind and kind.GetOptions().map_entry:
            key, value = kind.fields
            if value.message_type:
                fill(held[sample(key)])
            else:
                held[sample(key)] = sample(value)
        elif kind:
            inner = held.add() if field.is_repeated else held
            inner.SetInParent()
            fill(inner)
        elif field.is_repeated:
            held.append(sample(field))
        else:
            setattr(message, field.name, sample(field))
    return message


def sample(field):
    if field.enum_type:
        return field.enum_type.values[-1].number
    samples = {field.TYPE_STRING: field.full_name, field.TYPE_BYTES: BYTES, field.TYPE_BOOL: True}
    return samples.get(field.type, TIME_MS)


def every_fact(event):
    log = event.name if event.name in STAFF_LOGS else "tables-0"
    chain, kind = Chain(log), GetMessageClass(event.message_type)
    private = b"" if event.name in STAFF_LOGS else fill(TablePrivate()).SerializeToString()
    for fact in event.message_type.oneofs_by_name["fact"].fields:
        body = fill(kind(), fact.name).SerializeToString()
        yield chain.add("kind", TIME_MS, body, private, "a/request", STREAMS.get(event.name, ""))


def rows_of(file):
    query = "SELECT to_json(each) FROM read_parquet(?) AS each"
    return [json.loads(text) for (text,) in duckdb.execute(query, [str(file)]).fetchall()]


def filled(value):
    """Leaves out empty values, for which Parquet may have a null or no column."""
    if isinstance(value, list):
        return [filled(each) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {key: filled(each) for key, each in value.items()}
    return {key: each for key, each in fields.items() if each not in (None, "", [])} or True


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: event.name)
def test_parquet_has_what_the_feed_gives_from_either_source(event, tmp_path):
    entries = list(every_fact(event))
    page = page_of(entries)
    for name, source in {"journal": entries, "feed": list(map(entry_of, page.entries))}.items():
        with adding_to(tmp_path / name) as folder:
            folder.add(source)
        for given in page.entries:
            [row] = rows_of(tmp_path / name / f"00000001/{event.name}.{given.fact}.parquet")
            due = as_json(getattr(given, event.name))
            due |= {key: getattr(given, key) for key in ("log", "position", "kind", "time_ms")}
            if event.name not in STAFF_LOGS:
                due |= as_json(given.people) | {"tournament_id": "cup-1"}
            assert filled(row) == filled(due | {"fact": given.fact})


def test_public_events_are_whole_and_only_people_are_told_of_their_private_part():
    for event in (each for each in EVENTS if each.name not in STAFF_LOGS):
        entries = list(every_fact(event))
        for entry, given in zip(entries, page_of(entries).entries, strict=True):
            assert getattr(given, event.name).SerializeToString() == entry.body
            names = ("player_id", "terminal_id", "staff_id", "approver_id", "croupier_id")
            people = FeedPeople(**{name: f"croupier.v1.TablePrivate.{name}" for name in names})
            assert given.people.SerializeToString() == people.SerializeToString()


def test_no_digest_session_or_typed_text_of_a_staff_log_is_given():
    entries = [entry for each in EVENTS if each.name in STAFF_LOGS for entry in every_fact(each)]
    sent = page_of(entries).SerializeToString()
    for secret in (BYTES, b"marks", b"Finding.actual", b"LedgerEvent.reason", b"Mark.session"):
        assert secret not in sent and any(secret in entry.body for entry in entries)
    assert b"a/request" not in sent and not any(entry.hash in sent for entry in entries)
    assert all(kept in sent for kept in (b"Posting.account", b"actor_id", b"Refusal.reason"))


def test_a_time_out_looks_like_any_other_action():
    body = TableEvent(bet_let_ride={}).SerializeToString()
    chosen = TablePrivate(timed_out=True).SerializeToString()
    by_table = Chain("tables-0").add("bet", TIME_MS, body, chosen, stream="t")
    by_player = Chain("tables-0").add("bet", TIME_MS, body, request="p-1/7", stream="t")
    assert page_of([by_table]).SerializeToString() == page_of([by_player]).SerializeToString()


def test_an_entry_with_no_readable_event_keeps_its_position(tmp_path):
    chain, event = Chain("tables-0"), TableEvent(sat_in={}).SerializeToString()
    entries = [
        chain.add("log_taken", 1, b"\n\x01a"),
        chain.add("refusal", 2, b"", b"\n\x02\xff\xfe"),
        chain.add("bet", 3, b"\xff\xff", stream="t"),
        chain.add("seat", 4, event, b"\xff\xff", stream="t"),
    ]
    page = page_of(entries)
    assert [(each.fact, each.WhichOneof("event")) for each in page.entries] == [("", None)] * 4
    with adding_to(tmp_path) as folder:
        folder.add(entries)
    assert [row["position"] for row in rows_of(tmp_path / "00000001/other.parquet")] == [1, 2, 3, 4]
