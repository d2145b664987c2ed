"""Checks a checkpoint's signature. Pure, so that the auditor's checks can import it."""

from collections.abc import Mapping

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def verify_checkpoint(
    public_keys: Mapping[str, bytes], key_id: str, data: bytes, signature: bytes
) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public_keys[key_id]).verify(signature, data)
    except (KeyError, InvalidSignature):
        return False
    return True
