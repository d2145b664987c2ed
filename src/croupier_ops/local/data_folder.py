"""A floor's data folder: what is in it, and how its owner reaches the floor."""

import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from croupier.durations import DAY_MS
from croupier.roles import OWNER
from croupier.runtime.security.demo_link import demo_link
from croupier.runtime.security.identity import TokenIssuer
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier.services import SERVICES
from croupier.v1.access_pb2 import Role
from croupier_ops.errors import UsageError
from croupier_ops.local import locks, nats, postgres
from croupier_ops.local.nats import Nats
from croupier_ops.local.passwords import (
    new_passwords,
)
from croupier_ops.local.ports import DEALERS, LOOPBACK, OFFSETS, free_block
from croupier_ops.local.postgres import Postgres

if TYPE_CHECKING:
    from croupier.client.connection import Connection

CONFIG_FILE = "floor.json"
# The hidden folders in which a restore builds a floor.
DRAFTS = ".croupier-restore*"
# The start of the name of a folder in which a restore keeps the floor that it replaced.
REPLACED = "before-restore-"


@dataclass(frozen=True)
class FloorConfig:
    """What floor.json holds."""

    demo: bool
    # Tells this floor's key folder from another's.
    key_check: str
    postgres_passwords: dict[str, str]
    nats_passwords: dict[str, str]
    first_port: int
    # Whether it was given a mirror. This is in backups, and the mirror's place is not.
    mirrored: bool = False
    # Terminals elsewhere know the ports, so the floor never moves to others by itself.
    fixed_ports: bool = False
    listen: str = LOOPBACK
    dealers: int = 1
    # What `up` was last given in the variables of these names. Empty if it never was.
    archive_keep: str = ""
    archive_copy: str = ""
    currency: str = ""

    def __post_init__(self) -> None:
        if type(self.dealers) is not int or not 1 <= self.dealers <= len(DEALERS):
            raise ValueError(f"dealers is a number from 1 to {len(DEALERS)}")


