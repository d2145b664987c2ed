"""A tournament as bytes, so that a reader can start there and not at event 1."""

from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter

from croupier.tournaments.state import Tournament
from croupier.v1.tournament_pb2 import TournamentSettings

_PLAIN_FIELDS = {
    name: TypeAdapter(hint)
    for name, hint in get_type_hints(Tournament).items()
    if name not in ("settings", "commitment")
}


class _Snapshot(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    settings: bytes
    commitment: bytes
    fields: dict[str, Any]


def dump_tournament(tournament: Tournament) -> bytes:
    snapshot = _Snapshot(
        settings=tournament.settings.SerializeToString(),
        commitment=tournament.commitment,
        fields={
            name: adapter.dump_python(getattr(tournament, name), mode="json")
            for name, adapter in _PLAIN_FIELDS.items()
        },
    )
    return snapshot.model_dump_json().encode()


def load_tournament(state: bytes) -> Tournament:
    """Raises ValueError if the state is damaged."""
    snapshot = _Snapshot.model_validate_json(state)
    fields = {
        name: adapter.validate_python(snapshot.fields.get(name))
        for name, adapter in _PLAIN_FIELDS.items()
    }
    settings = TournamentSettings.FromString(snapshot.settings)
    return Tournament(settings=settings, commitment=snapshot.commitment, **fields)
