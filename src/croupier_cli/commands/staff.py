"""`croupier staff`: the people who work the floor."""

from typing import Annotated

import typer

from croupier_cli.commands.keys import StaffRole
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Reason,
    approval_if_given,
    wallet_at,
)
from croupier_cli.options import Json
from croupier_cli.prompts import ask_secret
from croupier_ops.errors import UsageError

app = typer.Typer(name="staff", help="Add staff, and sign in as one.", no_args_is_help=True)

Username = Annotated[str, typer.Argument(metavar="USERNAME")]


@app.command()
@with_target
async def add(
    target: Target,
    username: Username,
    role: Annotated[StaffRole, typer.Option(case_sensitive=False)],
    name: Annotated[str, typer.Option(help="The full name, if not the username.")] = "",
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Add a member of staff, who types a password of at least 12 characters.

    Once a floor has had two supervisors or administrators, adding another needs --approver.
    """
    from croupier.client.identity import Identity
    from croupier.v1.access_pb2 import Role

    async with wallet_at(target, "administrator") as connection:
        password = ask_secret("A password", twice=True)
        async with approval_if_given(target, approver, approver_token) as token:
            staff_id = await Identity(connection).add_staff(
                username,
                name or username,
                Role.Value(f"ROLE_{role.name}"),
                password,
                approver_token=token,
            )
    print(f"Added {staff_id} as {role}.")


@app.command("role")
@with_target
async def set_role(
    target: Target,
    username: Username,
    role: Annotated[StaffRole, typer.Argument(case_sensitive=False)],
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Change a person's role. It ends their sessions.

    Once a floor has had two supervisors or administrators, a change to or from either of those
    needs --approver.
    """
    from croupier.client.identity import Identity
    from croupier.v1.access_pb2 import Role

    async with (
        wallet_at(target, "administrator") as connection,
        approval_if_given(target, approver, approver_token) as token,
    ):
        new_role = Role.Value(f"ROLE_{role.name}")
        await Identity(connection).set_role(username, new_role, approver_token=token)
    print(f"{username} now has the role {role}, and must sign in again.")


@app.command("list")
@with_target
async def list_staff(target: Target, as_json: Json = False) -> None:
    """List the staff, past and present."""
    from croupier.client.identity import Identity
    from croupier.enum_words import enum_word
    from croupier.v1.access_pb2 import Role
    from croupier_cli.render.text import columns, show

    async with wallet_at(target, "administrator") as connection:
        staff = await Identity(connection).staff()
    rows = (
        [
            member.staff_id.removeprefix("staff:"),
            member.name,
            enum_word(Role, member.role),
            "revoked" if member.revoked else "working",
        ]
        for member in staff
    )
    nobody = "There are no staff yet. Add the first with: croupier staff add"
    show(staff, columns(["Username", "Name", "Role", "Now"], rows, nobody), json=as_json)


@app.command("sign-in")
@with_target
async def sign_in(target: Target, username: Username, as_json: Json = False) -> None:
    """Print a token for eight hours: export CROUPIER_TOKEN=$(croupier staff sign-in NAME)."""
    from croupier.client.identity import Identity
    from croupier_cli.render.text import show

    async with target.connect("wallet", None) as connection:
        # Sends no token, since CROUPIER_TOKEN may still hold one that has run out.
        identity = Identity(connection.as_bearer(""))
        session = await identity.sign_in_staff(username, ask_secret("The password"))
    show(session, session.token, json=as_json)


@app.command("sign-out")
@with_target
async def sign_out(target: Target) -> None:
    """End the session whose token is in CROUPIER_TOKEN or --token."""
    from croupier.client.identity import Identity

    if not target.token:
        raise UsageError("Nobody is signed in: CROUPIER_TOKEN is not set")
    async with target.connect("wallet", None) as connection:
        await Identity(connection).sign_out()
    print("Signed out.")


@app.command()
@with_target
async def password(
    target: Target,
    username: Username,
    reset: Annotated[
        bool, typer.Option("--reset", help="As an administrator, without the old password.")
    ] = False,
    approver: Approver = "",
    approver_token: ApproverToken = "",
) -> None:
    """Change a password. It ends the person's sessions and any lock-out.

    Once a floor has had two supervisors or administrators, resetting one's needs --approver.
    """
    from croupier.client.identity import Identity

    async with wallet_at(target, "administrator") as connection:
        old = "" if reset or not target.token else ask_secret("The old password")
        new = ask_secret("A new password", twice=True)
        async with approval_if_given(target, approver, approver_token) as token:
            await Identity(connection).set_password(
                username, new, old_password=old, approver_token=token
            )
    print("The password is changed. Sign in again with it.")


@app.command()
@with_target
async def revoke(target: Target, username: Username, reason: Reason = "") -> None:
    """Shut a member of staff out for good, within seconds and on open streams too."""
    from croupier.client.identity import Identity

    staff_id = f"staff:{username.strip().lower().removeprefix('staff:')}"
    async with wallet_at(target, "administrator") as connection:
        await Identity(connection).revoke(staff_id, reason)
    print(f"{staff_id} is revoked.")
