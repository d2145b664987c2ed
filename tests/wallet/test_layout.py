"""Saved books of another shape must be rebuilt, and only the layout's number says so."""

import json
from hashlib import sha256
from typing import get_args, get_type_hints

from croupier_wallet.books.records import LedgerState, Person, PlayerAccount, SavedTable
from croupier_wallet.books.state import LAYOUT, LAYOUT_KEY, Books

SHAPES = {"17": "187a835c524ce671"}


def _shape(record):
    """Each field's name and type, however deep, and no docstring or default."""
    if not hasattr(record, "__annotations__"):
        return [getattr(record, "__name__", ""), *map(_shape, get_args(record))]
    return {name: _shape(kind) for name, kind in get_type_hints(record).items()}


def test_the_records_have_the_shape_that_their_layout_names():
    digest = sha256(
        json.dumps(list(map(_shape, (LedgerState, PlayerAccount, Person, SavedTable)))).encode()
    ).hexdigest()

    assert SHAPES.get(LAYOUT) == digest[:16], "Raise LAYOUT in state.py, and add its shape here"


def test_books_of_another_layout_are_not_read():
    saved = Books().dump_changes()

    assert Books.restored(saved | {LAYOUT_KEY: LAYOUT}) is not None
    assert Books.restored(saved | {LAYOUT_KEY: "1"}) is None
