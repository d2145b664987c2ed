"""Deposits in bulk, for the rows that time them and those that need a long statement."""

from collections.abc import Iterable

from croupier.client.cage import Cage
from croupier.v1.cage_pb2 import DepositRequest


async def deposit_cents(cage: Cage, player_ids: Iterable[str]) -> None:
    """One cent for each, in one call."""
    await cage.move_cash(DepositRequest(player_id=each, amount_cents=1) for each in player_ids)
