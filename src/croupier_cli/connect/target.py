"""How a command reaches a floor's services: as a data folder's owner, or with a token from afar."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from croupier_cli.options import DEFAULT_DATA, Data
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.connection import Connection
    from croupier.v1.access_pb2 import Role
    from croupier_ops.local.data_folder import DataFolder


def _option(name: str, variable: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(
        f"--{name}",
        envvar=f"CROUPIER_{variable}",
        metavar=metavar,
        help=text,
        rich_help_panel="Another floor, or another person",
        **more,
    )


def token_option(text: str) -> Any:
    """Gives None for no token, and "" for an empty one. Typer takes an empty variable as unset."""

    def keep_empty(token: str | None) -> str | None:
        return os.environ.get("CROUPIER_TOKEN") if token is None else token

    return _option("token", "TOKEN", "TOKEN", text, callback=keep_empty)


def refuse_empty(token: str | None) -> str | None:
    """A failed sign-in leaves CROUPIER_TOKEN empty. That must not make a cashier the owner."""
    if token == "":
        raise UsageError(
            "The token is empty, as it is after a failed sign-in. Sign in again. To act as the"
            " data folder's owner instead, unset CROUPIER_TOKEN and give no --token"
        )
    return token


def _address(service: str) -> Any:
    return _option(service, service.upper(), "HOST:PORT", f"The {service}'s address.")


AuditorAddress = Annotated[str, _address("auditor")]
Authority = Annotated[
    Path | None, _option("ca", "TLS_CA", "FILE", "Use TLS, and trust this authority.")
]


@dataclass(frozen=True)
class Target:
    data: Data = DEFAULT_DATA
    token: Annotated[str | None, token_option("Act as its bearer, not as the folder's owner.")] = (
        None
    )
    dealer: Annotated[str, _address("dealer")] = ""
    wallet: Annotated[str, _address("wallet")] = ""
    auditor: AuditorAddress = ""
    ca: Authority = None

    @property
    def is_remote(self) -> bool:
        return bool(self.dealer or self.wallet or self.auditor)

    @property
    def is_export(self) -> bool:
        return self.data.expanduser().is_file()

    def check_token(self) -> None:
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise UsageError("The token holds characters that no token has")

    def prepare(self) -> None:
        """Does any slow work before the event loop starts, which would put off a Ctrl-C."""

    @cached_property
    def floor(self) -> "DataFolder":
        from croupier_ops.local.data_folder import DataFolder

        if self.is_export:
            raise UsageError(f"{self.data} is a file. This command needs a floor's data folder")
        return DataFolder(self.data)

    def connect(self, service: str, role: "Role.ValueType | None") -> "Connection":
        """Connects with --token, or else as the owner in `role`. None needs no token at all."""
        from croupier.client.connection import Connection

        token = (refuse_empty(self.token) if role else self.token) or ""
        if not self.is_remote:
            self.floor.check_running()
            token = token or (self.floor.token(role) if role else "")
            return Connection(self.floor.addresses(service), token, ca=self.floor.ca)
        if not getattr(self, service):
            raise UsageError(f"This command also needs the {service}: give --{service} HOST:PORT")
        if role and not token:
            raise UsageError("Another floor needs a token: set CROUPIER_TOKEN, or give --token")
        return Connection(getattr(self, service), token, ca=self.ca, patience_s=5)


def with_target(command: Callable[..., Any]) -> Callable[..., None]:
    """Turns a command's first parameter, a `Target`, into options, and runs it if it is async."""
    first, *own = inspect.signature(command, eval_str=True).parameters.values()
    kind: type[Target] = first.annotation
    shared = [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
        )
        for field in fields(kind)
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        target = kind(**{option.name: given.pop(option.name) for option in shared})
        target.check_token()
        target.prepare()
        outcome = command(target, **given)
        if inspect.iscoroutine(outcome):
            import uvloop

            uvloop.run(outcome)

    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run
