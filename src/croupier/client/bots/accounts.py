"""The bots' accounts on a demo floor: their names, their play money and their tokens."""

from functools import partial
from itertools import count, islice

from croupier.client.player import Player
from croupier.client.wallet import Wallet

_BANKROLL_CENTS = 100_000_00
_KEY_CHARS = 40


class BotAccounts:
    def __init__(self, wallet: Wallet, *, short_names: bool) -> None:
        self._wallet, self._short_names, self._numbers = wallet, short_names, count(1)

    def keys(self, place: str, bots: int) -> list[str]:
        if self._short_names:
            return [f"bot-{number}" for number in islice(self._numbers, bots)]
        return [f"bot-{n + 1}-{place}"[:_KEY_CHARS] for n in range(bots)]

    async def players(self, keys: list[str], needed_cents: int = 0) -> dict[str, Player]:
        funded = await self._wallet.fund_demo_players(keys, _BANKROLL_CENTS + needed_cents)
        return {
            key: Player(player.token, partial(self._new_token, key))
            for key, player in zip(keys, funded.players, strict=True)
        }

    async def fund(self, key: str, needed_cents: int = 0) -> str:
        """Tops a bot's play money up, and gives its new token."""
        funded = await self._wallet.fund_demo_players([key], _BANKROLL_CENTS + needed_cents)
        return funded.players[0].token

    async def terminal_token(self, _old_token: str = "") -> str:
        return (await self._wallet.fund_demo_players([], 0)).terminal_token

    async def _new_token(self, key: str, _old_token: str) -> str:
        return await self.fund(key)
