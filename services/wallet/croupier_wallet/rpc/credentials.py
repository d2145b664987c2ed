"""PINs and passwords: what is allowed, hashing, and checking with a lock-out."""

import asyncio
import re
import unicodedata
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from croupier.durations import MINUTE_MS
from croupier.refusals import CallReason, Refused
from croupier.runtime.calls import current_call
from croupier.runtime.security.keys import Keys
from croupier.v1.ledger_pb2 import LedgerEvent, Subject
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import LOCK_OUT_MS, People

Result = TypeVar("Result")

MIN_PASSWORD_CHARS, MAX_PASSWORD_CHARS = 12, 200

# Do not change these parameters lightly: requests' digests are made from the hashes, so a retry
# across the change would be refused as a conflict.
_ARGON2 = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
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
        salt = self._keys.identity_digest(f"salt/{request}")[: _ARGON2.salt_len]
        with self._hashing_slot(has_token=True):
            return await _off_loop(partial(_ARGON2.hash, salt=salt), self._peppered(secret))

    async def verify(self, person_id: str, secret: str, *, has_token: bool = True) -> str:
        """Returns the hash that the secret matches, or refuses and counts the wrong try.

        An unknown person takes as long as a wrong secret, so timing does not show who exists.
        """
        # For the security log. It is empty unless such a person exists, so it is nothing typed.
        current_call().subject = person_id
        with self._hashing_slot(has_token=has_token):
            if not person_id:
                await _off_loop(_matches, "", self._peppered(secret))
                raise Refused(WalletReason.BAD_CREDENTIALS)
            attempt = await self._people.count_try(person_id, self._command_loop.now_ms())
            if attempt is None:
                wait = f"wait up to {LOCK_OUT_MS // MINUTE_MS} minutes, or ask for a reset"
                raise Refused(WalletReason.LOCKED_OUT, wait)
            right = await _off_loop(_matches, attempt.secret_hash, self._peppered(secret))
        if right:
            await self._people.clear_tries(person_id)
            return attempt.secret_hash
        if attempt.is_last:
            locked = LedgerEvent(locked_out=Subject(id=person_id))
            await self._command_loop.submit(lambda ledger_writer: ledger_writer.record(locked))
        raise Refused(WalletReason.BAD_CREDENTIALS)

    def _peppered(self, secret: str) -> bytes:
        """Mixes the floor's key into a secret, so a copy of the database cannot test PINs."""
        return self._keys.identity_digest(f"secret/{unicodedata.normalize('NFKC', secret)}")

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


def _matches(secret_hash: str, secret: bytes) -> bool:
    if not secret_hash:
        _ARGON2.hash(secret)
        return False
    try:
        return _ARGON2.verify(secret_hash, secret)
    except VerifyMismatchError:
        return False
