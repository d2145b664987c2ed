"""A table between two hands as bytes, so that a reader can start there and not at event 1."""

from dataclasses import dataclass
from typing import Any, get_type_hints

from croupier.games.table.state import Table
from croupier.typed_json import BYTES_AS_BASE64, adapter
from croupier.v1.table_pb2 import TableSettings

_PLAIN_FIELDS = {
    name: hint
    for name, hint in get_type_hints(Table).items()
    if name not in ("settings", "next_settings", "game", "hand", "commitment")
}

# Raise it when the shape or the meaning of the state changes. A snapshot of another layout is
# ignored, and made again.
LAYOUT = "5"


@dataclass
class _Snapshot:
    __pydantic_config__ = BYTES_AS_BASE64

    settings: bytes
    next_settings: bytes | None
    game: Any
    fields: dict[str, Any]


def dump_table(table: Table) -> bytes:
    if table.hand is not None:
        raise ValueError("a hand in play has no snapshot")
    snapshot = _Snapshot(
        settings=table.settings.SerializeToString(),
        next_settings=table.next_settings.SerializeToString() if table.next_settings else None,
        game=table.game,
        fields={name: getattr(table, name) for name in _PLAIN_FIELDS},
    )
    return adapter(_Snapshot).dump_json(snapshot)


def load_table(state: bytes) -> Table:
    """Raises ValueError if the state is damaged."""
    snapshot: _Snapshot = adapter(_Snapshot).validate_json(state)
    table = Table.new("", TableSettings.FromString(snapshot.settings))
    if snapshot.next_settings is not None:
        table.next_settings = TableSettings.FromString(snapshot.next_settings)
    table.game = adapter(type(table.game)).validate_python(snapshot.game)
    for name, hint in _PLAIN_FIELDS.items():
        setattr(table, name, adapter(hint).validate_python(snapshot.fields.get(name)))
    if table.rules_version > table.game.rules_version:
        raise ValueError(f"rules version {table.rules_version} is not known")
    return table
