"""Changes to the personal details that are kept beside the ledger, and commit with it."""

from hashlib import sha256
from typing import NamedTuple


class NewPerson(NamedTuple):
    id: str
    name: str
    secret_hash: str = ""
    card_number: str | None = None
    birth_date: str = ""
    document: str = ""
    nickname: str = ""


class NewDetails(NamedTuple):
    id: str
    name: str
    birth_date: str
    document: str


class NewCard(NamedTuple):
    id: str
    card_number: str


class NewNickname(NamedTuple):
    id: str
    nickname: str


class NewSecret(NamedTuple):
    id: str
    secret_hash: str


class Erasure(NamedTuple):
    id: str


PersonalDataChange = NewPerson | NewDetails | NewCard | NewNickname | NewSecret | Erasure


def secret_digest(person_id: str, secret_hash: str) -> bytes:
    """What the ledger keeps of a secret's hash. The hash is keyed, so it helps no guess."""
    return sha256(ascii([person_id, secret_hash]).encode()).digest()[:16]
