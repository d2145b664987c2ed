"""The books in memory: the floor, the tables in use, and the other records that have been read.

A table is in use while it is frozen or anyone has chips at it. Any other table, closed or only
empty, leaves memory at the next save.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic import TypeAdapter

from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import (
    FLOOR_KEY,
    JACKPOT_PLAY,
    PERSON,
    TABLE,
    Drawer,
    JackpotTotals,
    LedgerState,
    Person,
    PlayerAccount,
    Record,
    SavedTable,
    TableAccount,
)

_FLOOR, _PLAYER, _PERSON = TypeAdapter(LedgerState), TypeAdapter(PlayerAccount), TypeAdapter(Person)
_DRAWER, _TABLE, _TOTALS = TypeAdapter(Drawer), TypeAdapter(SavedTable), TypeAdapter(JackpotTotals)

# The record under this key is saved as a rebuild begins. If it is missing or differs, the saved
# records are incomplete or of another shape.
LAYOUT_KEY = "layout"
# Raise it when the records' shape or meaning changes. Each floor then rebuilds its books once.
LAYOUT = "17"
# The record under this key lists the keys of the tables in use.
IN_USE_KEY = "tables-in-use"

_MOST_IN_MEMORY = 50_000


class Books:
    def __init__(self, floor: LedgerState | None = None) -> None:
        self.floor = floor or LedgerState()
        # None for a key that has no record. A key that was never read is a KeyError.
        self._records: dict[str, Record | None] = {}
        self._changed: dict[str, Record] = {}
        # By key, and with None as above.
        self._tables: dict[str, TableAccount | None] = {}
        self._changed_tables: dict[str, TableAccount] = {}
        # As of the last save.
        self.tables_in_use: list[str] = []

    @classmethod
    def restored(cls, saved: Mapping[str, str]) -> Self | None:
        """The saved books, or None if there are none of this layout. Load `tables_in_use` next."""
        if FLOOR_KEY not in saved or saved.get(LAYOUT_KEY) != LAYOUT:
            return None
        books = cls(_FLOOR.validate_json(saved[FLOOR_KEY]))
        books.tables_in_use = json.loads(saved.get(IN_USE_KEY, "[]"))
        return books

    @property
    def over_capacity(self) -> bool:
        other_tables = len(self._tables) - len(self.tables_in_use)
        return len(self._records) + other_tables > _MOST_IN_MEMORY

    def unread(self, keys: Iterable[str]) -> list[str]:
        return list({key for key in keys if key not in self._records and key not in self._tables})

    def load(self, keys: Iterable[str], saved: Mapping[str, str]) -> None:
        """Adds saved records to memory, and notes which of the keys have none."""
        for key in keys:
            if key.startswith(TABLE):
                self._tables[key] = self._load_table(saved[key]) if key in saved else None
            else:
                record = _adapter(key).validate_json(saved[key]) if key in saved else None
                self._records[key] = record

    def dump_changes(self) -> dict[str, str]:
        """The floor and each record changed since the last call, as JSON.

        The caller must save them or discard these books, since changes are forgotten here.
        """
        balances = self.floor.balances.items()
        no_chips = {name: cents for name, cents in balances if not name.startswith(accounts.CHIPS)}
        saved = {FLOOR_KEY: _FLOOR.dump_json(replace(self.floor, balances=no_chips)).decode()}
        for key, record in self._changed.items():
            saved[key] = _adapter(key).dump_json(record).decode()
        self._changed.clear()
        if self.over_capacity:
            self._records.clear()
        return saved | self._dump_tables()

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

    def jackpot_totals(self, key: str) -> JackpotTotals | None:
        record = self._records[key]
        return record if isinstance(record, JackpotTotals) else None

    def keep(self, key: str, record: Record) -> None:
        """Stores a record in memory, and marks it for the next save."""
        self._records[key] = self._changed[key] = record

    def table(self, table_id: str) -> TableAccount | None:
        """None if no such table has been opened."""
        return self._tables[TABLE + table_id]

    def seated(self, table_id: str) -> dict[int, str]:
        """By sitting, those who have bought chips at a table. The table need not have been read."""
        table = self._tables.get(TABLE + table_id)
        return table.players if table else {}

    def change_table(self, table_id: str) -> TableAccount:
        """The table's account, or a new one, marked for the next save along with its chips."""
        key = TABLE + table_id
        table = self._tables[key] = self._changed_tables[key] = self._tables[key] or TableAccount()
        return table

    def chips_cents(self, table_id: str, sitting: int) -> int:
        return self.floor.balances[accounts.chips(table_id, sitting)]

    def held_cents(self, player_id: str) -> int:
        wins = self.floor.held_wins.values()
        return sum(win.amount_cents for win in wins if win.player_id == player_id)

    def _load_table(self, record: str) -> TableAccount:
        saved = _TABLE.validate_json(record)
        self.floor.balances |= saved.balances
        return saved.table

    def _dump_tables(self) -> dict[str, str]:
        """The tables that changed, as JSON. Drops from memory those that are not in use."""
        saved, balances = {}, self.floor.balances
        for key, table in self._changed_tables.items():
            names = [accounts.chips(key.removeprefix(TABLE), each) for each in table.players]
            chips = {name: balances[name] for name in names}
            saved[key] = _TABLE.dump_json(SavedTable(table, chips)).decode()
        self._changed_tables.clear()
        self._tables = {
            key: table
            for key, table in self._tables.items()
            if table and (table.players or key.removeprefix(TABLE) in self.floor.frozen)
        }
        if (in_use := sorted(self._tables)) != self.tables_in_use:
            self.tables_in_use, saved[IN_USE_KEY] = in_use, json.dumps(in_use)
        return saved


def table_keys(*table_ids: str) -> list[str]:
    """The keys of these tables' records. An empty id names no table."""
    return [TABLE + table_id for table_id in table_ids if table_id]


def _adapter(key: str) -> TypeAdapter[Any]:
    if key.startswith(accounts.DRAWER):
        return _DRAWER
    if key.startswith(JACKPOT_PLAY):
        return _TOTALS
    return _PERSON if key.startswith(PERSON) else _PLAYER
