"""The books in memory: the floor, and those players who have been read."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import TypeAdapter

from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import (
    FLOOR_KEY,
    PERSON,
    Drawer,
    LedgerState,
    Person,
    PlayerAccount,
    Record,
)

_FLOOR, _PLAYER, _PERSON = TypeAdapter(LedgerState), TypeAdapter(PlayerAccount), TypeAdapter(Person)
_DRAWER = TypeAdapter(Drawer)

# The record under this key is saved as a rebuild begins. If it is missing or differs, the saved
# records are incomplete or of another shape.
LAYOUT_KEY = "layout"
# Raise it when the records' shape or meaning changes. Each floor then rebuilds its books once.
LAYOUT = "6"

_MOST_IN_MEMORY = 50_000


class Books:
    def __init__(self, floor: LedgerState | None = None) -> None:
        self.floor = floor or LedgerState()
        # None for a key that has no record. A key that was never read is a KeyError.
        self._records: dict[str, Record | None] = {}
        self._changed: dict[str, Record] = {}

    @classmethod
    def restored(cls, saved: Mapping[str, str]) -> Self | None:
        """The saved books, or None if there are none of this layout."""
        if FLOOR_KEY not in saved or saved.get(LAYOUT_KEY) != LAYOUT:
            return None
        return cls(_FLOOR.validate_json(saved[FLOOR_KEY]))

    @property
    def over_capacity(self) -> bool:
        return len(self._records) > _MOST_IN_MEMORY

    def unread(self, keys: Iterable[str]) -> list[str]:
        return list({key for key in keys if key not in self._records})

    def load(self, keys: Iterable[str], saved: Mapping[str, str]) -> None:
        """Adds saved records to memory, and notes which of the keys have none."""
        for key in keys:
            self._records[key] = _adapter(key).validate_json(saved[key]) if key in saved else None

    def dump_changes(self) -> dict[str, str]:
        """The floor and each record changed since the last call, as JSON.

        The caller must save them or discard these books, since changes are forgotten here.
        """
        saved = {FLOOR_KEY: _FLOOR.dump_json(self.floor).decode()}
        for key, record in self._changed.items():
            saved[key] = _adapter(key).dump_json(record).decode()
        self._changed.clear()
        if self.over_capacity:
            self._records.clear()
        return saved

    def has_player(self, player_id: str) -> bool:
        return self._records[accounts.player(player_id)] is not None

    def player(self, player_id: str) -> PlayerAccount:
        record = self._records[accounts.player(player_id)]
        if not isinstance(record, PlayerAccount):
            raise Refused(WalletReason.NO_SUCH_PLAYER)
        return record

    def open_player(self, player_id: str) -> PlayerAccount:
        """The player's account, unless it has been erased."""
        player = self.player(player_id)
        if player.erased:
            raise Refused(WalletReason.ACCOUNT_ERASED)
        return player

    def person(self, mark: str) -> Person:
        record = self._records[PERSON + mark]
        return record if isinstance(record, Person) else Person()

    def drawer(self, number: int) -> Drawer:
        if drawer := self.floor.open_drawers.get(number):
            return drawer
        record = self._records[accounts.drawer(number)]
        if not isinstance(record, Drawer):
            raise Refused(WalletReason.NO_SUCH_DRAWER)
        return record

    def keep(self, key: str, record: Record) -> None:
        """Stores a record in memory, and marks it for the next save."""
        self._records[key] = self._changed[key] = record

    def chips_cents(self, table_id: str, sitting: int) -> int:
        return self.floor.balances[accounts.chips(table_id, sitting)]

    def held_cents(self, player_id: str) -> int:
        wins = self.floor.held_wins.values()
        return sum(win.amount_cents for win in wins if win.player_id == player_id)


def _adapter(key: str) -> TypeAdapter[Any]:
    if key.startswith(accounts.DRAWER):
        return _DRAWER
    return _PERSON if key.startswith(PERSON) else _PLAYER
