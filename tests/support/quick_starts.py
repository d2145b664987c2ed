"""A pytest plugin by which tests fork their processes and copy their Postgres clusters."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.clusters import copying_clusters
from tests.support.forks.client import SERVERS, ForkServers

_SERVERS = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--plain-starts", action="store_true", help="mark every test plain_starts")


def pytest_configure(config):
    config.addinivalue_line("markers", "plain_starts: uses no fork server and no copied cluster")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """Has all of xdist's workers share one set of servers."""
    if _may_fork(node.config):
        node.workerinput["fork_servers"] = str(_servers(node.config).folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    if not _may_fork(item.config) or any(map(item.get_closest_marker, ("plain_starts", "long"))):
        return (yield)
    servers = _servers(item.config)
    with servers.used(), copying_clusters(servers.folder / "for-tests"):
        return (yield)


def _may_fork(config):
    # Only on Linux is it safe to go on after a fork, with these libraries loaded.
    return sys.platform == "linux" and not config.getoption("--plain-starts")


def _servers(config):
    if _SERVERS not in config.stash:
        shared = getattr(config, "workerinput", {}).get("fork_servers")
        config.stash[_SERVERS] = ForkServers(shared) if shared else _start_servers(config)
    return config.stash[_SERVERS]


def _start_servers(config):
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    # Not under pytest's folder, since a socket's path must be short.
    folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="croupier-tests-")))
    for name in SERVERS:
        with socket.create_server(str(folder / name), family=socket.AF_UNIX) as listener:
            module, descriptor = "tests.support.forks.server", listener.fileno()
            server = subprocess.Popen(
                [sys.executable, "-m", module, folder, name, str(descriptor)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                # Without the variables that C libraries have set, which callers do not see.
                env=os.environ,
                cwd=config.rootpath,
                pass_fds=[descriptor],
            )
        cleanup.enter_context(server)
    return ForkServers(folder)
