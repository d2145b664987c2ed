"""A floor's ports: one block, so that a single number places them all."""

import random
import socket

from croupier.services import SERVICES

LOOPBACK = "127.0.0.1"

# New ports go at the end: a floor keeps its addresses from release to release.
PORTS = ("http", *SERVICES, "postgres", "nats", *(f"{service}-metrics" for service in SERVICES))
BLOCK = 20
# Below the range that the system gives to outgoing connections, which could take a port while its
# service restarts.
_FIRST_PORTS = range(20_000, 32_000, BLOCK)


def is_free(first_port: int, count: int = len(PORTS)) -> bool:
    try:
        for port in range(first_port, first_port + count):
            socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_block() -> int:
    # Chooses by the system's randomness, so that processes seeded alike do not choose alike.
    return next(filter(is_free, random.SystemRandom().sample(_FIRST_PORTS, len(_FIRST_PORTS))))
