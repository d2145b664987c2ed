"""What an audit is given to read. An export needs these too, and none of the rules."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from croupier.journal.entry import Entry

# A log's entries after a position, in pages. All logs end where they did at one moment.
Pages = Callable[[str, int], Iterator[list[Entry]]]


class WalletBooks(NamedTuple):
    """The wallet's derived balances, as of a ledger position."""

    position: int
    balances: Mapping[str, int]
