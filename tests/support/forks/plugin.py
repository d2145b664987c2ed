"""Runs the fork servers for pytest, and says which tests use them."""

import socket
import subprocess
import sys
from contextlib import ExitStack, nullcontext
from tempfile import TemporaryDirectory

import pytest

from tests.support.forks.client import SERVERS, ForkServers

_SERVERS = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--plain-starts", action="store_true", help="use no fork servers")


def pytest_configure(config):
    config.addinivalue_line("markers", "plain_starts: starts each process as a new interpreter")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    is_plain = (
        # Only on Linux is it safe to go on after a fork, with these libraries loaded.
        sys.platform != "linux"
        or item.config.getoption("--plain-starts")
        or any(map(item.get_closest_marker, ("plain_starts", "long")))
    )
    with nullcontext() if is_plain else _servers(item.config).used():
        return (yield)


def _servers(config):
    if _SERVERS not in config.stash:
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        # Not under pytest's folder, since a socket's path must be short.
        folder = cleanup.enter_context(TemporaryDirectory(prefix="forks-"))
        for name in SERVERS:
            with socket.create_server(f"{folder}/{name}", family=socket.AF_UNIX) as listener:
                module, descriptor = "tests.support.forks.server", listener.fileno()
                server = subprocess.Popen(
                    [sys.executable, "-m", module, folder, name, str(descriptor)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    cwd=config.rootpath,
                    pass_fds=[descriptor],
                )
            cleanup.enter_context(server)
        config.stash[_SERVERS] = ForkServers(folder)
    return config.stash[_SERVERS]
