"""The gRPC calls that no timed command or page makes."""

from contextlib import aclosing

from bench.rounds import median_ms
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
            "`Evaluator.rank`": await median_ms(lambda: evaluator.rank(board), _CALLS),
            "`Evaluator.showdown`": await median_ms(
                lambda: evaluator.showdown(hands, board), _CALLS
            ),
            "`Tournaments.watch`, to its first update": await median_ms(watch, _CALLS),
        }
