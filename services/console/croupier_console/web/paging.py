"""One page of a long list."""

import math
from collections.abc import Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Page(Generic[Item]):
    def __init__(self, items: Sequence[Item], number: int, size: int) -> None:
        """A page number past either end gives the nearest, since the list may have shrunk."""
        self.total, self.last = len(items), max(1, math.ceil(len(items) / size))
        self.number = min(max(1, number), self.last)
        self.shown = items[(self.number - 1) * size : self.number * size]
