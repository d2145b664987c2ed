"""A finding names an entry, what was expected there, and what is there."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from copy import copy
from enum import StrEnum, auto
from hashlib import sha256
from itertools import islice
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import Message

from croupier.cards.card import DECK, format_cards
from croupier.journal.entry import Entry
from croupier.v1.audit_log_pb2 import Finding
from croupier_auditor.checks.settlement_lag import WORKING_MINUTES

_MAX_FINDINGS_PER_CHECK = 100
_MAX_TEXT_CHARS = 1_000
_MAX_DIFFERENCES = 8
_CARD_FIELDS = ("cards", "board", "board_cards")

Report = Callable[[Finding], None]


class Check(StrEnum):
    # History was changed.
    FILE = auto()
    ARCHIVE = auto()
    CHAIN = auto()
    CHECKPOINT = auto()
    VOUCHER = auto()
    # A service did wrong, or a change to history upset these checks too.
    COLUMNS = auto()
    SECRET = auto()
    RULES = auto()
    CONTROL = auto()
    CITATION = auto()
    POSTINGS = auto()
    JACKPOT = auto()
    CASH = auto()
    FREEZE = auto()
    BALANCE = auto()
    STAFF = auto()
    # This release is too old for the journal.
    VERSION = auto()


_GO_ON = (Check.FILE, Check.ARCHIVE, Check.VOUCHER, Check.FREEZE, Check.VERSION)
NEGLECTED = f"none in {WORKING_MINUTES} minutes of the wallet's work"


class Findings:
    """Collects findings, up to a limit for each check, since one fault can cause very many."""

    def __init__(self, acknowledged_ids: Collection[str] = ()) -> None:
        self._acknowledged_ids = acknowledged_ids
        self._kept: list[Finding] = []
        self._counts: Counter[str] = Counter()

    def report(self, found: Finding) -> None:
        # Acknowledged findings are dropped before the count, so that they leave room for open ones.
        if self._is_closed(found):
            return
        self._counts[found.check] += 1
        if self._counts[found.check] <= _MAX_FINDINGS_PER_CHECK and found not in self._kept:
            self._kept.append(found)

    def take(self) -> list[Finding]:
        kept, self._kept, self._counts = self._kept, [], Counter()
        return kept

    def _is_closed(self, found: Finding) -> bool:
        """Whether it was acknowledged. That cannot close a fault which goes on or stops checks."""
        if not self._acknowledged_ids or found.check in _GO_ON or found.actual == NEGLECTED:
            return False
        return finding_id(found) in self._acknowledged_ids


def finding_id(found: Finding) -> str:
    """A hash of all that a finding says, so that an acknowledgement closes it and no other."""
    bare = copy(found)
    bare.ClearField("id")
    return sha256(bare.SerializeToString()).hexdigest()[:32]


def with_id(found: Finding) -> Finding:
    named = copy(found)
    named.id = finding_id(found)
    return named


def finding(check: Check, entry: Entry, expected: str, actual: str, hand: int = 0) -> Finding:
    found = finding_in_log(check, entry.log, entry.position, expected, actual)
    found.time_ms, found.hand = entry.time_ms, hand
    if entry.log.startswith("tables-") and entry.stream != entry.log:
        found.table_id, found.version = entry.stream, max(entry.version, 0)
    return found


def finding_in_log(check: Check, log: str, position: int, expected: str, actual: str) -> Finding:
    return Finding(
        check=check,
        log=log,
        position=max(position, 0),
        expected=expected[:_MAX_TEXT_CHARS],
        actual=actual[:_MAX_TEXT_CHARS],
    )


def causes_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings: changes to history first, since they cause the others, and then by time.

    A log's own findings stay in its order, even if its clock was set back.
    """
    order = (Check.FILE, Check.ARCHIVE, Check.CHAIN, Check.CHECKPOINT, Check.VOUCHER)
    latest_ms: dict[tuple[int, str], int] = {}
    keyed = []
    for found in sorted(findings, key=lambda each: (each.log, each.position)):
        rank = order.index(Check(found.check)) if found.check in order else len(order)
        group = rank + (found.check == Check.BALANCE), found.log
        latest_ms[group] = max(found.time_ms, latest_ms.get(group, found.time_ms))
        keyed.append(((group[0], latest_ms[group]), found))
    return [found for _, found in sorted(keyed, key=lambda pair: pair[0])]


def differences(expected: Message, actual: Message) -> tuple[str, str]:
    """The fields in which two messages differ, as each has them."""
    fields = list(islice(_differing(expected, actual, ""), _MAX_DIFFERENCES))
    if not fields:
        return "only known fields", "a field of an unknown type"
    return (
        ", ".join(f"{path} {wanted}" for path, wanted, _ in fields),
        ", ".join(f"{path} {got}" for path, _, got in fields),
    )


def in_brief(message: Message) -> str:
    return f"{{{text_format.MessageToString(message, as_one_line=True)}}}"


def _differing(expected: Any, actual: Any, path: str) -> Iterator[tuple[str, str, str]]:
    for field in expected.DESCRIPTOR.fields:
        wanted, got = _value(expected, field), _value(actual, field)
        if wanted == got:
            continue
        if not field.message_type or wanted is None or got is None:
            yield path + field.name, _text(field, wanted), _text(field, got)
        elif not field.is_repeated:
            yield from _differing(wanted, got, f"{path}{field.name}.")
        elif len(wanted) != len(got):
            yield path + field.name, f"has {len(wanted)}", f"has {len(got)}"
        else:
            for index, pair in enumerate(zip(wanted, got, strict=True)):
                yield from _differing(pair[0], pair[1], f"{path}{field.name}[{index}].")


def _value(message: Any, field: Any) -> Any:
    absent = field.has_presence and not message.HasField(field.name)
    return None if absent else getattr(message, field.name)


def _text(field: Any, value: Any) -> str:
    if value is None or value == b"":
        return "none"
    if isinstance(value, Message):
        return in_brief(value)
    if isinstance(value, bytes):
        are_cards = field.name in _CARD_FIELDS and max(value) < len(DECK)
        return format_cards(value) if are_cards else value.hex()
    if field.enum_type and not field.is_repeated and value in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[value].name)
    return str(value)
