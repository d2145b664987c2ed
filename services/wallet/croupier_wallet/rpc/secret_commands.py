"""Runs commands that carry a PIN or a password. A retry with another secret is a conflict.

Their digest has two halves. The first is that of the other fields, and is all that release 0.1.0
kept. The second is keyed, and is made from the secret's Argon2 hash, so the ledger is no more help
in guessing a secret than its stored hash is.
"""

from collections import OrderedDict
from collections.abc import Sequence

from croupier.refusals import CallReason, Refused
from croupier.runtime.security.keys import Keys
from croupier_wallet.books.ledger_writer import Command, LedgerRecord, LedgerWriter
from croupier_wallet.engine.command_loop import CommandLoop, Needs
from croupier_wallet.identity.people import MAX_TRIES

_MOST_TRACKED = 100_000


class SecretCommands:
    def __init__(self, keys: Keys, command_loop: CommandLoop) -> None:
        self._keys, self._command_loop = keys, command_loop
        # By request: how often it has come again with only its private fields changed.
        self._misses: OrderedDict[str, int] = OrderedDict()

    async def is_answered(self, request: str) -> bool:
        return await self._command_loop.submit(
            lambda ledger_writer: request in ledger_writer.batch.outcomes, (), [request]
        )

    async def submit(
        self, command: Command, private: Sequence[str], needs: Needs = ()
    ) -> LedgerRecord:
        """Runs a command whose digest also covers `private`: its secrets' hashes and details."""
        digest = command.digest + self._keys.identity_digest(f"request/{list(private)!a}")

        def execute(ledger_writer: LedgerWriter) -> LedgerRecord:
            first = ledger_writer.batch.outcomes.get(command.request)
            if first and first.event.digest == command.digest:
                # Release 0.1.0 answered it, and kept nothing more to compare.
                return ledger_writer.execute(command)
            if first and first.event.digest.startswith(command.digest):
                self._limit_guesses(command.request, is_right=first.event.digest == digest)
            return ledger_writer.execute(command._replace(digest=digest))

        return await self._command_loop.submit(execute, needs, [command.request])

    def _limit_guesses(self, request: str, *, is_right: bool) -> None:
        """Refuses every repeat of a request once `MAX_TRIES` have had other private fields.

        Otherwise a cashier could learn a PIN by repeating its request until none conflicts.
        """
        misses = self._misses.get(request, 0)
        if misses >= MAX_TRIES:
            raise Refused(CallReason.REQUEST_CONFLICT)
        if not is_right:
            self._misses[request] = misses + 1
            if len(self._misses) > _MOST_TRACKED:
                self._misses.popitem(last=False)
