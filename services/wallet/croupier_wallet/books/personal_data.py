"""Changes to the personal details that are kept beside the ledger, and commit with it."""

from typing import NamedTuple


class NewPerson(NamedTuple):
    id: str
    name: str
    secret_hash: str = ""
    card_number: str | None = None
    birth_date: str = ""
    document: str = ""


class NewSecret(NamedTuple):
    id: str
    secret_hash: str


class Erasure(NamedTuple):
    id: str


PersonalDataChange = NewPerson | NewSecret | Erasure
