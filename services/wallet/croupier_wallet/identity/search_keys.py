"""What a person is found by, and the text-search queries that find them.

Postgres indexes the keys as a tsvector, which needs no extension and matches a word's beginning.
The words are split here and not by Postgres, so that they are the words of `croupier.names`. A key
that is not a word of the name starts with a sign, which no word has.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from croupier.names import plain_words
from croupier_wallet.identity.details import document_key, nickname_key

_NAME, _NICKNAME, _DOCUMENT, _BORN, _SOUND = "=", "+", "#", "@", "~"
# The most words that are also tried as one, as in "vanderberg".
_LONGEST_RUN = 4
# Postgres takes keys of up to 2,046 bytes.
_KEY_CHARS = 400
_MOST_QUERY_WORDS = 12
# The year first or last, as in 1990-12-31, 31.12.1990 and 12/31/1990.
_DATE = re.compile(
    r"\b(?:([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})"
    r"|([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}))\b"
)


class Queries(NamedTuple):
    """Text-search queries, from the closest match to the loosest. Each may be empty."""

    # The whole name in any order, the nickname, the document or the birth date.
    exact: str
    # Each word is a whole word of the name, however its umlauts are spelt.
    words: str
    # Each word begins a word of the name, whatever the spaces, hyphens and umlauts.
    beginnings: str
    # The first and last words are spelt alike, whatever is between them.
    alike: str


def keys_of(name: str, born: str, document: str, nickname: str) -> list[str]:
    words = plain_words(name)
    spelt = [fold(run) for _, _, run in runs(words)]
    keys = [
        _NAME + " ".join(sorted(words)),
        _NICKNAME + nickname_key(nickname),
        _DOCUMENT + document_key(document),
        _BORN + born,
        *(_SOUND + _sound(word) for word in words),
        *spelt,
        # Chinese, Japanese and Korean names have no spaces, so any character may begin a word.
        *(word[at:] for word in words if _is_wide(word) for at in range(1, len(word))),
    ]
    signs = (_NAME, _NICKNAME, _DOCUMENT, _BORN)
    return sorted({key[:_KEY_CHARS] for key in keys if key not in signs})


def queries_for(text: str) -> Queries:
    """A birth date beside a name narrows the search to those born on it.

    A date alone that can be read in two ways, such as 03/04/1990, gives only near matches.
    """
    dates = _readings_of_date(text)
    born = [_any(_quoted(_BORN + each) for each in dates)] if dates else []
    words = plain_words(_DATE.sub(" ", text))
    exact = [_quoted(_DOCUMENT + key)] if (key := document_key(text)) else []
    if not words and len(dates) > 1:
        return Queries(_any(exact), born[0], "", "")
    if not words:
        return Queries(_any([*exact, *born]), "", "", "")
    exact.append(_quoted(_NICKNAME + nickname_key(text)))
    exact.append(_all([*born, _quoted(_NAME + " ".join(sorted(words)))]))
    words = words[:_MOST_QUERY_WORDS]
    spans = list(runs(words))
    covered = [
        _any(f"{_quoted(fold(run))}:*" for first, end, run in spans if first <= at < end)
        for at in range(len(words))
    ]
    ends = [
        _any([_quoted(fold(word)), _quoted(_SOUND + _sound(word))])
        for word in (words[0], words[-1])
    ]
    return Queries(
        _any(exact),
        _all([*born, *(_quoted(fold(word)) for word in words)]),
        _all([*born, *covered]),
        _all([*born, *ends]),
    )


def fold(word: str) -> str:
    """Spells an umlaut one way: Müller, Mueller and Muller all give "muller"."""
    return re.sub("([aou])e+", r"\1", word)


def runs(words: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each word, and each few neighbours joined, with where they start and end."""
    for first in range(len(words)):
        for end in range(first + 1, min(first + _LONGEST_RUN, len(words)) + 1):
            yield first, end, "".join(words[first:end])


def _readings_of_date(text: str) -> list[str]:
    """The first date in the text, as YYYY-MM-DD. With the year last, either part may be the day."""
    if not (found := _DATE.search(text)):
        return []
    one, two, three = (int(part) for part in found.groups() if part)
    if found[1]:
        return [f"{one:04}-{two:02}-{three:02}"]
    orders = {(one, two), (two, one)}
    possible = {(month, day) for month, day in orders if month <= 12} or orders
    return [f"{three:04}-{month:02}-{day:02}" for month, day in sorted(possible)]


def _sound(word: str) -> str:
    """A word less its later vowels and doubled letters, so that Smyth finds Smith."""
    return re.sub(r"([a-z])\1+", r"\1", word[0] + re.sub("[aeiouyh]", "", word[1:]))


def _is_wide(word: str) -> bool:
    return unicodedata.east_asian_width(word[0]) == "W"


def _quoted(key: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", key[:_KEY_CHARS]) + "'"


def _any(queries: Iterable[str]) -> str:
    return " | ".join(f"({each})" for each in queries)


def _all(queries: Iterable[str]) -> str:
    return " & ".join(f"({each})" for each in queries)
