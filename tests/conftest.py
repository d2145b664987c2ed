"""Fixtures for all tests. Each test process starts its own servers, when they are first needed."""

import os
import shutil
from contextlib import ExitStack

import psycopg
import pytest
import pytest_asyncio
import structlog

from croupier.garbage_collection import collect_seldom
from croupier.runtime.security.keys import Keys
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import running
from tests.support.port_ranges import keep_floors_to_own_share
from tests.support.servers import PostgresServer, SystemNats, system_postgres
from tests.support.services import Services

pytest_plugins = ["tests.support.quick_starts"]

_MEMORY, _ROOM_BYTES = "/dev/shm", 8 * 2**30


def pytest_addoption(parser):
    parser.addoption(
        "--containers", action="store_true", help="run Postgres and NATS on testcontainers"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "long: too slow for `make test`; run by `make test-long`")
    config.option.markexpr = config.option.markexpr or "not long"
    # No test may find its way to the floor or the collector of whoever runs it.
    for name in [name for name in os.environ if name.startswith(("CROUPIER_", "OTEL_"))]:
        del os.environ[name]
    # Tests make and delete thousands of Postgres's files, which costs far less in memory.
    if os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > _ROOM_BYTES:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _MEMORY)
    # By default structlog draws a traceback with its code and variables, which takes seconds.
    plain = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(processors=[*structlog.get_config()["processors"][:-1], plain])
    # gRPC would otherwise wait for its own threads each time a test starts a process.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    # NumPy would otherwise start threads as it is imported, which a fork server must not have.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    keep_floors_to_own_share()
    collect_seldom()


def pytest_itemcollected(item):
    if "shared_services" in item.fixturenames:
        item.add_marker(pytest.mark.asyncio(loop_scope="module"), append=False)


def pytest_collection_finish():
    # Keeps the collector from scanning thousands of tests and their imports again.
    collect_seldom()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the indexes of exports out of the cache of whoever runs the tests."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def postgres(request, keys, tmp_path_factory):
    """The server. `with postgres.database() as database` makes one that outlasts a test."""
    if request.config.getoption("--containers"):
        from tests.support.containers import container_postgres

        server = container_postgres()
    else:
        server = system_postgres(tmp_path_factory.mktemp("postgres"))
    with server as dsn, psycopg.connect(dsn, autocommit=True) as owner:
        yield PostgresServer(dsn, keys, owner)


@pytest.fixture
def database(postgres):
    with postgres.database() as database:
        yield database


@pytest.fixture(scope="session")
def new_nats(request, tmp_path_factory):
    """Makes a NATS server, not yet started. Whoever starts it kills it."""
    if request.config.getoption("--containers"):
        from tests.support.containers import ContainerNats as server
    else:
        server = SystemNats
    return lambda: server(tmp_path_factory.mktemp("nats"))


@pytest.fixture
def nats(new_nats):
    server = new_nats()
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return Keys.create(tmp_path_factory.mktemp("keys"))


@pytest.fixture
async def services(database, nats, keys, tmp_path):
    services = Services(database, nats, keys, tmp_path)
    yield services
    await services.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_services(postgres, new_nats, keys, tmp_path_factory):
    """As `services`, for those of a file's tests that can share them, and so their event loop."""
    nats = new_nats()
    nats.start()
    with postgres.database() as database:
        services = Services(database, nats, keys, tmp_path_factory.mktemp("services"))
        yield services
        await services.close()
    nats.kill()


@pytest.fixture(scope="module")
def floor(tmp_path_factory):
    """A running demo floor that one file's tests share, so each uses tables and players of its own.

    Only the console's files share one, since which files meet in a process changes from run to run.
    """
    with running(DataFolder.create(tmp_path_factory.mktemp("floor"), demo=True)) as floor:
        yield floor
    shutil.rmtree(floor.postgres.folder)


@pytest.fixture
def new_floor(tmp_path_factory):
    """Makes floors for one test. With `start=False`, run one by `with running(floor)`."""
    with ExitStack() as cleanup:

        def new_floor(*, demo=True, start=True):
            floor = DataFolder.create(tmp_path_factory.mktemp("floor"), demo=demo)
            cleanup.callback(shutil.rmtree, floor.postgres.folder, ignore_errors=True)
            return cleanup.enter_context(running(floor)) if start else floor

        yield new_floor
