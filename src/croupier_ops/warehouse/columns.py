"""Journal entries as Arrow columns, with a schema for each fact that its proto gives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError
from ptars import HandlerPool, PtarsConfig

from croupier.cards.card import DECK, format_cards
from croupier.journal import Entry
from croupier.plain_json import holds_cards
from croupier.tournament_ids import tournament_of
from croupier.v1.feed_pb2 import FeedPeople
from croupier_auditor.feed.entries import (
    EVENT_TYPES,
    STAFF_LOGS,
    has_event,
    is_withheld,
    with_events,
)

_NO_EVENT = "", ""

# By byte: its two characters as text.
_HEX = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)
_CARDS = np.concatenate([np.frombuffer(format_cards(DECK).encode(), np.uint16), _HEX[len(DECK) :]])


def tables_of(entries: Iterable[Entry]) -> Iterator[tuple[str, pa.Table]]:
    """A table for each fact, named such as "table.showdown", with only what the feed gives.

    Entries with no event that this release knows go into "other".
    """
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for field, entry, event in with_events(entries):
        fact = event is not None and has_event(entry) and event.WhichOneof("fact")
        try:
            if entry.private:
                FeedPeople.FromString(entry.private)
        except DecodeError:
            fact = ""
        groups[(field, fact) if fact else _NO_EVENT].append(entry)
    for (field, fact), group in groups.items():
        yield f"{field}.{fact}" if fact else "other", pa.table(_columns(field, fact, group))


def _columns(field: str, fact: str, entries: Sequence[Entry]) -> dict[str, Any]:
    def column(name: str) -> list[Any]:
        return list(map(itemgetter(Entry._fields.index(name)), entries))

    # Every type is given, since pyarrow looks for optional packages each time that it infers one.
    columns = {
        "log": pa.array(column("log"), pa.string()),
        "position": pa.array(column("position"), pa.int64()),
        "time_ms": pa.array(column("time_ms"), pa.int64()),
        "kind": pa.array(column("kind"), pa.string()),
        "fact": pa.repeat(pa.scalar(fact, pa.string()), len(entries)),
    }
    if not fact:
        return columns
    if field not in STAFF_LOGS:
        # Queries need this to tell a tournament's chips from money.
        tables = pa.array(column("stream"), pa.string()).dictionary_encode()
        ids = pa.array(map(tournament_of, tables.dictionary.to_pylist()), pa.string())
        columns["tournament_id"] = ids.take(tables.indices)
        columns |= _decoded(FeedPeople.DESCRIPTOR, column("private"), withhold=False)
    event = _decoded(_with_one_fact(field, fact), column("body"), withhold=field in STAFF_LOGS)
    return columns | {name: values for name, values in event.items() if name not in columns}


def _decoded(kind: Any, encoded: list[bytes], *, withhold: bool) -> dict[str, Any]:
    batch = _decoder(kind).list_to_record_batch(encoded)
    return _plain_fields(kind, batch.column, withhold)


@cache
def _decoder(kind: Any) -> Any:
    return HandlerPool([kind.file], PtarsConfig(enum_repr="string")).get_for_message(kind)


@cache
def _with_one_fact(field: str, fact: str) -> Any:
    """The event's type without its other facts, whose empty columns would cost most of the time."""
    event, whole = EVENT_TYPES[field].DESCRIPTOR, DescriptorProto()
    event.CopyToProto(whole)
    others = {each.name for each in event.oneofs_by_name["fact"].fields} - {fact}
    file = FileDescriptorProto(
        name=f"croupier/warehouse/{field}/{fact}.proto",
        package=f"croupier.warehouse.{field}.{fact}",
        syntax="proto3",
        dependency=[each.name for each in (event.file, *event.file.dependencies)],
    )
    file.message_type.add(
        name="Event",
        field=[each for each in whole.field if each.name not in others],
        oneof_decl=whole.oneof_decl,
    )
    return descriptor_pool.Default().Add(file).message_types_by_name["Event"]  # type: ignore


def _plain_fields(kind: Any, column: Any, withhold: bool) -> dict[str, Any]:
    fields = (field for field in kind.fields if not (withhold and is_withheld(field)))
    return {field.name: _plain(field, column(field.name), withhold) for field in fields}


def _plain(field: Any, values: Any, withhold: bool) -> Any:
    """Makes bytes text, as `as_json` does, and leaves out what the feed withholds."""
    if pa.types.is_map(values.type):
        value = field.message_type.fields_by_name["value"]
        items = _plain(value, values.items, withhold)
        return pa.MapArray.from_arrays(values.offsets, values.keys, items)
    if pa.types.is_list(values.type):
        return pa.ListArray.from_arrays(values.offsets, _plain(field, values.values, withhold))
    if pa.types.is_struct(values.type):
        if inner := _plain_fields(field.message_type, values.field, withhold):
            return pa.StructArray.from_arrays(inner.values(), list(inner), mask=values.is_null())
        # Parquet has no empty struct.
        return values.is_valid()
    if pa.types.is_binary(values.type):
        return _as_text(values, _CARDS if holds_cards(field.name) else _HEX)
    return values


def _as_text(values: Any, characters: Any) -> Any:
    validity, offsets, data = values.buffers()
    ends = 2 * np.frombuffer(offsets, np.int32)
    text = characters[np.frombuffer(data, np.uint8)]
    buffers = [validity, pa.py_buffer(ends), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(values), buffers, offset=values.offset)
