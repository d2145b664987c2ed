"""Durable deposits through gRPC, one to a call and in batches, counted in the ledger."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice

from bench.deposits import deposit_cents
from bench.event_store import Bank, bank_on
from bench.results import Comparison, Results
from bench.rounds import InvalidRun, RunLength, interleave, keep_calling, on_loop
from bench.temp_floor import TempFloor, new_floor
from croupier.client.cage import Cage
from croupier.client.wallet import Wallet
from croupier.durations import DAY_MS
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CASHIER
from croupier_ops.local.data_folder import DataFolder

_CALLS_AT_ONCE, _BATCHES_AT_ONCE = 64, 4


def deposits(length: RunLength) -> Results:
    with new_floor() as temp_floor, bank_on(temp_floor.floor) as bank:
        player_ids = on_loop(_open_accounts(temp_floor.floor, length.size(1_000, 10)))
        yield from _compare(length, temp_floor, bank, player_ids, f"{len(player_ids):,} accounts")
        yield from _compare(length, temp_floor, bank, player_ids[:1], "one account")


def _compare(
    length: RunLength, temp_floor: TempFloor, bank: Bank, player_ids: Sequence[str], spread: str
) -> Results:
    seconds, batch = length.size((0.8, 500), (0.1, 10))
    accounts = bank.open_accounts(len(player_ids))
    unary, single, batched, their_batched = interleave(
        length,
        lambda _: _deposits_a_second(temp_floor, player_ids, 1, seconds),
        lambda _: bank.deposits_a_second(accounts, 1, seconds),
        lambda _: _deposits_a_second(temp_floor, player_ids, batch, seconds),
        lambda _: bank.deposits_a_second(accounts, batch, seconds / 2),
    )
    work, peer = f"Durable wallet commands a second, {spread}", "`eventsourcing`, no network"
    yield Comparison(f"{work}, unary", peer, unary, single, goal=2)
    yield Comparison(f"{work}, batched", peer, batched, single, goal=5)
    batching_peer = f"{peer}, {batch} to a commit"
    yield Comparison(f"{work}, batched", batching_peer, batched, their_batched, goal=2)


def _deposits_a_second(
    temp_floor: TempFloor, player_ids: Sequence[str], batch: int, seconds: float
) -> float:
    first = temp_floor.positions()
    sent, took_s = on_loop(_keep_depositing(temp_floor.floor, cycle(player_ids), batch, seconds))
    stored = temp_floor.count("kind = 'cash_deposited'", first, temp_floor.positions())
    if stored != sent:
        raise InvalidRun(f"{sent:,} deposits were sent, and the ledger has {stored:,}")
    temp_floor.wait_until_idle()
    return stored / took_s


async def _keep_depositing(
    floor: DataFolder, player_ids: Iterator[str], batch: int, seconds: float
) -> tuple[int, float]:
    async def deposit(cage: Cage) -> None:
        if batch == 1:
            await cage.deposit(next(player_ids), 1)
        else:
            await deposit_cents(cage, islice(player_ids, batch))

    async with floor.connect("wallet") as connection:
        # Each caller is another cashier, with a rate limit of their own.
        tokens = [
            floor.issuer.issue(f"staff:window-{number}", ROLE_CASHIER, DAY_MS)
            for number in range(_CALLS_AT_ONCE if batch == 1 else _BATCHES_AT_ONCE)
        ]
        cages = [Cage(connection.as_bearer(token)) for token in tokens]
        for cage in cages:
            await cage.policy()
        calls, took_s = await keep_calling([partial(deposit, cage) for cage in cages], seconds)
    return calls * batch, took_s


async def _open_accounts(floor: DataFolder, count: int) -> list[str]:
    async with floor.connect("wallet", floor.token(ROLE_ADMINISTRATOR)) as connection:
        funded = await Wallet(connection).fund_demo_players([f"cash-{n}" for n in range(count)], 0)
    return [player.player_id for player in funded.players]
