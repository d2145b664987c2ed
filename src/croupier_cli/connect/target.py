"""How a command reaches a floor's services: as a data folder's owner, or with a token from afar."""

import inspect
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


def _option(name: str, variable: str, metavar: str, text: str) -> Any:
    return typer.Option(
        f"--{name}",
        envvar=f"CROUPIER_{variable}",
        metavar=metavar,
        help=text,
        rich_help_panel="Another floor, or another person",
    )


def _address(service: str) -> Any:
    return _option(service, service.upper(), "HOST:PORT", f"The {service}'s address.")


@dataclass(frozen=True)
class Target:
    data: Data = DEFAULT_DATA
    token: Annotated[
        str, _option("token", "TOKEN", "TOKEN", "Act as its bearer, not as the folder's owner.")
    ] = ""
    dealer: Annotated[str, _address("dealer")] = ""
    wallet: Annotated[str, _address("wallet")] = ""
    auditor: Annotated[str, _address("auditor")] = ""
    ca: Annotated[
        Path | None, _option("ca", "TLS_CA", "FILE", "Use TLS, and trust this authority.")
    ] = None

    @property
    def is_remote(self) -> bool:
        return bool(self.dealer or self.wallet or self.auditor)

    @cached_property
    def floor(self) -> "DataFolder":
        from croupier_ops.local.data_folder import DataFolder

        return DataFolder(self.data)

    def connect(self, service: str, role: "Role.ValueType | None") -> "Connection":
        """Connects with --token, or else as the owner in `role`. None needs no token at all."""
        from croupier.client.connection import Connection

        if not self.is_remote:
            self.floor.check_running()
            token = self.token or (self.floor.token(role) if role else "")
            return Connection(self.floor.addresses(service), token, ca=self.floor.ca)
        if not getattr(self, service):
            raise UsageError(f"This command also needs the {service}: give --{service} HOST:PORT")
        if role and not self.token:
            raise UsageError("Another floor needs a token: set CROUPIER_TOKEN, or give --token")
        return Connection(getattr(self, service), self.token, ca=self.ca, patience_s=5)


def with_target(command: Callable[..., Any]) -> Callable[..., None]:
    """Turns a command's first parameter, a `Target`, into options, and runs it if it is async."""
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    shared = [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
        )
        for field in fields(Target)
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        target = Target(**{option.name: given.pop(option.name) for option in shared})
        if not (target.token.isascii() and target.token.isprintable()):
            raise UsageError("The token holds characters that no token has")
        outcome = command(target, **given)
        if inspect.iscoroutine(outcome):
            import uvloop

            uvloop.run(outcome)

    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run
