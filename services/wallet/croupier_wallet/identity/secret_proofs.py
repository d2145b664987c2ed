"""What binds the stored hash of a PIN or password to its person, and to the ledger."""

from croupier.runtime.security.keys import Keys


def secret_tag(keys: Keys, person_id: str, secret_hash: str) -> bytes:
    """A keyed hash, so only the wallet can make one, and it is no help in guessing the secret."""
    return keys.identity_digest(f"secret hash/{[person_id, secret_hash]!a}")[:16]