def check_owner(folder: Path) -> None:
    """Refuses to change another user's floor, which could not read the private files written."""
    config = folder.expanduser() / CONFIG_FILE
    if config.exists() and config.stat().st_uid != os.geteuid():
        raise UsageError(f"The floor in {folder} is another user's. Run this as that user")


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.keys = Keys(self.path / "keys")
        self.seeds, self.checkpoints = self.path / "seeds", self.path / "checkpoints"
        self.archive = self.path / "archive"
        self.logs, self.tls = self.path / "logs", self.path / "tls"
        self.up_lock, self.pids_file = self.path / "up.lock", self.path / "pids.json"
        self.config = self.read_config()

    @classmethod
    def create(cls, path: Path, *, demo: bool = False) -> Self:
        """Makes a floor, or opens the one that is there. A floor never turns into a demo."""
        path = path.expanduser().absolute()
        if not (path.exists() and any(path.iterdir())):
            make_private_folder(path)
        with locks.holding(path / "create.lock", 10, f"A floor is being made in {path}"):
            if not (path / CONFIG_FILE).exists():
                _initialise(path, demo)
        floor = cls(path)
        if demo and not floor.is_demo:
            raise UsageError(
                f"The floor in {path} is for real money, and cannot be made a demo."
                " Give --data another folder"
            )
        return floor

    @property
    def is_demo(self) -> bool:
        return self.config.demo

    @property
    def is_running(self) -> bool:
        return locks.is_held(self.up_lock)

    @property
    def ca(self) -> Path | None:
        """The authority to trust, on a floor that uses TLS."""
        return None if ip_address(self.config.listen).is_loopback else self.tls / "ca.pem"

    def check_running(self) -> None:
        if not self.is_running:
            raise UsageError(f"The floor in {self.path} is not running. Start it: croupier up")

    def check_not_replaced(self) -> None:
        """Refuses to run a copy that would sign a second history with the restored floor's keys."""
        if self.path.resolve().name.startswith(REPLACED):
            raise UsageError(
                f"{self.path} is a floor that a restore replaced, and both have the same keys."
                " To go back to it, back it up and restore that backup into a new folder"
            )

    def check_keys(self) -> None:
        if _key_check(self.keys) != self.config.key_check:
            raise UsageError(f"The keys in {self.keys.folder} are another floor's")

    def processes(self, services: Iterable[str] = SERVICES) -> dict[str, str]:
        """The service of each process, by its name: `dealer`, `dealer-2` and so on for dealers."""
        return {
            name: service
            for service in services
            for name in (DEALERS[: self.config.dealers] if service == "dealer" else [service])
        }

    def port(self, name: str) -> int:
        return self.config.first_port + OFFSETS[name]

    def listen_address(self, name: str) -> str:
        """Where a service listens. Only services call the evaluator, so it stays on loopback."""
        return join_address(
            LOOPBACK if name == "evaluator" else self.config.listen, self.port(name)
        )

    def address(self, name: str) -> str:
        """Where this machine reaches a service's gRPC, or the console's "http"."""
        if ip_address(self.config.listen).is_unspecified:
            return join_address(LOOPBACK, self.port(name))
        return self.listen_address(name)

    def addresses(self, service: str) -> str:
        """The address of each of a service's processes, with commas between."""
        return ",".join(map(self.address, self.processes([service])))

    @property
    def public_host(self) -> str:
        """The name by which dealers send terminals to each other, on a floor that uses TLS."""
        from croupier_ops.local.certificates import public_name

        return public_name(self.tls) if self.ca else ""

    def metrics_address(self, name: str) -> str:
        return join_address(LOOPBACK, self.port(f"{name}-metrics"))

    @property
    def console_url(self) -> str:
        return f"{'https' if self.ca else 'http'}://{self.address('http')}/"

    @property
    def console_link(self) -> str:
        """The console's URL. On a demo floor it has a secret that replaces signing in."""
        return demo_link(self.console_url, self.keys) if self.is_demo else self.console_url

    @property
    def postgres(self) -> Postgres:
        return Postgres(
            self.path / "postgres", self.port("postgres"), self.config.postgres_passwords
        )

    @property
    def nats(self) -> Nats:
        return Nats(self.path / "nats", self.port("nats"), self.config.nats_passwords)

    def token(self, role: Role.ValueType, life_ms: int = 365 * DAY_MS) -> str:
        return owner_token(self.issuer, role, life_ms)

    @cached_property
    def issuer(self) -> TokenIssuer:
        return self.keys.token_issuer()

    def connect(self, service: str, token: str = "") -> "Connection":
        from croupier.client.connection import Connection

        return Connection(self.address(service), token, ca=self.ca)

    def pids(self) -> dict[str, int]:
        """The process id of each server and service of a running floor."""
        running = self.is_running and self.pids_file.exists()
        return json.loads(self.pids_file.read_text()) if running else {}

    def change_config(self, **changes: Any) -> None:
        self.config = replace(self.config, **changes)
        _write_config(self.path, self.config)

    def read_config(self) -> FloorConfig:
        file = self.path / CONFIG_FILE
        try:
            return FloorConfig(**json.loads(file.read_text(encoding="utf-8-sig")))
        except FileNotFoundError:
            raise UsageError(
                f"There is no floor in {self.path}. Make one with `croupier up`, or give --data"
            ) from None
        except (ValueError, TypeError) as error:
            raise UsageError(f"{file} is damaged: {error}") from None


def owner_token(issuer: TokenIssuer, role: Role.ValueType, life_ms: int) -> str:
    """Signs a token for "owner". Whoever can read the keys may act in any role."""
    return issuer.issue(OWNER, role, life_ms, name="Owner")


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def copy_seeds(folder: Path) -> None:
    from croupier.seeds import packaged_seeds

    if not folder.exists():
        draft = folder.with_suffix(".new")
        shutil.copytree(packaged_seeds(), draft, dirs_exist_ok=True)
        draft.rename(folder)


def _initialise(path: Path, demo: bool) -> None:
    if any(path.glob(DRAFTS)):
        raise UsageError(f"A restore into {path} is under way, or was cut short. Finish it first")
    if (path / "postgres").exists():
        raise UsageError(f"{path} holds a database but no floor.json. Put that file back")
    copy_seeds(path / "seeds")
    config = FloorConfig(
        demo=demo,
        key_check=_key_check(Keys.create(path / "keys")),
        postgres_passwords=new_passwords(postgres.SUPERUSER, *SERVICES),
        nats_passwords=new_passwords(*nats.USERS),
        first_port=free_block(),
    )
    _write_config(path, config)


def _write_config(path: Path, config: FloorConfig) -> None:
    write_private(path / CONFIG_FILE, json.dumps(asdict(config), indent=2))


def _key_check(keys: Keys) -> str:
    return keys.identity_digest("key check").hex()[:16]
