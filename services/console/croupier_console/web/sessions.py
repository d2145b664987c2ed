"""Signing out, which takes effect here at once and at the wallet as soon as it answers."""

import asyncio
import hashlib
from contextlib import suppress

from croupier.client.connection import Unanswered
from croupier.client.croupier import Croupier
from croupier.client.identity import Identity
from croupier.client.retries import TRANSIENT
from croupier.client.tables import Tables
from croupier.refusals import CallReason, Refused
from croupier.runtime.cancellation import within
from croupier.runtime.security.identity import Caller, Tokens
from croupier.runtime.security.revocations import Cause
from croupier.v1.access_pb2 import ROLE_CROUPIER
from croupier_console.data.clients import ServiceClients

_TRY_AGAIN_S = 1.0
_LEAVING_S = 10.0
# How long a session is still refused here after the wallet ends it, while the revocation arrives.
_REMEMBER_S = 60.0


def mark_of(caller: Caller) -> str:
    """A tag that tells one sign-in from another, and is no secret."""
    # A demo's tokens name no session.
    sign_in = caller.session or f"{caller.subject} {caller.issued_ms}"
    return hashlib.sha256(sign_in.encode()).hexdigest()[:16]


class Sessions:
    def __init__(self, tokens: Tokens, clients: ServiceClients) -> None:
        self._tokens, self._clients = tokens, clients
        self._ending: dict[str, asyncio.Task[None]] = {}

    def verify(self, token: str) -> Caller:
        caller = self._tokens.verify(token)
        if caller.session in self._ending:
            raise Refused(CallReason.TOKEN_REVOKED, cause=Cause.SIGNED_OUT)
        return caller

    def end(self, token: str) -> None:
        """Refuses a live session from now on, and tells the wallet in the background."""
        with suppress(Refused):
            if session := self.verify(token).session:
                task = self._ending[session] = asyncio.create_task(self._end(token))
                task.add_done_callback(lambda _: self._ending.pop(session))

    async def close(self) -> None:
        tasks = list(self._ending.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _end(self, token: str) -> None:
        with suppress(Refused, Unanswered, TimeoutError):
            await within(self._leave_table(token), _LEAVING_S)
        while not await self._sign_out_at_wallet(token):
            await asyncio.sleep(_TRY_AGAIN_S)
        await asyncio.sleep(_REMEMBER_S)

    async def _leave_table(self, token: str) -> None:
        """A croupier who signs out deals no more, so no further hand may start in their name."""
        caller, dealers = self._tokens.verify(token), self._clients.dealers.as_bearer(token)
        for table in await Tables(dealers).list_all() if caller.role == ROLE_CROUPIER else ():
            croupier = Croupier(dealers, table.table_id)
            dealing_id = table.view.deal.has_croupier and (await croupier.deal()).croupier_id
            if dealing_id == caller.subject:
                await croupier.leave_table()

    async def _sign_out_at_wallet(self, token: str) -> bool:
        """Tries once. Gives whether the session is now over, as it is if the token expired."""
        try:
            self._tokens.verify(token)
            await Identity(self._clients.wallet(token)).sign_out()
        except Refused as refused:
            return refused.reason not in TRANSIENT
        except Unanswered:
            return False
        return True
