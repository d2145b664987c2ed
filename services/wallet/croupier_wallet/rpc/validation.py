"""What the handlers share: the form of ids, and turning a request into a command."""

import re
from collections.abc import Awaitable, Callable, Sequence
from hashlib import sha256

from croupier.ledger import accounts
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import MAX_ID_CHARS
from croupier.runtime.security.identity import Caller, Tokens
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books.ledger_writer import Command, Decision, LedgerRecord
from croupier_wallet.books.personal_data import PersonalDataChange
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.state import Books
from croupier_wallet.engine.command_loop import CommandLoop, Needs

MAX_BATCH = 1_000

_ID = re.compile(f"[ -~]{{1,{MAX_ID_CHARS}}}")


def check_id(field: str, text: str) -> str:
    if not _ID.fullmatch(text):
        detail = f"{field} is 1 to {MAX_ID_CHARS} printable ASCII characters"
        raise Refused(CallReason.BAD_FIELD, detail)
    return text


def check_batch(field: str, size: int) -> None:
    if size > MAX_BATCH:
        raise Refused(CallReason.MESSAGE_TOO_LARGE, f"a call has at most {MAX_BATCH:,} {field}")


def target_player(player_id: str, caller: Caller) -> str:
    if caller.role != ROLE_PLAYER:
        return check_id("player_id", player_id)
    if player_id not in ("", caller.subject):
        raise Refused(WalletReason.NOT_YOUR_ACCOUNT)
    return caller.subject


def player_keys(player_id: str) -> tuple[str]:
    return (accounts.player(player_id),)


def request_key(actor_id: str, request_id: str) -> str:
    return f"{actor_id}/{check_id('request_id', request_id)}"


def make_command(
    actor_id: str,
    request_id: str,
    fields: tuple[object, ...],
    decide: Decision,
    personal_change: PersonalDataChange | None = None,
) -> Command:
    """`fields` are the call's name and what it asks for. The ledger keeps their digest."""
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
    """Approval is part of the decision, so a retry is answered after the approver has gone."""
    return lambda books, now_ms: decide(tokens.approver(token, caller).subject, books, now_ms)


def submit(
    command_loop: CommandLoop, command: Command, needs: Needs = (), *, catch_up: bool = False
) -> Awaitable[LedgerRecord]:
    requests = (command.request,) if command.request else ()
    return command_loop.submit(
        lambda ledger_writer: ledger_writer.execute(command), needs, requests, catch_up=catch_up
    )
