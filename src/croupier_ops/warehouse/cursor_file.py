"""A reader's cursor as a JSON file."""

import json
from pathlib import Path

from croupier.client.feed import Cursor, Mark
from croupier.runtime.security.private_files import write_private
from croupier_ops.errors import UsageError


def read_cursor(path: Path) -> dict[str, Mark]:
    try:
        cursor = {log: Mark(**mark) for log, mark in json.loads(path.read_bytes()).items()}
        if all(type(n) is int and abs(n) < 2**63 for mark in cursor.values() for n in mark):
            return cursor
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    example = '{"ledger": {"position": 120, "time_ms": 1800000000000}}'
    raise UsageError(f"{path} is not a cursor, such as {example}")


def write_cursor(path: Path, cursor: Cursor) -> None:
    write_private(path, json.dumps({log: mark._asdict() for log, mark in cursor.items()}) + "\n")
