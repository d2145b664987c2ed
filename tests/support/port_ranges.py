"""Gives each of xdist's workers ports of its own, so that two never find the same one free."""

import os

from croupier_ops.local import ports


def own_share(numbers):
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    return numbers[worker :: int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))]


def keep_floors_to_own_share():
    ports._FIRST_PORTS = own_share(ports._FIRST_PORTS)
