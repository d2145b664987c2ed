"""The words of a person's name, by which they are recognised and searched for.

The ledger's marks are made of these words, so they must never change: an excluded person would be
let back in. Each Python has its own version of Unicode, so the classes of characters come from a
file. Unicode promises never to change how an assigned character is case-folded or decomposed.
"""

import re
import tomllib
import unicodedata
from importlib.resources import files

# Letters that Unicode does not take apart, as people type them on a keyboard that lacks them.
_PLAIN_LETTERS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)

_RANGES = {
    name: re.sub(r"(\w+)\s*", lambda code: f"\\U{code[1]:0>8}", ranges.strip())
    for name, ranges in tomllib.loads(
        files(__name__).joinpath("characters.toml").read_text(encoding="utf-8")
    ).items()
}
_ASSIGNED = re.compile(f"[^{_RANGES['unassigned']}]+")
_IGNORED = re.compile(f"[{_RANGES['ignored']}]")
_WORD = re.compile(f"[^{_RANGES['separators']}]+")


def plain_words(text: str) -> list[str]:
    """Splits text into words without case, accents or punctuation.

    Vowel signs stay, so राम is not रीमा.
    """
    letters = _ASSIGNED.sub(lambda run: _decomposed(run[0]).casefold(), text)
    return _WORD.findall(_IGNORED.sub("", letters.translate(_PLAIN_LETTERS)))


def first_release_words(text: str) -> list[list[str]]:
    """What release 0.1.0 made of the text: on Python 3.11, and on this Python.

    It dropped vowel signs, so different names can give the same words. They are still needed,
    since an erased person exists only as the digests of these.
    """
    return [_letters_only(" ".join(_ASSIGNED.findall(text))), _letters_only(text)]


def _letters_only(text: str) -> list[str]:
    bare = "".join(
        char
        for char in _decomposed(text).translate(_PLAIN_LETTERS)
        if not unicodedata.combining(char) and unicodedata.category(char) != "Cf"
    )
    return re.findall(r"[^\W_]+", re.sub("['’]", "", bare))


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFKD", text.casefold())
