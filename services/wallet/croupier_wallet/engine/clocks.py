"""The monotonic clock, by which the wallet times its work and checks the wall clock."""

import asyncio
import secrets
from functools import cache
from pathlib import Path


def monotonic_ms() -> int:
    return round(asyncio.get_running_loop().time() * 1000)


@cache
def boot_id() -> str:
    """Identifies the monotonic clock: by Linux's boot id, or elsewhere by a random id."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return secrets.token_hex(16)
