"""The ids of the latest commands, so that an action can be checked against them without a query.

The journal has no index of the ids of actions, which are too many. An action that comes again is
found there by its decision, however old it is. This finds an id that is used for something else.
"""

# Between this many and twice as many are kept.
MIN_REMEMBERED = 25_000


class RecentRequests:
    __slots__ = ("_newer", "_older")

    def __init__(self) -> None:
        self._newer: set[str] = set()
        self._older: set[str] = set()

    def __contains__(self, key: str) -> bool:
        return key in self._newer or key in self._older

    def add(self, key: str) -> None:
        if len(self._newer) >= MIN_REMEMBERED:
            self._older, self._newer = self._newer, set()
        self._newer.add(key)
