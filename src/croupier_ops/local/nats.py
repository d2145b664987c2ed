"""A private nats-server: on loopback only, with a user for every service and two for outsiders."""

import json
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_ops.local.ports import LOOPBACK
from croupier_ops.local.processes import ProcessSpec
from croupier_ops.local.programs import environment_of, find_program

# NATS runs at a lower priority than the dealer, since nothing in play waits for it.
_LOW_PRIORITY = ("nice", "-n", "10")

# As in `croupier.bus`, which is too slow to import for every command.
_JACKPOTS = "croupier.jackpot.>"
_EVENTS = ["croupier.table.>", "croupier.tournament.>", _JACKPOTS]
# JetStream's calls that only read, and what the replay user calls them: `$JS.API` is its own
# account's.
_LOOK_UPS = {f"$JS.API.{call}": f"replay.{call}" for call in ("STREAM.INFO.*", "STREAM.MSG.GET.*")}

_NOTHING = {"deny": [">"]}
_LISTENER = {"publish": _NOTHING, "subscribe": _EVENTS}
_FLOOR_USERS: dict[str, dict[str, Any]] = {
    "owner": {},
    "dealer": {},
    "wallet": {**_LISTENER, "publish": [_JACKPOTS]},
    "auditor": _LISTENER,
    "console": _LISTENER,
    "evaluator": {"publish": _NOTHING, "subscribe": _NOTHING},
}
# The server answers a request on whatever subject it names for the reply, whatever its sender may
# publish. So the user who makes requests is in an account with no stream and no live subscribers.
_OUTSIDE_USERS: dict[str, dict[str, Any]] = {
    "live": _LISTENER,
    "replay": {"publish": list(_LOOK_UPS.values()), "subscribe": ["_INBOX.>"]},
}
USERS = (*_FLOOR_USERS, *_OUTSIDE_USERS)


@dataclass(frozen=True)
class Nats:
    folder: Path
    port: int
    passwords: Mapping[str, str]

    def url(self, user: str = "owner") -> str:
        return f"nats://{user}:{self.passwords[user]}@{LOOPBACK}:{self.port}"

    def is_ready(self) -> bool:
        try:
            with socket.create_connection((LOOPBACK, self.port), timeout=2) as connection:
                return connection.recv(4) == b"INFO"
        except OSError:
            return False

    def process_spec(self) -> ProcessSpec:
        make_private_folder(self.folder)
        configuration = self.folder / "nats.conf"
        write_private(configuration, accounts_file(self.passwords))
        program = find_program("nats-server")
        arguments = ["--addr", LOOPBACK, "--port", str(self.port)]
        arguments += ["--jetstream", "--store_dir", str(self.folder)]
        return ProcessSpec(
            "nats",
            [*_LOW_PRIORITY, program, "--config", configuration, *arguments],
            {"env": environment_of(program)},
            is_ready=self.is_ready,
            logs_through_pipe=True,
        )


def accounts_file(passwords: Mapping[str, str]) -> str:
    return f"accounts: {json.dumps(accounts(passwords), indent=2)}\n"


def accounts(passwords: Mapping[str, str]) -> dict[str, Any]:
    """The `accounts` block of the server's configuration."""
    users = {
        user: {"user": user, "password": passwords[user], "permissions": permissions}
        for user, permissions in (_FLOOR_USERS | _OUTSIDE_USERS).items()
    }
    return {
        "FLOOR": {
            "jetstream": "enabled",
            "users": [users[user] for user in _FLOOR_USERS],
            "exports": [
                *({"stream": subject} for subject in _EVENTS),
                *({"service": subject} for subject in _LOOK_UPS),
            ],
        },
        "LIVE": {
            "users": [users["live"]],
            "imports": [{"stream": {"account": "FLOOR", "subject": each}} for each in _EVENTS],
        },
        "REPLAY": {
            "users": [users["replay"]],
            "imports": [
                {"service": {"account": "FLOOR", "subject": subject}, "to": alias}
                for subject, alias in _LOOK_UPS.items()
            ],
        },
    }
