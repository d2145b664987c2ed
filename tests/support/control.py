"""Writes to the control log as the wallet does, for tests that run no wallet."""

from croupier.journal import CONTROL_LOG
from croupier.runtime.wall_clock import now_ms
from croupier.v1.control_pb2 import ControlEvent


async def write_control(database, *facts, time_ms=None):
    """Each fact is a dictionary of `ControlEvent`'s fields."""
    events = [ControlEvent(**fact) for fact in facts]
    async with database.writer("wallet") as writer:
        await writer.renew()
        while not (chains := await writer.take([CONTROL_LOG], now_ms())):
            # The last writer's session has not quite ended.
            await writer.renew()
        await writer.append(
            [
                chains[0].add(
                    event.WhichOneof("fact") or "from_the_future",
                    time_ms or now_ms(),
                    event.SerializeToString(),
                )
                for event in events
            ]
        )
