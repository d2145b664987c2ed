"""The secrets of the deployments in deploy/, shared out so that each part gets only its own.

They come from a vault, which stays with its owner and is never mounted.
"""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier.services import SERVICES
from croupier_ops.errors import UsageError
from croupier_ops.local import nats
from croupier_ops.local.certificates import make_certificates
from croupier_ops.local.data_folder import kept_passwords

_PRIVATE_KEYS = {
    "wallet": ("token", "identity"),
    "dealer": ("dealer-seal",),
    "auditor": ("auditor-seal", "checkpoint"),
}


@dataclass(frozen=True)
class Share:
    files: Mapping[str, bytes] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)


def write_secrets(folder: Path, host: str) -> None:
    """Keeps the keys, the passwords and the authority, and renews the certificates."""
    vault = folder / "vault"
    if folder.exists() and not vault.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} holds other files, and no vault. Name a new folder")
    make_private_folder(folder)
    make_private_folder(vault)
    shares = _share_out(vault, host)
    for part, share in shares.items():
        if share.files:
            _write_mount(folder / part, share.files)
        if share.variables:
            lines = [f"{name}={value}\n" for name, value in share.variables.items()]
            write_private(folder / f"{part}.env", "".join(lines))
    write_private(folder / "kubernetes.yaml", _as_kubernetes_secrets(shares))


def _share_out(vault: Path, host: str) -> dict[str, Share]:
    tls = {part: _certify(vault / "tls", _names_of(part, host)) for part in (*SERVICES, "nats")}
    keys = Keys.create(vault / "keys")
    roles = kept_passwords(vault / "postgres-passwords.json", *SERVICES)
    users = kept_passwords(vault / "nats-passwords.json", *nats.USERS)
    servers = kept_passwords(vault / "server-passwords.json", "postgres", "routes", "grafana")
    shares = {
        service: Share(
            tls[service] | _keys_of(service, keys),
            {
                "PGPASSWORD": roles[service],
                "CROUPIER_NATS_URL": f"tls://{service}:{users[service]}@nats:4222",
                "FLOOR_HOST": host,
            },
        )
        for service in SERVICES
    }
    accounts = {"accounts.conf": nats.accounts_file(users).encode()}
    return shares | {
        "nats": Share(tls["nats"] | accounts, {"ROUTE_PASSWORD": servers["routes"]}),
        "postgres": Share(variables={"POSTGRES_PASSWORD": servers["postgres"]}),
        "migrate": Share(
            {"passwords.json": json.dumps(roles).encode()}, {"PGPASSWORD": servers["postgres"]}
        ),
        "prometheus": Share({"ca.pem": (vault / "tls/ca.pem").read_bytes()}),
        "grafana": Share(variables={"GF_SECURITY_ADMIN_PASSWORD": servers["grafana"]}),
    }


def _names_of(part: str, host: str) -> list[str]:
    """Its names under Compose, among its peers, in its cluster, and outside that cluster."""
    names = [host, part, f"{part}.croupier.svc"]
    try:
        ip_address(host)
    except ValueError:
        names.append(f"*.dealers.{host}" if part == "dealer" else f"{part}.{host}")
    return names


def _certify(authority: Path, names: list[str]) -> dict[str, bytes]:
    make_certificates(authority, names)
    return {
        name: (authority / name).read_bytes() for name in ("ca.pem", "server.pem", "server.key")
    }


def _keys_of(service: str, keys: Keys) -> dict[str, bytes]:
    private = [f"{purpose}.*.key" for purpose in _PRIVATE_KEYS.get(service, ())]
    patterns = ["*.pub", f"{service}.token", *private]
    return {file.name: file.read_bytes() for each in patterns for file in keys.folder.glob(each)}


def _write_mount(folder: Path, files: Mapping[str, bytes]) -> None:
    """A container's user is not the owner, so only the folder above keeps others out."""
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    for name, content in files.items():
        write_private(folder / name, content)
        (folder / name).chmod(0o644)
    # A key that was taken out of the vault is one that must no longer be trusted.
    for file in folder.iterdir():
        if file.name not in files:
            file.unlink()


def _as_kubernetes_secrets(shares: Mapping[str, Share]) -> str:
    documents = []
    for part, share in shares.items():
        variables = {name: value.encode() for name, value in share.variables.items()}
        for kind, contents in (("files", share.files), ("variables", variables)):
            if contents:
                documents.append(_secret(f"{part}-{kind}", contents))
    return "---\n".join(documents)


def _secret(name: str, contents: Mapping[str, bytes]) -> str:
    lines = ["apiVersion: v1", "kind: Secret", "metadata:", f"  name: {name}", "data:"]
    lines += [f'  {key}: "{b64encode(value).decode()}"' for key, value in sorted(contents.items())]
    return "\n".join([*lines, ""])
