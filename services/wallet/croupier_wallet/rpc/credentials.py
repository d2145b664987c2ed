"""PINs and passwords: what is allowed, hashing, and checking with a lock-out."""

import asyncio
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import structlog

from croupier.durations import MINUTE_MS
from croupier.refusals import CallReason, Refused
from croupier.runtime.calls import current_call
from croupier.runtime.forgeries import FORGED_RECORDS
from croupier.runtime.security.keys import Keys
from croupier.v1.ledger_pb2 import LedgerEvent, Subject
from croupier_wallet.books import roster
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import LOCK_OUT_MS, People, Try
from croupier_wallet.identity.secret_proofs import ARGON2, is_bound, matches, peppered
from croupier_wallet.rpc.commands import player_keys

log = structlog.get_logger()

Result = TypeVar("Result")

MIN_PASSWORD_CHARS, MAX_PASSWORD_CHARS = 12, 200

_THREADS = ThreadPoolExecutor(2, "argon2")
# How many hashes may be waiting. Callers with no token have their own small limit, so that a flood
# of them cannot keep players out.
_MOST_WAITING, _MOST_WAITING_WITHOUT_TOKEN = 256, 16


def check_pin(pin: str) -> str:
    if not re.fullmatch("[0-9]{4,12}", pin):
        raise Refused(WalletReason.WEAK_SECRET, "a PIN is 4 to 12 digits")
    return pin


def check_password(password: str) -> str:
    if not MIN_PASSWORD_CHARS <= len(password) <= MAX_PASSWORD_CHARS:
        lengths = f"{MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS}"
        raise Refused(WalletReason.WEAK_SECRET, f"a password is {lengths} characters")
    return password


class Credentials:
    def __init__(self, keys: Keys, people: People, command_loop: CommandLoop) -> None:
        self._keys, self._people, self._command_loop = keys, people, command_loop
        self._waiting = {True: 0, False: 0}

    async def hash(self, secret: str, request: str) -> str:
        """Hashes a secret. The salt comes from the request, so a retry gets the same hash."""
        salt = self._keys.identity_digest(f"salt/{request}")[: ARGON2.salt_len]
        with self._hashing_slot(has_token=True):
            return await _off_loop(partial(ARGON2.hash, salt=salt), peppered(self._keys, secret))

    async def verify(self, person_id: str, secret: str, *, has_token: bool = True) -> str:
        """Returns the hash that the secret matches, or refuses and counts the wrong try.

        An unknown person takes as long as a wrong secret, so timing does not show who exists.
        """
        # For the security log. It is empty unless such a person exists, so it is nothing typed.
        current_call().subject = person_id
        with self._hashing_slot(has_token=has_token):
            if not person_id:
                await _off_loop(matches, self._keys, "", secret)
                raise Refused(WalletReason.BAD_CREDENTIALS)
            attempt = await self._people.count_try(person_id, self._command_loop.now_ms())
            if attempt is None:
                wait = f"wait up to {LOCK_OUT_MS // MINUTE_MS} minutes, or ask for a reset"
                raise Refused(WalletReason.LOCKED_OUT, wait)
            secret_hash = await self._bound_hash(person_id, attempt)
            right = await _off_loop(matches, self._keys, secret_hash, secret)
        if right:
            await self._people.clear_tries(person_id)
            return attempt.secret_hash
        if attempt.is_last:
            locked = LedgerEvent(locked_out=Subject(id=person_id))
            await self._command_loop.submit(lambda ledger_writer: ledger_writer.record(locked))
        raise Refused(WalletReason.BAD_CREDENTIALS)

    async def _bound_hash(self, person_id: str, attempt: Try) -> str:
        """The stored hash, or none if it was put there from the database's side."""
        in_ledger = await self._command_loop.submit(
            lambda it: roster.secret_digest_of(it.books, person_id), player_keys(person_id)
        )
        secret_hash = attempt.secret_hash
        if is_bound(self._keys, person_id, secret_hash, attempt.secret_tag, in_ledger):
            return secret_hash
        # It is no forgery if the secret has been changed since it was read.
        if secret_hash and await self._people.still_has(person_id, secret_hash):
            log.error("forged PIN or password refused", subject=person_id)
            FORGED_RECORDS.labels("secrets").inc()
        return ""

    @contextmanager
    def _hashing_slot(self, *, has_token: bool) -> Iterator[None]:
        if self._waiting[has_token] >= (
            _MOST_WAITING if has_token else _MOST_WAITING_WITHOUT_TOKEN
        ):
            raise Refused(CallReason.OVERLOADED, "too many are signing in at once")
        self._waiting[has_token] += 1
        try:
            yield
        finally:
            self._waiting[has_token] -= 1


async def _off_loop(function: Callable[..., Result], *arguments: object) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, function, *arguments)
