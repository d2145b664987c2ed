"""The peer for durable commands and for replay: accounts in the `eventsourcing` library."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import cycle, islice
from uuid import UUID

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from psycopg.conninfo import conninfo_to_dict

from bench.rounds import InvalidRun, seconds_for
from croupier_ops.local.data_folder import DataFolder


class Account(Aggregate):
    def __init__(self) -> None:
        self.cents = 0

    @event("Deposited")
    def deposit(self, cents: int) -> None:
        self.cents += cents


class Bank(Application[UUID]):
    """Accounts stay in memory between commands, which is the library's quickest way."""

    def open_accounts(self, count: int) -> list[Account]:
        accounts = [Account() for _ in range(count)]
        self.save(*accounts)
        return accounts

    def deposit(self, accounts: Sequence[Account]) -> None:
        """A cent for each time that an account is named, in one commit."""
        for account in accounts:
            account.deposit(1)
        self.save(*accounts)

    def deposits_a_second(self, accounts: Sequence[Account], batch: int, seconds: float) -> float:
        turns, deposits, began = cycle(accounts), 0, time.perf_counter()
        while (took_s := time.perf_counter() - began) < seconds or not deposits:
            self.deposit([*islice(turns, batch)])
            deposits += batch
        return deposits / took_s

    def events_replayed_a_second(self, accounts: Sequence[Account]) -> float:
        def replay() -> None:
            if any(self.repository.get(account.id) != account for account in accounts):
                raise InvalidRun("eventsourcing rebuilt another account")

        return sum(account.version for account in accounts) / seconds_for(replay)


@contextmanager
def bank_on(floor: DataFolder) -> Iterator[Bank]:
    place = conninfo_to_dict(floor.postgres.dsn())
    settings = {f"POSTGRES_{key.upper()}": str(value) for key, value in place.items()}
    with closing(Bank(settings | {"PERSISTENCE_MODULE": "eventsourcing.postgres"})) as bank:
        yield bank
