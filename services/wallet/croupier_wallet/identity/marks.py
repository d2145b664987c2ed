"""Marks: keyed digests of a name with a birth date, or of a document, that recognise a person.

Release 0.1.0 gave different names one mark, such as राम and रीमा. So an account that is found by a
mark of that form is compared by its details. An erased account has none, so its exclusion binds
everyone who shares the mark.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import NamedTuple

from croupier.names import first_release_words, plain_words
from croupier.runtime.security.keys import Keys
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import cage
from croupier_wallet.books.state import Books


class Marks(NamedTuple):
    """The marks of one detail: the name with the birth date, or the document."""

    exact: str
    # In 0.1.0's form, which others may share. The first is the one that 0.1.0 would have stored.
    loose: list[str]
    # Whether the first loose mark leaves nothing out, as with any name in Latin letters.
    loose_is_whole: bool


def marks_of(keys: Keys, name: str, born: str, document: str) -> list[Marks]:
    """A person's marks. The order of their names and the spacing of a document do not matter."""

    def marks(text: str, spell: Callable[[list[str]], str]) -> Marks:
        whole = spell(plain_words(text))
        loose = dict.fromkeys([*map(spell, first_release_words(text)), whole])
        exact, *digests = (keys.identity_digest(each).hex() for each in (f"exact/{whole}", *loose))
        return Marks(exact, digests, next(iter(loose)) == whole)

    found = [marks(name, lambda words: f"person/{born}/{' '.join(sorted(words))}")]
    if plain_words(document):
        found.append(marks(document, lambda words: f"document/{''.join(words)}"))
    return found


def open_account(
    player_id: str,
    born: date,
    details: Sequence[Marks],
    others: Collection[str],
    books: Books,
    now_ms: int,
) -> list[LedgerEvent]:
    """Opens an account, unless one of the person's marks shows an account or an exclusion.

    `others` are players who share a loose mark but are other people. Their marks are ignored.
    """
    applicable = [
        mark
        for marks in details
        for mark in (marks.exact, *marks.loose)
        if books.person(mark).player_id not in others
    ]
    events = cage.open_account(player_id, born, applicable, books, now_ms)
    events[0].account_opened.marks[:] = [
        marks.loose[0] if marks.loose_is_whole and marks.loose[0] in applicable else marks.exact
        for marks in details
    ]
    return events
