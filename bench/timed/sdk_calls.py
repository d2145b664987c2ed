"""The gRPC calls that no timed command or page makes."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from statistics import median
from time import perf_counter

from croupier.client.evaluator import Evaluator
from croupier.client.tournaments import Tournaments
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier_cli.connect.dealers import dealers_at
from croupier_cli.connect.target import Target

_CALLS = 5


async def sdk_times(target: Target, event: str) -> dict[str, float]:
    async with (
        target.connect("evaluator", ROLE_ADMINISTRATOR) as connection,
        dealers_at(target, ROLE_ADMINISTRATOR) as dealers,
    ):

        async def watch() -> None:
            async with aclosing(Tournaments(dealers).watch(event)) as updates:
                await anext(updates)

        evaluator, hands, board = Evaluator(connection), ("As Ks", "2c 2d"), "Qs Js Ts 3h 4h"
        return {
            "`Evaluator.rank`": await _median_ms(lambda: evaluator.rank(board)),
            "`Evaluator.showdown`": await _median_ms(lambda: evaluator.showdown(hands, board)),
            "`Tournaments.watch`, to its first update": await _median_ms(watch),
        }


async def _median_ms(call: Callable[[], Awaitable[object]]) -> float:
    times_s = []
    for _ in range(_CALLS):
        began = perf_counter()
        await call()
        times_s.append(perf_counter() - began)
    return 1_000 * median(times_s)
