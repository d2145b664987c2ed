"""Checks signatures. Pure, so that the auditor's checks can import it."""

from collections.abc import Mapping

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def verify_checkpoint(
    public_keys: Mapping[str, bytes], key_id: str, data: bytes, signature: bytes
) -> bool:
    key = public_keys.get(key_id)
    return key is not None and is_signed(Ed25519PublicKey.from_public_bytes(key), data, signature)


def is_signed(key: Ed25519PublicKey, data: bytes, signature: bytes) -> bool:
    try:
        key.verify(signature, data)
    except InvalidSignature:
        return False
    return True
