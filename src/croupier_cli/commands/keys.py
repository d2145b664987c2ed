"""`croupier keys`: a floor's signing and sealing keys, and the key of its backups."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.durations import HOUR_MS
from croupier_cli.options import DEFAULT_DATA, Data
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.runtime.security.keys import Keys

app = typer.Typer(
    name="keys",
    help="Rotate a floor's keys, set its backup key, or sign a token.",
    no_args_is_help=True,
)

KeyFolder = Annotated[
    Path | None,
    typer.Option(
        "--keys", envvar="CROUPIER_KEYS", metavar="DIR", help="A key folder, in place of --data."
    ),
]


class StaffRole(StrEnum):
    CASHIER = "cashier"
    CROUPIER = "croupier"
    SUPERVISOR = "supervisor"
    AUDITOR = "auditor"
    ADMINISTRATOR = "administrator"
    ANALYST = "analyst"


@app.command()
def rotate(data: Data = DEFAULT_DATA, folder: KeyFolder = None) -> None:
    """Add a new generation of keys. What the old ones signed and sealed stays good."""
    from croupier_ops.local.data_folder import check_owner

    keys = _keys(data, folder)
    check_owner(keys.folder.parent)
    print(f"Added generation {keys.rotate()} to {keys.folder}.")
    print("Back the folder up. Each service uses the new keys from its next start.")
    if folder is None:
        print("To restart them under play: croupier restart")


@app.command()
def token(
    role: Annotated[StaffRole, typer.Argument(case_sensitive=False)],
    hours: Annotated[int, typer.Option(min=1, max=24 * 365, help="How long it is good for.")] = 12,
    data: Data = DEFAULT_DATA,
    folder: KeyFolder = None,
) -> None:
    """Print a token for the keys' owner, such as to enrol a floor's first administrator."""
    from croupier.v1.access_pb2 import Role
    from croupier_ops.local.data_folder import owner_token

    issuer = _keys(data, folder).token_issuer()
    print(owner_token(issuer, Role.Value(f"ROLE_{role.name}"), hours * HOUR_MS))


@app.command()
def backup(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a private key here, in place of a passphrase."),
    ] = None,
    public_key: Annotated[
        str | None, typer.Option(metavar="age1…", help="Use an age key that you already have.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Change the key. Earlier backups need the old one.")
    ] = False,
    data: Data = DEFAULT_DATA,
    folder: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder of `prepare`, or a vault, in place of --data."
        ),
    ] = None,
) -> None:
    """Set the key that backups are encrypted to. With no option, it asks for a passphrase."""
    from croupier.runtime.security.keys import Keys
    from croupier_cli.prompts import ask_secret
    from croupier_ops.backup import backup_key
    from croupier_ops.backup.backup_key import BACKUP_KEY, BackupKey
    from croupier_ops.backup.recording import record_backup_key
    from croupier_ops.local.data_folder import DataFolder, check_owner

    home = folder or DataFolder(data).path
    check_owner(home)
    keys = Keys(home / "keys")
    floor, had_one = backup_key.fingerprint(keys), (home / BACKUP_KEY).exists()
    if out and public_key is not None:
        raise UsageError("Give --out or --public-key, not both")
    if had_one and not replace:
        raise UsageError("This floor has a backup key. To change it, add --replace")
    if out:
        key = BackupKey.with_private_key_in(out, keys)
        advice = f"Move {out} off this machine. Without it, no backup can be opened."
    elif public_key is not None:
        key = BackupKey.with_public_key(public_key)
        advice = (
            f"Add this line to your key's file, so a restore knows its floor:\n# floor: {floor}"
        )
    else:
        passphrase = backup_key.passphrase_from_environment()
        key = BackupKey.with_passphrase(keys, passphrase or ask_secret("A passphrase", twice=True))
        advice = "Keep the passphrase off this machine. Without it, no backup can be opened."
        if passphrase:
            advice = f"The passphrase is the one in {backup_key.PASSPHRASE_VARIABLE}.\n{advice}"
    key.save(home)
    record_backup_key(key.public_key, home)
    print(f"Backups of the floor {floor} are now encrypted to\n{key.public_key}\n{advice}")
    if had_one:
        print("Earlier backups still need the old key or passphrase. Take a new backup now.")


def _keys(data: Path, folder: Path | None) -> "Keys":
    from croupier.runtime.security.keys import Keys
    from croupier_ops.local.data_folder import DataFolder

    return Keys(folder) if folder else DataFolder(data).keys
