"""Turns a request into a command, and runs it on the command loop."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

from croupier.ledger import accounts
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import roster
from croupier_wallet.books.ledger_writer import Command, Decision, LedgerRecord
from croupier_wallet.books.personal_data import PersonalDataChange
from croupier_wallet.books.state import Books
from croupier_wallet.engine.command_loop import CommandLoop, Needs


def player_keys(player_id: str) -> tuple[str]:
    """The `needs` of a job that reads one player's record."""
    return (accounts.player(player_id),)


def make_command(
    actor_id: str,
    request_id: str,
    fields: tuple[object, ...],
    decide: Decision,
    personal_change: PersonalDataChange | None = None,
) -> Command:
    """Makes a command whose retries are recognised by a digest of `fields`.

    `fields` are the call's name and what it asks for. The ledger keeps the digest for good.
    """
    request = request_key(actor_id, request_id)
    return Command(
        request, sha256(ascii(fields).encode()).digest(), actor_id, decide, personal_change
    )


def with_approval(
    tokens: Tokens,
    token: str,
    caller: Caller,
    decide: Callable[[str, Books, int], Sequence[LedgerEvent]],
) -> Decision:
    """Wraps a decision so that it checks the approver's token first.

    A retry skips the decision, so it gets its first answer even after that token has expired.
    """

    def approved(books: Books, now_ms: int) -> Sequence[LedgerEvent]:
        # Ask the books, since the rule may have begun to bind after the caller signed in.
        setter = roster.password_setter(books.floor, caller.subject)
        approver = tokens.approver(token, replace(caller, password_set_by=setter))
        return decide(approver.subject, books, now_ms)

    return approved


def with_signers(
    tokens: Tokens,
    caller: Caller,
    approver_token: str,
    decide: Callable[[roster.Signers, Books, int], Sequence[LedgerEvent]],
) -> Decision:
    """Passes a decision its signers. The approver is optional: the roster may need none."""

    def with_approver(approver_id: str, books: Books, now_ms: int) -> Sequence[LedgerEvent]:
        return decide(roster.Signers(caller.subject, approver_id), books, now_ms)

    if approver_token:
        return with_approval(tokens, approver_token, caller, with_approver)
    return partial(with_approver, "")


def run_command(
    command_loop: CommandLoop, command: Command, needs: Needs = (), *, catch_up: bool = False
) -> Awaitable[LedgerRecord]:
    """Executes one command. Its record comes once it is committed."""
    requests = (command.request,) if command.request else ()
    return command_loop.submit(
        lambda ledger_writer: ledger_writer.execute(command), needs, requests, catch_up=catch_up
    )
