"""Checks of the request fields that several handlers share."""

import re

from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import check_id
from croupier.runtime.security.identity import Caller
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_wallet.books import roster
from croupier_wallet.books.reasons import WalletReason

MAX_BATCH = 1_000

_USERNAME = re.compile("[a-z0-9][a-z0-9._-]{0,39}")


def check_batch(field: str, size: int) -> None:
    if size > MAX_BATCH:
        raise Refused(CallReason.MESSAGE_TOO_LARGE, f"a call has at most {MAX_BATCH:,} {field}")


def target_player(player_id: str, caller: Caller) -> str:
    """The player whom a call is about. Staff name one, and a player may only mean themselves."""
    if caller.role != ROLE_PLAYER:
        return check_id("player_id", player_id)
    if player_id not in ("", caller.subject):
        raise Refused(WalletReason.NOT_YOUR_ACCOUNT)
    return caller.subject


def staff_id_of(username: str) -> str:
    username = username.strip().lower().removeprefix(roster.STAFF)
    if not _USERNAME.fullmatch(username):
        detail = "a username is 1 to 40 letters, digits, dots, hyphens and underscores"
        raise Refused(CallReason.BAD_FIELD, detail)
    return roster.STAFF + username


def check_page_token(token: str, source: str) -> str:
    """Refuses a token that is neither empty nor a number. `source` says what gives tokens out."""
    if token and not (token.isascii() and token.isdigit() and len(token) < 19):
        raise Refused(CallReason.BAD_FIELD, f"the page token did not come from {source}")
    return token
