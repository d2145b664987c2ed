"""Whether a PIN or password is its person's: the stored hash must match, and be the ledger's."""

import hmac
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from croupier.runtime.security.keys import Keys
from croupier_wallet.books.personal_data import secret_digest

# Do not change these parameters lightly: requests' digests are made from the hashes, so a retry
# across the change would be refused as a conflict.
ARGON2 = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def peppered(keys: Keys, secret: str) -> bytes:
    """Mixes the floor's key into a secret, so a copy of the database cannot test PINs."""
    return keys.identity_digest(f"secret/{unicodedata.normalize('NFKC', secret)}")


def matches(keys: Keys, secret_hash: str, secret: str) -> bool:
    """It takes as long with no hash as with one."""
    if not secret_hash:
        ARGON2.hash(peppered(keys, secret))
        return False
    try:
        return ARGON2.verify(secret_hash, peppered(keys, secret))
    except VerifyMismatchError:
        return False


def is_bound(keys: Keys, person_id: str, secret_hash: str, tag: bytes, in_ledger: str) -> bool:
    """Whether the wallet stored this hash for this person, and none since.

    `in_ledger` is the digest of their latest. Release 0.1.0 recorded none, so for its secrets the
    row's tag stands in, until the secret is changed.
    """
    if in_ledger:
        return secret_digest(person_id, secret_hash).hex() == in_ledger
    return hmac.compare_digest(tag, secret_tag(keys, person_id, secret_hash))


def secret_tag(keys: Keys, person_id: str, secret_hash: str) -> bytes:
    return keys.identity_digest(f"secret hash/{[person_id, secret_hash]!a}")[:16]
