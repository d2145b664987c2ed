"""A person's details as they were typed, checked and tidied."""

import re
from datetime import date
from typing import NamedTuple

from croupier.names import plain_words
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import MAX_ID_CHARS, MAX_NAME_CHARS, check_text

MAX_NICKNAME_CHARS = 20

# What cashiers type when they were shown no document, in English, French and Slovak.
_NO_DOCUMENT = re.compile(
    "0*|x+|n[ad]?|no(ne|id|doc|document)?|nil|null|unknown|tb[acd]|pending|missing"
    "|not(applicable|available|given|provided|shown)"
    "|so|sansobjet|aucune?|inconnue?|neant|nema|nie|ziadn[ye]|bezdokladu|neuvedene"
)


class Details(NamedTuple):
    name: str
    # YYYY-MM-DD.
    birth_date: str
    document: str


def check_details(name: str, birth_date: str, document: str) -> Details:
    """A document such as "N/A" becomes empty, so that it makes no two people one."""
    name = " ".join(check_text("name", name, MAX_NAME_CHARS).split())
    document = check_text("document", document, MAX_ID_CHARS, empty=True).strip()
    try:
        born = date.fromisoformat(birth_date)
    except ValueError:
        raise Refused(CallReason.BAD_FIELD, "birth_date is not a date such as 1990-12-31") from None
    if not plain_words(name):
        raise Refused(CallReason.BAD_FIELD, "name has no letters")
    return Details(name, born.isoformat(), document if document_key(document) else "")


def check_nickname(text: str) -> str:
    nickname = " ".join(check_text("nickname", text, MAX_NICKNAME_CHARS, empty=True).split())
    if nickname and not nickname_key(nickname):
        raise Refused(CallReason.BAD_FIELD, "a nickname needs a letter or a digit")
    return nickname


def nickname_key(nickname: str) -> str:
    return "".join(plain_words(nickname))


def document_key(document: str) -> str:
    """A document's number without spaces or punctuation. Empty if it is no number."""
    key = "".join(plain_words(document))
    return "" if _NO_DOCUMENT.fullmatch(key) else key
