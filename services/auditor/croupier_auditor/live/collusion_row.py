"""The row that keeps the search for collusion. Its worker writes it, and the service reads it."""

from collections.abc import Mapping
from typing import Any

from croupier.journal import Head
from croupier.runtime.errors import MissingKey
from croupier.runtime.security.seals import AuditorSeal, BrokenSeal

# Raise it when what is counted changes. A row of another layout is ignored, and all is read again.
LAYOUT = 2
REPORT, ANALYSIS = b"collusion report", b"collusion analysis"

READ_REPORT = "SELECT report, heads FROM croupier.audit_collusion WHERE layout = %s"
READ_ANALYSIS = "SELECT analysis FROM croupier.audit_collusion WHERE layout = %s"
STORE = """
    INSERT INTO croupier.audit_collusion VALUES (true, %s, %s, %b, %b) ON CONFLICT (one)
    DO UPDATE SET (layout, heads, report, analysis)
        = (excluded.layout, excluded.heads, excluded.report, excluded.analysis)
"""


def as_stored(heads: Mapping[str, Head]) -> dict[str, Any]:
    return {log: [head.position, head.hash.hex()] for log, head in heads.items()}


def opened(seal: AuditorSeal, rows: list[tuple[Any, ...]], context: bytes) -> bytes | None:
    """The first column, unless there is no row or its key has since been removed."""
    try:
        return seal.open(rows[0][0], context) if rows else None
    except (BrokenSeal, MissingKey):
        return None
