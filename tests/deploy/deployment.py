"""What a deployment would start, whether the Compose file or the manifests describe it."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
HOST = "floor.example"
ADDRESS = re.compile(r"([\w.-]+):(\d{4})\b")

DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
_ENTRYPOINT = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
_COPIES = re.findall(r"^COPY --chown=\w+ (\w+) (/\w+)$", DOCKERFILE, re.MULTILINE)


@dataclass
class Container:
    name: str
    image: str
    command: list
    variables: dict
    # Each mount's path, and what is in it, as `read_tree` gives.
    mounts: dict
    readiness: list = field(default_factory=list)
    liveness: list = field(default_factory=list)
    labels: dict = field(default_factory=dict)
    entrypoint: list = field(default_factory=list)

    def __post_init__(self):
        if self.image == "croupier":
            self.command = [*(self.entrypoint or _ENTRYPOINT), *self.command]
            self.mounts |= {target: read_tree(ROOT / source) for source, target in _COPIES}

    @property
    def service(self):
        return self.command[2] if self.command[:2] == ["croupier", "serve"] else None

    @property
    def addresses(self):
        """Each host and port that its variables name."""
        found = ADDRESS.findall(" ".join(self.variables.values()))
        return [(host, int(port)) for host, port in found]


@dataclass
class Deployment:
    containers: dict
    # From each host and port that may be dialled, to the first container behind it and its port.
    routes: dict
    # The host and port to which the manual sends people, by service.
    entrances: dict
    # What the image or the operator does to a new server.
    database_setup: list
    secrets: Path

    def of(self, service):
        return [each for each in self.containers.values() if each.service == service]


def read_tree(path):
    if path.is_file():
        return path.read_bytes()
    return {child.name: read_tree(child) for child in path.iterdir()}


def write_tree(path, content):
    if isinstance(content, bytes):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return
    path.mkdir(parents=True, exist_ok=True)
    for name, child in content.items():
        write_tree(path / name, child)
