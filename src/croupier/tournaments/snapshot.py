"""A tournament as bytes, so that a reader can start there and not at event 1."""

from dataclasses import dataclass
from typing import Any, get_type_hints

from croupier.tournaments.state import Tournament
from croupier.typed_json import BYTES_AS_BASE64, adapter
from croupier.v1.tournament_pb2 import TournamentSettings

_PLAIN_FIELDS = {
    name: hint
    for name, hint in get_type_hints(Tournament).items()
    if name not in ("settings", "commitment")
}


@dataclass
class _Snapshot:
    __pydantic_config__ = BYTES_AS_BASE64

    settings: bytes
    commitment: bytes
    fields: dict[str, Any]


def dump_tournament(tournament: Tournament) -> bytes:
    snapshot = _Snapshot(
        settings=tournament.settings.SerializeToString(),
        commitment=tournament.commitment,
        fields={
            name: adapter(hint).dump_python(getattr(tournament, name), mode="json")
            for name, hint in _PLAIN_FIELDS.items()
        },
    )
    return adapter(_Snapshot).dump_json(snapshot)


def load_tournament(state: bytes) -> Tournament:
    """Raises ValueError if the state is damaged."""
    snapshot: _Snapshot = adapter(_Snapshot).validate_json(state)
    fields = {
        name: adapter(hint).validate_python(snapshot.fields.get(name))
        for name, hint in _PLAIN_FIELDS.items()
    }
    settings = TournamentSettings.FromString(snapshot.settings)
    return Tournament(settings=settings, commitment=snapshot.commitment, **fields)
