"""`croupier prepare` and `certificates`: what a floor needs before it goes on a network."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from croupier_cli.options import DEFAULT_DATA, AdminDsn, Data

app = typer.Typer()


@app.command()
def prepare(
    out: Annotated[Path, typer.Argument(help="The folder for keys, seeds and settings.")],
    postgres: AdminDsn,
) -> None:
    """Ready your own Postgres and a key folder for `serve`. Run it again after an upgrade."""
    from psycopg.conninfo import make_conninfo

    from croupier.runtime.security.keys import Keys
    from croupier.runtime.security.private_files import make_private_folder, write_private
    from croupier_ops.local import nats
    from croupier_ops.local.data_folder import copy_seeds
    from croupier_ops.local.database import prepare_database
    from croupier_ops.local.passwords import kept_passwords, role_passwords

    out = out.absolute()
    keys = Keys.create(out / "keys")
    copy_seeds(out / "seeds")
    make_private_folder(out / "checkpoints")
    make_private_folder(out / "archive")
    passwords = role_passwords(out / "postgres-passwords.json")
    prepare_database(postgres, passwords, keys)
    users = kept_passwords(out / "nats-passwords.json", *nats.USERS)
    write_private(out / "nats-accounts.conf", nats.accounts_file(users))
    folders = {
        name.upper(): str(out / name) for name in ("keys", "seeds", "checkpoints", "archive")
    }
    for service in passwords:
        dsn = make_conninfo(postgres, user=f"croupier_{service}", password=passwords[service])
        variables = {"POSTGRES_DSN": dsn, **folders}
        lines = [f"CROUPIER_{name}={quote(value)}\n" for name, value in variables.items()]
        write_private(out / f"{service}.env", "".join(lines))
    print(f"The database is ready, and {out} has keys, seeds and each service's variables.")
    print("Add CROUPIER_NATS_URL, and start a service:")
    print(f"  (set -a; . {quote(str(out / 'dealer.env'))}; croupier serve dealer)")


@app.command()
def certificates(
    hosts: Annotated[
        list[str], typer.Argument(help="The names and IP addresses that terminals will use.")
    ],
    data: Data = DEFAULT_DATA,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write here, not into a floor's folder.")
    ] = None,
) -> None:
    """Make or renew a floor's TLS certificate, and the authority that terminals trust."""
    from croupier.runtime.security.private_files import make_private_folder
    from croupier_ops.local.certificates import make_certificates
    from croupier_ops.local.data_folder import check_owner

    if out is None and not data.expanduser().exists():
        make_private_folder(data.expanduser())
    folder = out or data.expanduser() / "tls"
    check_owner(folder.parent)
    ends = make_certificates(folder, hosts)
    print(f"{folder / 'server.pem'} is good for {', '.join(hosts)} until {ends:%Y-%m-%d}.")
    print(f"Give terminals {folder / 'ca.pem'}, and keep ca.key secret.")
    if out is None:
        print("To listen beyond loopback, start the floor with: croupier up --listen 0.0.0.0")
        print("If it already does, and is running: croupier restart")
