"""A floor's ports: one block, so that a single number places them all."""

import random
import socket
from collections.abc import Iterable

from croupier.services import SERVICES

LOOPBACK = "127.0.0.1"

# New ports go at the end: a floor keeps its addresses from release to release.
PORTS = ("http", *SERVICES, "postgres", "nats", *(f"{service}-metrics" for service in SERVICES))
# A floor's dealers, in order. There is one for each table log at most.
DEALERS = ("dealer", *(f"dealer-{number}" for number in range(2, 9)))
# Each port's distance from the first. Those of further dealers begin at 20.
OFFSETS = {name: offset for offset, name in enumerate(PORTS)} | {
    name: offset
    for offset, name in enumerate([*DEALERS[1:], *(f"{each}-metrics" for each in DEALERS[1:])], 20)
}
BLOCK = 40
# Below the range that the system gives to outgoing connections, which could take a port while its
# service restarts.
_FIRST_PORTS = range(20_000, 32_000, BLOCK)


def used_ports(first_port: int, dealers: int) -> list[int]:
    """The ports of a floor with that many dealers."""
    further = [name + suffix for name in DEALERS[1:dealers] for suffix in ("", "-metrics")]
    return sorted(first_port + OFFSETS[name] for name in (*PORTS, *further))


def first_taken(ports: Iterable[int]) -> int | None:
    for port in ports:
        try:
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            return port
    return None


def is_free(first_port: int, count: int = BLOCK) -> bool:
    return first_taken(range(first_port, first_port + count)) is None


def free_block() -> int:
    # Chooses by the system's randomness, so that processes seeded alike do not choose alike.
    return next(filter(is_free, random.SystemRandom().sample(_FIRST_PORTS, len(_FIRST_PORTS))))
