"""`croupier up`, `status`, `restart` and `serve`: running a floor."""

import os
import shlex
import signal
import sys
import time
from contextlib import suppress
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier.plurals import counted
from croupier.services import SERVICES
from croupier_cli.floor_variables import given_variables
from croupier_cli.interruption import stop_signals
from croupier_cli.options import DEFAULT_DATA, Data, Json, print_json
from croupier_ops.errors import UsageError
from croupier_ops.interruption import STOP_SIGNALS
from croupier_ops.local.ports import DEALERS

if TYPE_CHECKING:
    from croupier_ops.local.data_folder import DataFolder

app = typer.Typer()

Service = StrEnum("Service", SERVICES)  # type: ignore[misc]


@app.command()
def up(
    data: Data = DEFAULT_DATA,
    demo: Annotated[
        bool, typer.Option("--demo", help="Make a new floor one of play money.")
    ] = False,
    bots: Annotated[
        bool, typer.Option("--bots", help="As --demo, and keep bots playing both games.")
    ] = False,
    listen: Annotated[
        str | None,
        typer.Option(metavar="IP", help="Listen here from now on. Beyond loopback, with TLS."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1024, max=65500, help="The first of the floor's ports, from now on."),
    ] = None,
    dealers: Annotated[
        int | None,
        typer.Option(
            min=1, max=len(DEALERS), metavar="N", help="Run N dealers, a core each, from now on."
        ),
    ] = None,
    mirror: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep an encrypted copy on another disk, from now on."),
    ] = None,
    no_mirror: Annotated[
        bool, typer.Option("--no-mirror", help="Stop mirroring. The copy stays as it is.")
    ] = False,
) -> None:
    """Run a floor, with its own Postgres and NATS, until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        _interrupt_on_signals()
        from croupier_ops.local.supervisor import running
        from croupier_ops.local.systemd import ServiceNotifier

        variables = given_variables()
        systemd = ServiceNotifier()
        floor = _open_floor(data, demo or bots, mirror, no_mirror)
        _print_status(f"Starting the {'demo ' if floor.is_demo else ''}floor in {floor.path}")
        with running(
            floor,
            bots=bots,
            listen=listen,
            first_port=port,
            dealers=dealers,
            remember=variables,
            notify=_print_status,
        ):
            _announce(floor)
            systemd.report_ready()
            _watch(floor)
    _print_status("The floor has stopped.")


@app.command()
def status(data: Data = DEFAULT_DATA, as_json: Json = False) -> None:
    """Show where each part of a floor is. Exits 0 once all are ready."""
    from croupier_cli.render import mirror_text
    from croupier_ops.local.data_folder import DataFolder
    from croupier_ops.local.status import status_of

    floor = DataFolder(data)
    components = status_of(floor)
    if as_json:
        print_json(components)
    else:
        kind = "demo floor" if floor.is_demo else "floor"
        print(f"The {kind} in {floor.path} is {'running' if floor.is_running else 'stopped'}.")
        for name, component in components.items():
            if name == "mirror":
                print(mirror_text.status_line(component, floor.is_running))
                continue
            state = "ready" if component["ready"] else "starting" if floor.is_running else "stopped"
            # A server's URL carries its password, which only --json shows.
            where = component.get("grpc") or f"127.0.0.1:{floor.port(name)}"
            where = floor.console_link if name == "console" else where
            pid = f"pid {component['pid']}" if component["pid"] else ""
            print(f"  {name:<10} {state:<9} {where:<24} {pid}".rstrip())
        if not (floor.is_demo or "mirror" in components):
            print(mirror_text.NO_MIRROR)
    raise typer.Exit(0 if all(component["ready"] for component in components.values()) else 1)


@app.command()
def restart(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SERVICE]...", help="Only these, such as wallet or dealer-2."),
    ] = None,
    data: Data = DEFAULT_DATA,
    timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="How long each has to come back.")
    ] = 180,
) -> None:
    """Restart a running floor's services one at a time, as new keys or certificates need."""
    from croupier_ops.local.data_folder import DataFolder
    from croupier_ops.local.restart import restart_services

    floor = DataFolder(data)
    restart_services(floor, names or [], timeout, _print_status)
    _print_status(f"The restart is done. The console is at {floor.console_link}")


@app.command()
def serve(
    service: Service,
    check: Annotated[
        bool, typer.Option("--check", help="Only check its settings, keys, seeds and database.")
    ] = False,
) -> None:
    """Run one service, set up by CROUPIER_* variables, on your own Postgres and NATS."""
    from croupier.runtime.process import run
    from croupier.runtime.setup_check import check_setup

    module = import_module(f"croupier_{service}.service")
    if check:
        check_setup(str(service))
        print(f"The {service} is set up to start.")
    else:
        run(str(service), module.serve)


def _interrupt_on_signals() -> None:
    def interrupt(number: int, frame: object) -> None:
        # Ignores further signals, so that they cannot cut the orderly stop short.
        for stop in STOP_SIGNALS:
            signal.signal(stop, lambda number, frame: None)
        raise KeyboardInterrupt

    for stop in stop_signals():
        signal.signal(stop, interrupt)


def _open_floor(data: Path, demo: bool, mirror: Path | None, no_mirror: bool) -> "DataFolder":
    from croupier_ops.local.data_folder import DataFolder, check_owner
    from croupier_ops.mirror import choosing

    check_owner(data)
    if mirror and no_mirror:
        raise UsageError("Give --mirror or --no-mirror, not both")
    if mirror:
        choosing.check_place(data, mirror)
    floor = DataFolder.create(data, demo=demo)
    if mirror:
        option = "" if floor.path == DEFAULT_DATA else f" --data {shlex.quote(str(floor.path))}"
        choosing.start_mirroring(floor, mirror, option)
    elif no_mirror:
        choosing.stop_mirroring(floor)
    return floor


def _watch(floor: "DataFolder") -> None:
    """Says when the mirror falls behind, and when it has caught up. It never returns."""
    from croupier_cli.render.mirror_text import MirrorNews
    from croupier_ops.local.mirror import mirror_state

    news = MirrorNews()
    while True:
        with suppress(OSError, UsageError):
            if (mirror := mirror_state(floor)) and (words := news.about(mirror)):
                _print_status(words)
        # Wakes each second, since only then is a signal to another thread handled.
        time.sleep(1)


def _announce(floor: "DataFolder") -> None:
    from croupier_cli.render import mirror_text
    from croupier_ops.local.mirror import MirrorSetting

    mirror = MirrorSetting.read(floor.path)
    if mirror is None and not floor.is_demo:
        _print_status(mirror_text.NO_MIRROR)
    elif mirror and mirror.is_on_same_disk:
        _print_status(mirror_text.SAME_DISK)
    places = {name: floor.listen_address(name) for name in floor.processes()}
    places |= {"console": floor.console_link, "logs": str(floor.logs)}
    places |= {"mirror": str(mirror.folder)} if mirror else {}
    lines = [f"  {name:<10} {place}" for name, place in places.items()]
    _print_status("\n".join(["The floor is ready. Ctrl-C stops it.", *lines]))
    dealers, cores = floor.config.dealers, os.cpu_count() or 1
    if dealers > 1 and dealers >= cores:
        _print_status(
            f"With {counted(cores, 'core')}, {dealers} dealers leave none for the other services."
            " Fewer would be faster: up --dealers N"
        )


def _print_status(message: str) -> None:
    # Ignores a closed stdout, which must not stop the floor.
    with suppress(OSError):
        try:
            print(message, flush=True)
        except BrokenPipeError:
            # Python would flush the line again at its exit, and fail with status 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
