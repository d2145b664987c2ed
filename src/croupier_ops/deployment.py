"""The secrets of the deployments in deploy/, split so that each component gets only its own.

They come from a vault, which stays with its owner. Only a backup or a restore mounts it.
"""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory

from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier.services import ARCHIVER, SERVICES
from croupier_ops.alerts import NOBODY, alertmanager_settings
from croupier_ops.backup.archive import ARCHIVE, Backup
from croupier_ops.errors import UsageError
from croupier_ops.local import nats
from croupier_ops.local.certificates import make_certificates
from croupier_ops.local.passwords import kept_passwords, role_passwords
from croupier_wallet.day_settings import machine_zone

_ALERTS_TO = "alerts-to"
_SERVER_PASSWORDS = "server-passwords.json"
_PRIVATE_KEYS = {
    "wallet": ("token", "identity", "wallet-voucher"),
    "dealer": ("dealer-seal", "dealer-voucher"),
    "auditor": ("auditor-seal", "checkpoint", "auditor-voucher"),
}


@dataclass(frozen=True)
class Secrets:
    files: Mapping[str, bytes] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)


def write_secrets(folder: Path, host: str, alerts_to: str = "") -> None:
    """Writes every component's secrets. A second run renews the certificates and keeps the rest."""
    vault = folder / "vault"
    if folder.exists() and not vault.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} holds other files, and no vault. Name a new folder")
    alerts_to = alerts_to or alerts_destination(vault)
    alerts = Secrets({"alertmanager.yml": alertmanager_settings(alerts_to).encode()})
    make_private_folder(folder)
    make_private_folder(vault)
    write_private(vault / _ALERTS_TO, alerts_to)
    by_component = _secrets_by_component(vault, host) | {"alertmanager": alerts}
    for component, secrets in by_component.items():
        if secrets.files:
            _write_mount(folder / component, secrets.files)
        if secrets.variables:
            lines = [f"{name}={value}\n" for name, value in secrets.variables.items()]
            write_private(folder / f"{component}.env", "".join(lines))
    write_private(folder / "kubernetes.yaml", _as_kubernetes_secrets(by_component))


def recover_vault(folder: Path, backup: Backup) -> None:
    """Puts a backup's vault in a new folder, so that the servers can start for a restore."""
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. A backup's vault goes only into a new folder")
    files = backup.about.files
    if _SERVER_PASSWORDS not in files:
        raise UsageError("That backup has no vault, since its floor did not run in containers")
    backup.about.files = [x for x in files if not x.startswith(("checkpoints/", f"{ARCHIVE}/"))]
    make_private_folder(folder)
    with TemporaryDirectory(dir=folder) as scratch:
        make_private_folder(draft := Path(scratch, "vault"))
        backup.unpack_files(draft)
        draft.rename(folder / "vault")


def alerts_destination(vault: Path) -> str:
    file = vault / _ALERTS_TO
    return file.read_text("utf-8").strip() if file.exists() else NOBODY


def _secrets_by_component(vault: Path, host: str) -> dict[str, Secrets]:
    tls = {
        component: _certify(vault / "tls", _names_of(component, host))
        for component in (*SERVICES, "nats")
    }
    keys = Keys.create(vault / "keys")
    keys.add_voucher_keys()
    roles = role_passwords(vault / "postgres-passwords.json")
    users = kept_passwords(vault / "nats-passwords.json", *nats.USERS)
    servers = kept_passwords(vault / _SERVER_PASSWORDS, "postgres", "routes", "grafana")
    by_component = {
        service: Secrets(
            tls[service] | _keys_of(service, keys),
            {
                "PGPASSWORD": roles[service],
                "CROUPIER_NATS_URL": f"tls://{service}:{users[service]}@nats:4222",
                "FLOOR_HOST": host,
                # A container's own zone is UTC. Only a new floor's gaming day follows this one.
                **({"TZ": machine_zone()} if service == "wallet" else {}),
            },
        )
        for service in SERVICES
    }
    accounts = {"accounts.conf": nats.accounts_file(users).encode()}
    # It audits and signs what it archives, so it has the auditor's keys. It makes no calls.
    archiver_keys = {
        name: content for name, content in _keys_of("auditor", keys).items() if ".token" not in name
    }
    return by_component | {
        ARCHIVER: Secrets(
            archiver_keys | {"ca.pem": (vault / "tls/ca.pem").read_bytes()},
            {
                "PGPASSWORD": roles[ARCHIVER],
                "CROUPIER_NATS_URL": f"tls://replay:{users['replay']}@nats:4222",
            },
        ),
        "nats": Secrets(tls["nats"] | accounts, {"ROUTE_PASSWORD": servers["routes"]}),
        "postgres": Secrets(variables={"POSTGRES_PASSWORD": servers["postgres"]}),
        "migrate": Secrets(
            {"passwords.json": json.dumps(roles).encode()}, {"PGPASSWORD": servers["postgres"]}
        ),
        "prometheus": Secrets({"ca.pem": (vault / "tls/ca.pem").read_bytes()}),
        "grafana": Secrets(variables={"GF_SECURITY_ADMIN_PASSWORD": servers["grafana"]}),
    }


def _names_of(component: str, host: str) -> list[str]:
    """A component's host names: under Compose, among its peers, in its cluster and outside."""
    names = [host, component, f"{component}.croupier.svc"]
    try:
        ip_address(host)
    except ValueError:
        names.append(f"*.dealers.{host}" if component == "dealer" else f"{component}.{host}")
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
    """Writes files that any container's user can read. The folder above keeps others out."""
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    for name, content in files.items():
        write_private(folder / name, content)
        (folder / name).chmod(0o644)
    # Removes other files, since a key taken out of the vault must no longer be trusted.
    for file in folder.iterdir():
        if file.name not in files:
            file.unlink()


def _as_kubernetes_secrets(by_component: Mapping[str, Secrets]) -> str:
    documents = []
    for component, secrets in by_component.items():
        variables = {name: value.encode() for name, value in secrets.variables.items()}
        for kind, contents in (("files", secrets.files), ("variables", variables)):
            if contents:
                documents.append(_secret(f"{component}-{kind}", contents))
    return "---\n".join(documents)


def _secret(name: str, contents: Mapping[str, bytes]) -> str:
    lines = ["apiVersion: v1", "kind: Secret", "metadata:", f"  name: {name}", "data:"]
    lines += [f'  {key}: "{b64encode(value).decode()}"' for key, value in sorted(contents.items())]
    return "\n".join([*lines, ""])
