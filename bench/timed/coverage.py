"""Which commands, routes of the console and gRPC methods the timed steps leave out, and why."""

import pkgutil
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

import typer

from bench.timed.steps import Step
from croupier import v1
from croupier_cli.main import build_app
from croupier_console.app import ROUTES

_FAULT = "not timed: it needs a floor with a fault"
_OWN_SERVER = "not timed: it sets up a Postgres server of one's own, once"
_DEALING = "timed under Dealing"

ELSEWHERE = {
    "up": "timed under Starting",
    "demo": "timed under Starting",
    "serve": "it runs until it is stopped; `up` and `restart` time its start",
    "bots": "the rows `holdem`, `grand-prix` and `tournament`",
    "phh replay": "the row `phh`",
    "prepare": _OWN_SERVER,
    "deploy migrate": _OWN_SERVER,
    "audit acknowledge": _FAULT,
    "audit set-aside": _FAULT,
    "pit release": _FAULT,
    "POST /deal/{table}/card": _DEALING,
    "POST /deal/{table}/dealt": _DEALING,
    "POST /deal/{table}/result": _DEALING,
    "POST /audit/acknowledge": _FAULT,
    "POST /floor/approvals/release": _FAULT,
    "POST /floor/tables/{table}/reload": _FAULT,
    "POST /floor/reopening/reopen": "not timed: a floor reopens once, and `reopen floor` does it",
    "POST /terminal/tournaments/{tournament}/decline-rebuy": "not timed: it needs a lost all-in",
    "TournamentService/DeclineRebuy": "not timed: it needs a lost all-in",
    "AuditorService/AcknowledgeFindings": _FAULT,
    "ReviewService/ReleaseTable": _FAULT,
    "CageService/MoveCash": "the row `wallet`",
    "EvaluatorService/RankPacked": "the row `packed`",
}


def commands_left_out(steps: Iterable[Step]) -> list[str]:
    lines = [f"{step.line} " for step in steps]
    commands = _leaves(typer.main.get_command(build_app()), ())
    return [name for name in commands if not any(line.startswith(f"{name} ") for line in lines)]


def routes_left_out(steps: Iterable[Step]) -> list[str]:
    requests = [step.line.replace("?", " ").split()[:2] for step in steps]
    return [
        f"{method} {route.path}"
        for route in ROUTES
        for method in (route.methods or set()) - {"HEAD"}
        if not any(each[0] == method and route.path_regex.match(each[1]) for each in requests)
    ]


def every_method() -> list[str]:
    modules = [each.name for each in pkgutil.iter_modules(v1.__path__) if each.name[-4:] == "_pb2"]
    return [
        f"{service.name}/{method.name}"
        for module in modules
        for service in import_module(f"croupier.v1.{module}").DESCRIPTOR.services_by_name.values()
        for method in service.methods
    ]


def _leaves(command: Any, words: tuple[str, ...]) -> Iterator[str]:
    if not hasattr(command, "commands"):
        yield " ".join(words)
    for name, inner in getattr(command, "commands", {}).items():
        yield from _leaves(inner, (*words, name))
