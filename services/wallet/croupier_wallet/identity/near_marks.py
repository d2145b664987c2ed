"""Near marks: keyed digests by which two people with one surname and birth date are matched.

Nobody records which word of a name is the surname. So two names match if the likely surname of
either is any word of the other. The ledger keeps an erased person's near marks for good, so the
way that they are made must never change.
"""

import re
from collections.abc import Iterator

from croupier.names import plain_words
from croupier.runtime.security.keys import Keys
from croupier_wallet.identity.details import Details
from croupier_wallet.identity.search_keys import fold, runs

_SUFFIXES = frozenset({"jr", "sr", "ii", "iii", "iv", "ml", "st", "phd", "md"})


def kept_for(keys: Keys, person: Details) -> list[str]:
    """The marks that a person leaves when they are erased."""
    return _digests(keys, _texts(person.name, person.birth_date, "surname", "word"))


def sought_for(keys: Keys, person: Details) -> list[str]:
    """The marks that someone like this person would have left."""
    return _digests(keys, _sought(person))


def is_near(person: Details, other: Details) -> bool:
    kept = _texts(other.name, other.birth_date, "surname", "word")
    return not set(kept).isdisjoint(_sought(person))


def birth_dates(person: Details) -> list[str]:
    """The birth date, and the same with its day and month mixed up."""
    year, month, day = person.birth_date.split("-")
    return sorted({person.birth_date, f"{year}-{day}-{month}"})


def _sought(person: Details) -> Iterator[str]:
    for born in birth_dates(person):
        yield from _texts(person.name, born, "word", "surname")


def _texts(name: str, born: str, surname_as: str, word_as: str) -> Iterator[str]:
    for surname in _surnames(name):
        yield f"near/{surname_as}/{born}/{fold(surname)}"
    for _, _, run in runs(plain_words(name)):
        yield f"near/{word_as}/{born}/{fold(run)}"


def _surnames(name: str) -> list[str]:
    """The last word, or the last before a comma, with each part of it if it has hyphens."""
    family = re.sub(r"\(.*?\)", " ", name).split(",")[0]
    parts = [words for each in family.split() if (words := plain_words(each))]
    while len(parts) > 1 and "".join(parts[-1]) in _SUFFIXES:
        parts.pop()
    return [word for word in parts[-1] if len(word) > 2] or ["".join(parts[-1])] if parts else []


def _digests(keys: Keys, texts: Iterator[str]) -> list[str]:
    # Sort the digests, so that their order says nothing about the name.
    return sorted({keys.identity_digest(text)[:16].hex() for text in texts})
