"""A place in every log of the journal, as people type it: `ledger:120,tables-0:33`."""

import re
from collections.abc import Mapping

from croupier.journal.entry import LOGS
from croupier.refusals import CallReason, Refused

_PAIR = re.compile(r"\s*([a-z0-9-]+):(\d{1,18})\s*", re.ASCII)


def parse_positions(text: str) -> dict[str, int]:
    """A log that is left out is at its start."""
    positions: dict[str, int] = {}
    for part in text.split(",") if text.strip() else ():
        if not (pair := _PAIR.fullmatch(part)) or pair[1] not in LOGS or pair[1] in positions:
            wanted = "a position such as ledger:120,tables-0:33, with each log once"
            raise Refused(CallReason.BAD_FIELD, f"{text[:50]!r} is not {wanted}")
        positions[pair[1]] = int(pair[2])
    return positions


def positions_text(positions: Mapping[str, int]) -> str:
    return ",".join(f"{log}:{positions[log]}" for log in LOGS if positions.get(log))
