"""Two searches for leaks: through every field of a message, and through raw bytes."""

import re
from base64 import b64encode, urlsafe_b64encode
from math import inf
from typing import NamedTuple

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from croupier.cards.card import format_cards, parse_cards, pretty_cards

# Every bytes field must be in one of these, so that a new one cannot go unjudged.
_CARDS = {"cards", "board", "board_cards", "shown_cards", "card", "old_card"}
_NOT_CARDS = {"commitment", "entropy", "secret", "sealed_secret", "digest", "hash"}
_NOT_CARDS |= {"sealed_card", "sealed_old_card"}
# These tell of a hand as much as its cards do.
_OF_CARDS = {"rank", "category", "description"}

_WRITTEN_CARDS = re.compile(r"(?:10|[2-9TJQKA])[♣♦♥♠]|\b(?:[2-9TJQKA][cdhs] ?){2,}\b")
_ANY_TOKEN = re.compile(rb"eyJ[\w-]{8,}\.eyJ")
# Enough of a deck that it cannot be there by chance.
_DECK_CARDS = 8


class _Moment(NamedTuple):
    table_id: str
    version: float


def leaks_in_message(sent, truth):
    """Judges each card by who got it, and by the table's version at that place in the message."""
    secrets = {hand.secret for hand in truth.hands.values()}
    for path, value, moment in _fields(sent.message, _Moment(sent.table_id, 0), truth, sent.way):
        name, hand = path.rpartition(".")[2], truth.hand_at(*moment)
        if isinstance(value, str):
            value, name = parse_cards("".join(_WRITTEN_CARDS.findall(value))), "cards"
        if name in _CARDS:
            for card in value:
                if not (hand and hand.may_see(sent.to, card, moment.version)):
                    yield f"{path} shows {format_cards([card])} to {sent.to!r} at {moment}"
        elif name not in _NOT_CARDS:
            yield f"{path} is unknown, or tells of cards that are not there"
        elif value in secrets and (value != hand.secret or moment.version < hand.secret_from):
            yield f"{path} is a deck's secret at {moment}"


def _fields(message, moment, truth, path):
    """The bytes and texts in a message, and whatever else should not be in it."""
    fields = {field.name: value for field, value in message.ListFields()}
    moment = _moment_of(fields, moment, truth)
    if len(UnknownFieldSet(message)):
        yield f"{path}.?", b"", moment
    if "cards" in message.DESCRIPTOR.fields_by_name and "cards" not in fields:
        yield from ((f"{path}.{name}", b"", moment) for name in _OF_CARDS & fields.keys())
    for name, value in fields.items():
        if isinstance(value, int | float) or name.endswith("settings"):
            continue
        if isinstance(value, Message | bytes | str):
            value = [value]
        for each in value.values() if hasattr(value, "values") else value:
            if isinstance(each, Message):
                yield from _fields(each, moment, truth, f"{path}.{name}")
            elif isinstance(each, bytes | str):
                yield f"{path}.{name}", each, moment


def _moment_of(fields, outer, truth):
    for part in ("event", "summary"):
        if part in fields:
            fields = {field.name: value for field, value in fields[part].ListFields()}
    table_id = fields.get("table_id", outer.table_id)
    if "version" in fields:
        return _Moment(table_id, fields["version"])
    if hand := truth.hands.get((table_id, fields.get("hand"))):
        return _Moment(table_id, min(outer.version or inf, hand.last_version))
    return outer


class Needles:
    """All that must be nowhere, in each form that a program might write it."""

    def __init__(self, truth, credentials):
        self._named = {}
        for credential in credentials:
            self._add("a credential", credential)
        for secret in truth.undrawn:
            self._add("the secret of a later draw", secret)
        for place, hand in truth.hands.items():
            if hand.secret_from == inf:
                self._add(f"the secret of {place}", hand.secret)
            deck = hand.deck[:_DECK_CARDS]
            self._add(f"the deck of {place}", deck)
            self._named[str(list(deck))[1:-1].encode()] = f"the deck of {place}"
            for text in (format_cards(deck), pretty_cards(deck)):
                self._named[text.encode()] = f"the deck of {place}"

    def found_in(self, haystack):
        found = {name for needle, name in self._named.items() if needle in haystack}
        return found | ({"a token"} if _ANY_TOKEN.search(haystack) else set())

    def _add(self, name, raw):
        forms = [raw, raw.hex().encode(), repr(raw)[2:-1].encode()]
        # Beside a double quote, which may come later in the data, single ones are escaped.
        forms.append(repr(raw + b'"')[2:-2].encode())
        for encode in (b64encode, urlsafe_b64encode):
            # Inside longer data it starts at any of three offsets, and its ends depend on the rest.
            forms += [
                encode(bytes(offset) + raw).rstrip(b"=")[2 * offset : -1] for offset in range(3)
            ]
        self._named |= dict.fromkeys(forms, name)


def cards_in_text(raw):
    """Logs and metrics have no business with any card, shown or not."""
    text = re.sub(r"\\u(266[0356])", lambda found: chr(int(found[1], 16)), raw.decode())
    return _WRITTEN_CARDS.findall(text)
