"""Asking the user for a secret, or to confirm an act."""

import sys
from pathlib import Path

import typer

from croupier_ops.errors import UsageError


def ask_secret(prompt: str, *, twice: bool = False) -> str:
    """Reads the keyboard without echo, or a piped line. As an argument, it would show in `ps`."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    line = sys.stdin.buffer.readline(4_096).decode("utf-8-sig", "replace").rstrip("\r\n")
    if not line:
        raise UsageError(f"{prompt} is needed: type it at a terminal, or pipe it in as a line")
    return line


def ask_passphrase(prompt: str, *, stdin_is_data: bool) -> str | None:
    """As `ask_secret`, but gives None if nobody can be asked. It reads no data from stdin."""
    from getpass import getpass

    if not stdin_is_data:
        try:
            return ask_secret(prompt)
        except UsageError:
            return None
    # Checks for a terminal first. With none, `getpass` would take a line of the data as the answer.
    try:
        Path("/dev/tty").open("rb").close()
    except OSError:
        return None
    return getpass(f"{prompt}: ")


def confirm(act: str, *, yes: bool) -> None:
    """Asks before an act that nobody can undo, and raises unless the answer or --yes allows it."""
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"{act}?", err=True))):
        raise UsageError(f"Nothing was done. {act} with --yes")


def confirm_at_keyboard(act: str, *, yes: bool) -> None:
    """Asks a person at a terminal before money moves. A script with no terminal is never asked.

    Nor is a program that captures stderr, since nobody would see the question.
    """
    is_watched = sys.stdin.isatty() and sys.stderr.isatty()
    if is_watched and not yes and not typer.confirm(f"{act}?", err=True):
        raise UsageError("Nothing was done")
