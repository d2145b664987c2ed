"""The `croupier` command. Each module in `commands` adds its own `app`."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from croupier.garbage_collection import collect_seldom
from croupier.refusals import Refused
from croupier.runtime.errors import SetupError, first_error
from croupier_cli import commands
from croupier_cli.printable import printable
from croupier_cli.repeated_options import RefusingRepeats
from croupier_ops.errors import UsageError

# The module of each command that has none of its own name.
MODULE_OF = {
    "certificates": "prepare",
    "restart": "up",
    "restore": "backup",
    "serve": "up",
    "status": "up",
}


def build_app(command: str = "") -> typer.Typer:
    """Given a command, it loads only that one's module, and so starts sooner."""
    app = typer.Typer(
        help="Runs a floor of Poker Grand Prix and Texas Hold'em, and audits it to the cent.",
        cls=RefusingRepeats,
        no_args_is_help=True,
        add_completion=False,
        callback=_main_options,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    wanted = MODULE_OF.get(command, command)
    for name in [wanted] if wanted in names else names:
        app.add_typer(import_module(f"{commands.__name__}.{name}").app)
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"croupier {version('croupier')}")
        raise typer.Exit


def _main_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Declares the options that come before a command."""


def main() -> None:
    # Silences gRPC's own log of dropped connections, which reach the user as errors anyway.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Turns off gRPC's fork handling, which stops its threads at each fork. Children always exec.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    # NumPy would otherwise start a thread for each core, which spins for a while with no work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Saves scanning every module many times while it is imported, and again at the exit.
    collect_seldom()
    atexit.register(gc.freeze)
    try:
        build_app("".join(sys.argv[1:2]))(prog_name="croupier")
    except* (Refused, UsageError, SetupError, OSError, UnicodeEncodeError) as errors:
        print(f"croupier: {_describe(first_error(errors))}", file=sys.stderr)
        sys.exit(2)


def _describe(error: Exception) -> str:
    text = str(error)
    if isinstance(error, Refused):
        text = f"{text} [{error.reason}]"
    elif isinstance(error, OSError) and error.filename:
        text = f"{error.filename}: {error.strerror}"
    elif isinstance(error, UnicodeEncodeError):
        # Python keeps an argument's stray bytes as surrogates, which nothing can encode.
        text = f"{error.object[:100]!a} is not {error.encoding.upper()} text"
    # Escapes control characters, since a message may quote a person's text.
    return "\n".join(map(printable, text.split("\n")))
