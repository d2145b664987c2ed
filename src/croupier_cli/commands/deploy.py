"""`croupier deploy`: what the Compose file, the Kubernetes manifests and Prometheus need."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from croupier.services import ARCHIVER, SERVICES
from croupier_cli.commands.backup import KeyFile
from croupier_cli.options import DEFAULT_DATA, AdminDsn, Data, print_json
from croupier_ops.errors import UsageError

app = typer.Typer(
    name="deploy", help="Set up Compose, Kubernetes, Prometheus or alerts.", no_args_is_help=True
)

_DESTINATION = "An smtp:// URL for e-mail, a Slack or other webhook's URL, or `nobody`."


@app.command()
def secrets(
    host: Annotated[str, typer.Argument(help="The name by which terminals reach the floor.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the deployment looks for them.")],
    alerts_to: Annotated[
        str,
        typer.Option(
            envvar="CROUPIER_ALERTS_TO", metavar="URL", help=f"{_DESTINATION} It is remembered."
        ),
    ] = "",
    from_backup: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="If the vault is lost, take it from this backup."),
    ] = None,
    key: KeyFile = None,
) -> None:
    """Make every key, password and certificate. Run it again to renew the certificates."""
    from croupier.runtime.security.keys import Keys
    from croupier_cli.prompts import ask_passphrase
    from croupier_ops.alerts import NOBODY
    from croupier_ops.backup.archive import read_backup
    from croupier_ops.deployment import alerts_destination, recover_vault, write_secrets
    from croupier_wallet.day_settings import machine_zone

    if from_backup:
        ask = partial(ask_passphrase, stdin_is_data=str(from_backup) == "-")
        # Decrypts beside the secrets, since the system's temporary folder may be small.
        scratch = next(path for path in out.absolute().parents if path.is_dir())
        with read_backup(from_backup, key, scratch, ask) as backup:
            recover_vault(out, backup)
    elif key:
        raise UsageError("--key is for --from-backup")
    is_new = not (out / "vault").exists()
    write_secrets(out, host.strip().lower(), alerts_to.strip())
    print(f"{out} has each part's secrets. Give terminals {out / 'vault/tls/ca.pem'}.")
    print(f"Back up {out / 'vault'}: without its keys the floor's history cannot be checked.")
    if is_new:
        print(f"The gaming day will be in {machine_zone()}, unless you give the floor a time zone.")
    if Keys(out / "vault/keys").predates_vouchers:
        print(
            "To finish the upgrade from 0.1.0, stop the services and run `croupier deploy migrate`"
            f" once with --keys {out / 'vault/keys'}."
        )
    if alerts_destination(out / "vault") == NOBODY:
        print("Alerts reach nobody. To name somebody, run this again with --alerts-to URL.")


@app.command()
def alerts(
    to: Annotated[
        str, typer.Argument(envvar="CROUPIER_ALERTS_TO", metavar="URL", help=_DESTINATION)
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write them.")],
) -> None:
    """Write Alertmanager's settings, for a floor without Compose or Kubernetes."""
    from croupier.runtime.security.private_files import write_private
    from croupier_ops.alerts import alertmanager_settings

    write_private(out, alertmanager_settings(to))
    print(f"Wrote {out}, which holds the destination's secret. Start Alertmanager on it.")


@app.command()
def migrate(
    passwords: Annotated[Path, typer.Argument(help="The services' passwords, from `secrets`.")],
    postgres: AdminDsn,
    keys: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The vault's keys. Only for the upgrade from 0.1.0."),
    ] = None,
) -> None:
    """Bring the schema up to date and let the services in."""
    from croupier.runtime.security.keys import Keys
    from croupier_ops.local.database import prepare_database
    from croupier_ops.local.passwords import read_passwords

    prepare_database(
        postgres, read_passwords(passwords, *SERVICES, ARCHIVER), Keys(keys) if keys else None
    )
    print("The database is ready.")


@app.command()
def targets(data: Data = DEFAULT_DATA) -> None:
    """Print where a floor of `croupier up` serves its metrics, as a Prometheus target file."""
    from croupier_ops.local.data_folder import DataFolder

    floor = DataFolder(data)
    print_json(
        [
            {"targets": [floor.metrics_address(name)], "labels": {"service": service}}
            for name, service in floor.processes().items()
        ]
    )
