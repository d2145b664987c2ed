"""The passwords of Postgres's roles and NATS's users, and the JSON files that keep them."""

import json
import secrets
from contextlib import suppress
from pathlib import Path

from croupier.runtime.security.private_files import write_private
from croupier.services import ARCHIVER, SERVICES
from croupier_ops.errors import UsageError


def new_passwords(*users: str) -> dict[str, str]:
    # Hex, since NATS clients do not percent-decode a URL.
    return {user: secrets.token_hex(24) for user in users}


def kept_passwords(file: Path, *users: str) -> dict[str, str]:
    if not file.exists():
        write_private(file, json.dumps(new_passwords(*users), indent=2))
    return read_passwords(file, *users)


def role_passwords(file: Path) -> dict[str, str]:
    """The passwords of a deployment's database roles. Release 0.1.0's file has no archiver."""
    passwords = kept_passwords(file, *SERVICES)
    with suppress(UsageError):
        return read_passwords(file, *SERVICES, ARCHIVER)
    passwords |= new_passwords(ARCHIVER)
    write_private(file, json.dumps(passwords, indent=2))
    return passwords


def read_passwords(file: Path, *users: str) -> dict[str, str]:
    try:
        passwords = json.loads(file.read_text(encoding="utf-8-sig"))
        return {user: passwords[user].strip() for user in users}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{file} is not JSON with a password for {', '.join(users)}") from None
