"""Reads the Compose file as Docker does."""

import re

import yaml

from tests.deploy.deployment import HOST, Container, Deployment, read_tree

_ENTRANCES = {"console": 7460, "dealer": 7461, "wallet": 7462, "auditor": 7464}
_IMAGES_PORTS = {"postgres": [5432], "nats": [4222], "alertmanager": [9093]}


def read_services(folder):
    text = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", (folder / "compose.yaml").read_text())
    return yaml.safe_load(re.sub(r"\$\{FLOOR_HOST:\?.*?\}", HOST, text))["services"]


def read_compose(folder):
    services = read_services(folder)
    containers = {name: _container(folder, name, each) for name, each in services.items()}
    routes = {}
    for name, service in services.items():
        routes = _routes_to(containers[name], service) | routes
    server = containers["postgres"].variables
    user, password = server["POSTGRES_USER"], server["POSTGRES_PASSWORD"]
    setup = [
        f"CREATE ROLE {user} SUPERUSER LOGIN PASSWORD '{password}'",
        f"CREATE DATABASE {server['POSTGRES_DB']}",
    ]
    entrances = {service: (HOST, port) for service, port in _ENTRANCES.items()}
    return Deployment(containers, routes, entrances, setup, folder / "secrets")


def _container(folder, name, service):
    variables = {}
    for file in service.get("env_file", []):
        variables |= dict(line.split("=", 1) for line in (folder / file).read_text().splitlines())
    mounts = {path: {} for path in service.get("tmpfs", [])}
    for volume in service["volumes"]:
        source, target, *_ = volume.split(":")
        mounts[target] = read_tree(folder / source) if source.startswith(".") else {}
    return Container(
        name,
        service["image"],
        service.get("command", []),
        variables | service.get("environment", {}),
        mounts,
        service.get("healthcheck", {}).get("test", [])[1:],
        entrypoint=service.get("entrypoint", []),
    )


def _routes_to(container, service):
    name, networks = container.name, service["networks"]
    aliases = networks["floor"]["aliases"] if isinstance(networks, dict) else []
    ports = _IMAGES_PORTS.get(name) or [
        port for host, port in container.addresses if host == "0.0.0.0"
    ]
    routes = {(host, port): (name, port) for host in (name, *aliases) for port in ports}
    for published in service.get("ports", []):
        *loopback, outer, inner = published.split(":")
        if not loopback and int(inner) in ports:
            routes[HOST, int(outer)] = name, int(inner)
    return routes
