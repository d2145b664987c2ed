"""Seals keep a deck's secret in the journal from everyone but one key's holder.

A seal starts with the id of its key, and opens only with the context that it was made with, so it
cannot be moved to another hand.
"""

import hmac
import os
from collections.abc import Callable
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

KEY_ID_BYTES = 4
_NONCE_BYTES = 12
_AGREEMENT_BYTES = KEY_ID_BYTES + 32
_COUNTER_BYTES = 2
_SEALS_PER_AGREEMENT = 1 << 8 * _COUNTER_BYTES


class BrokenSeal(Exception):
    """The seal was changed, or was made for another context."""


class DealerSeal:
    """AES-256-GCM. A seal is: key id, random nonce, ciphertext and tag."""

    def __init__(self, key_id: bytes, find_key: Callable[[bytes], bytes]) -> None:
        self._key_id, self._find_key = key_id, find_key
        self._cipher = lru_cache(64)(lambda key_id: AESGCM(find_key(key_id)))

    def seal(self, secret: bytes, context: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return self._key_id + nonce + self._cipher(self._key_id).encrypt(nonce, secret, context)

    def open(self, sealed: bytes, context: bytes) -> bytes:
        cipher, rest = self._cipher(sealed[:KEY_ID_BYTES]), sealed[KEY_ID_BYTES:]
        try:
            return cipher.decrypt(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], context)
        except (InvalidTag, ValueError):
            raise BrokenSeal("the dealer's seal does not open") from None

    def digest(self, data: bytes, like: bytes = b"") -> bytes:
        """A keyed hash, for data that few guesses would find. It starts with the id of its key.

        `like` is an earlier digest to compare it with, whose key is then used.
        """
        key_id = like[:KEY_ID_BYTES] or self._key_id
        key = HKDF(SHA256(), 32, None, b"croupier request digest 1").derive(self._find_key(key_id))
        return key_id + hmac.digest(key, data, "sha256")


class AuditorSeal:
    """X25519, HKDF and AES-256-GCM. A seal is: key id, ephemeral key, counter, ciphertext and tag.

    An agreement costs far more than a seal, so many seals share one and count their nonces.
    Seal from one thread only.
    """

    def __init__(
        self,
        key_id: bytes,
        public_key: X25519PublicKey,
        find_private_key: Callable[[bytes], X25519PrivateKey],
    ) -> None:
        self._key_id, self._public_key = key_id, public_key
        self._find_private_key = find_private_key
        self._opening_cipher = lru_cache(1024)(self._redo_agreement)
        self._agree()

    def seal(self, secret: bytes, context: bytes) -> bytes:
        if self._count == _SEALS_PER_AGREEMENT:
            self._agree()
        counter = self._count.to_bytes(_COUNTER_BYTES)
        self._count += 1
        return self._agreement + counter + self._cipher.encrypt(_nonce(counter), secret, context)

    def open(self, sealed: bytes, context: bytes) -> bytes:
        agreement, rest = sealed[:_AGREEMENT_BYTES], sealed[_AGREEMENT_BYTES:]
        counter, ciphertext = rest[:_COUNTER_BYTES], rest[_COUNTER_BYTES:]
        try:
            return self._opening_cipher(agreement).decrypt(_nonce(counter), ciphertext, context)
        except (InvalidTag, ValueError):
            raise BrokenSeal("the auditor's seal does not open") from None

    def _agree(self) -> None:
        ephemeral = X25519PrivateKey.generate()
        self._agreement = self._key_id + ephemeral.public_key().public_bytes_raw()
        self._cipher = _derive_cipher(ephemeral.exchange(self._public_key), self._agreement)
        self._count = 0

    def _redo_agreement(self, agreement: bytes) -> AESGCM:
        ephemeral = X25519PublicKey.from_public_bytes(agreement[KEY_ID_BYTES:])
        private_key = self._find_private_key(agreement[:KEY_ID_BYTES])
        return _derive_cipher(private_key.exchange(ephemeral), agreement)


def _derive_cipher(shared: bytes, agreement: bytes) -> AESGCM:
    return AESGCM(HKDF(SHA256(), 32, None, b"croupier auditor seal 1" + agreement).derive(shared))


def _nonce(counter: bytes) -> bytes:
    return counter.rjust(_NONCE_BYTES, b"\0")
