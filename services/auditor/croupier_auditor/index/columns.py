"""Makes a dishonest service's values fit the index. One bad row would stop it for good."""

from croupier.money import MAX_CENTS

_MOST_CENTS = 1_000_000 * MAX_CENTS
# Half of what the column holds, which leaves room to add to it in a query.
_MOST = 2**62


def fit_cents(cents: int) -> int:
    return max(-_MOST_CENTS, min(cents, _MOST_CENTS))


def bigint(number: int) -> int:
    return max(-_MOST, min(number, _MOST))


def storable(text: str) -> str:
    """Removes NULs, which Postgres refuses in text."""
    return text.replace("\0", "")
