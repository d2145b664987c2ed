"""Good input with damage done to it, and the limits that a parser must keep on reading it."""

import re
import tracemalloc
from contextlib import contextmanager

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

MAX_PEAK_BYTES = 32 << 20
MAX_MESSAGE_CHARS = 1_000

# Each test has its own seed, and pytest's timeout is the cap on time.
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

_ODDITIES = [
    *("", " ", "\n", "\r\n", "\t", "\0", "\ufeff", "\x1b[2J", "é", "İ", "²", "٥", "♠", "?", "#"),
    *("0", "1", "-1", "99", "0.001", "1,250", "1e9", "1e999", "inf", "nan", "NaN", "Infinity"),
    *("4294967295", "4294967296", str(2**63), "9" * 400, "9" * 5_000, "x" * 200_000),
    *("true", "null", "[]", "{}", '""', "[[1]]", '["a"]', "2027-01-01", "[" * 400, "[" * 5_000),
    *"[]{}\"'=,.:-%$\\",
]
_WORD = re.compile(r'("[^" \n]*"|[\w.]+)')
_PLACES = st.integers(0, 10_000)
# The default alphabet is the same, but Hypothesis takes a second to work it out.
_SHORT_TEXTS = st.text(st.characters(exclude_categories=["Cs"]), max_size=4)


def damaged(*samples):
    """One of the samples, with a few words or gaps swapped for oddities or for its other words."""
    return st.one_of(_swapped(tuple(_WORD.split(sample))) for sample in samples)


def _swapped(pieces):
    def swap(swaps):
        spare_at = {place % len(pieces): spare for place, spare in swaps}
        return "".join(spare_at.get(place, piece) for place, piece in enumerate(pieces))

    spares = st.sampled_from(_ODDITIES) | st.sampled_from(pieces) | _SHORT_TEXTS
    return st.lists(st.tuples(_PLACES, spares), min_size=1, max_size=3).map(swap)


@contextmanager
def read_or_refused(*errors):
    """The body may end well, or in one of these errors with a short message, in little memory."""
    tracemalloc.start()
    try:
        yield
    except errors as error:
        assert 0 < len(str(error)) <= MAX_MESSAGE_CHARS
    finally:
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak_bytes < MAX_PEAK_BYTES
