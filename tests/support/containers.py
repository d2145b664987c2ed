"""The servers of `servers.py` from testcontainers, for `pytest --containers`."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import yaml
from testcontainers.community.nats import NatsContainer
from testcontainers.community.postgres import PostgresContainer

from croupier_ops.local import nats
from croupier_ops.local.passwords import new_passwords
from tests.support.servers import free_port

_COMPOSE_FILE = Path(__file__).parents[2] / "deploy/compose.yaml"


def _image_of(server):
    """The one that is deployed."""
    return yaml.safe_load(_COMPOSE_FILE.read_text())["services"][server]["image"]


@contextmanager
def container_postgres():
    with PostgresContainer(_image_of("postgres"), driver=None) as container:
        yield container.get_connection_url()


class ContainerNats:
    def __init__(self, folder):
        self._server = nats.Nats(folder, free_port(), new_passwords(*nats.USERS))
        self._store = folder / "store"
        self._container = None

    def url(self, user="owner"):
        return self._server.url(user)

    def start(self):
        folder = self._server.folder
        self._store.mkdir(exist_ok=True)
        accounts = nats.accounts(self._server.passwords)
        (folder / "nats.conf").write_text(json.dumps({"accounts": accounts}))
        self._container = (
            NatsContainer(_image_of("nats"), jetstream=True)
            .with_kwargs(user=folder.stat().st_uid)
            .with_volume_mapping(folder, "/nats", "rw")
            .with_bind_ports(4222, self._server.port)
            .with_command("--jetstream --config /nats/nats.conf --store_dir /nats/store")
            .start()
        )

    def kill(self):
        if self._container:
            self._container.stop()
            self._container = None

    def wipe(self):
        shutil.rmtree(self._store)
