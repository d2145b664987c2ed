"""Signing out, which takes effect here at once and at the wallet as soon as it answers."""

import asyncio
import hashlib
from contextlib import suppress

from croupier.client.connection import Unanswered
from croupier.client.identity import Identity
from croupier.client.transport.retries import PASSING
from croupier.refusals import CallReason, Refused
from croupier.runtime.security.identity import Caller, Tokens
from croupier.runtime.security.revocations import Cause
from croupier_console.data.clients import ServiceClients

_TRY_AGAIN_S = 1.0
# Time for the wallet's word of a sign-out to reach the console's own check of tokens.
_REMEMBER_S = 60.0


def mark_of(caller: Caller) -> str:
    """Tells one sign-in from another, and is no secret. A demo's tokens name no session."""
    sign_in = caller.session or f"{caller.subject} {caller.issued_ms}"
    return hashlib.sha256(sign_in.encode()).hexdigest()[:16]


class Sessions:
    def __init__(self, tokens: Tokens, peers: ServiceClients) -> None:
        self._tokens, self._peers = tokens, peers
        self._ending: dict[str, asyncio.Task[None]] = {}

    def verify(self, token: str) -> Caller:
        caller = self._tokens.verify(token)
        if caller.session in self._ending:
            raise Refused(CallReason.TOKEN_REVOKED, cause=Cause.SIGNED_OUT)
        return caller

    def end(self, token: str) -> None:
        """Does nothing if the session is over already."""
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
        while not await self._tell_wallet(token):
            await asyncio.sleep(_TRY_AGAIN_S)
        await asyncio.sleep(_REMEMBER_S)

    async def _tell_wallet(self, token: str) -> bool:
        """Whether the session is now over. It also is once the token has run out."""
        try:
            self._tokens.verify(token)
            await Identity(self._peers.wallet(token)).sign_out()
        except Refused as refused:
            return refused.reason not in PASSING
        except Unanswered:
            return False
        return True
