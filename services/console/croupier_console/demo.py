"""Signing in to a demo floor. Its link makes a visitor a supervisor, and a guest player.

Only here does the console read the key that signs tokens, and nothing it signs leaves the console
until the wallet has said that the ledger itself is a demo's.
"""

import hmac
import secrets
from typing import NamedTuple

from croupier.client.wallet import Wallet
from croupier.durations import DAY_MS, MINUTE_MS
from croupier.refusals import Refused
from croupier.runtime.security.demo_link import demo_pass
from croupier.runtime.security.identity import Caller
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CROUPIER, ROLE_SUPERVISOR
from croupier_console.data.clients import ServiceClients
from croupier_console.reasons import ConsoleReason

GUEST_CENTS = 10_000_00
_VISITOR = "visitor-"
_ONE_CALL_MS = MINUTE_MS


class DemoTokens(NamedTuple):
    staff_token: str
    player_token: str


class DemoSignIn:
    def __init__(self, keys: Keys, clients: ServiceClients) -> None:
        self._pass, self._issuer, self._clients = demo_pass(keys), keys.token_issuer(), clients

    async def admit(self, shown_pass: str, staff: Caller) -> DemoTokens:
        """Checks the link's pass and issues tokens. A returning visitor stays the same guest."""
        if not hmac.compare_digest(shown_pass.encode(), self._pass.encode()):
            raise Refused(ConsoleReason.BAD_PASS)
        visitor = staff.subject if is_visitor(staff) else _VISITOR + secrets.token_hex(3)
        player_token = await self.guest_token(visitor)
        staff_token = self._issuer.issue(visitor, ROLE_SUPERVISOR, DAY_MS, name="Visitor")
        return DemoTokens(staff_token, player_token)

    async def guest_token(self, visitor: str) -> str:
        """Funds the visitor's guest player and gives its token. Only a demo's wallet allows it."""
        token = self._issuer.issue(visitor, ROLE_ADMINISTRATOR, _ONE_CALL_MS)
        funded = await Wallet(self._clients.wallet(token)).fund_demo_players([visitor], GUEST_CENTS)
        return funded.players[0].token

    def croupier_token(self, visitor: str) -> str:
        """Lets a visitor deal at a table with physical cards."""
        return self._issuer.issue(visitor, ROLE_CROUPIER, _ONE_CALL_MS, name="Visitor")

    def stand_in_token(self) -> str:
        """A second supervisor's token, for a visitor, who has no colleague to approve an act."""
        return self._issuer.issue("stand-in", ROLE_SUPERVISOR, _ONE_CALL_MS, name="Stand-in")


def is_visitor(staff: Caller) -> bool:
    return staff.subject.startswith(_VISITOR)
