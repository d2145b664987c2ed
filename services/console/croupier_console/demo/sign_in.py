"""A demo floor's open door: its link makes a visitor a supervisor, and a player with play money.

Only here does the console read the key that signs tokens, and nothing it signs leaves the console
until the wallet has said that the ledger itself is a demo's.
"""

import hmac
import secrets
from typing import NamedTuple

from croupier.client.wallet import Wallet
from croupier.refusals import Refused
from croupier.runtime.security.identity import DAY_MS, Caller
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_SUPERVISOR
from croupier_console.data.clients import ServiceClients
from croupier_console.demo.link_secret import demo_pass
from croupier_console.reasons import ConsoleReason

GUEST_CENTS = 10_000_00
_VISITOR = "visitor-"
_MOMENT_MS = 60_000


class Welcome(NamedTuple):
    staff_token: str
    player_token: str


class DemoSignIn:
    def __init__(self, keys: Keys, peers: ServiceClients) -> None:
        self._pass, self._issuer, self._peers = demo_pass(keys), keys.token_issuer(), peers

    async def admit(self, shown_pass: str, staff: Caller) -> Welcome:
        """A visitor who comes again is the same guest, with their seats and their hands."""
        if not hmac.compare_digest(shown_pass.encode(), self._pass.encode()):
            raise Refused(ConsoleReason.BAD_PASS)
        visitor = staff.subject if is_visitor(staff) else _VISITOR + secrets.token_hex(3)
        player_token = await self.guest_token(visitor)
        staff_token = self._issuer.issue(visitor, ROLE_SUPERVISOR, DAY_MS, name="Visitor")
        return Welcome(staff_token, player_token)

    async def guest_token(self, visitor: str) -> str:
        """The wallet refuses this on a floor that is no demo."""
        token = self._issuer.issue(visitor, ROLE_ADMINISTRATOR, _MOMENT_MS)
        funded = await Wallet(self._peers.wallet(token)).fund_demo_players([visitor], GUEST_CENTS)
        return funded.players[0].token

    def stand_in_token(self) -> str:
        """A visitor has no colleague to sign for them."""
        return self._issuer.issue("stand-in", ROLE_SUPERVISOR, _MOMENT_MS, name="Stand-in")


def is_visitor(staff: Caller) -> bool:
    return staff.subject.startswith(_VISITOR)
