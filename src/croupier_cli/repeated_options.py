"""Refuses an option that is given twice and takes one value. The parser would keep the last."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption


class RefusingRepeats(TyperGroup):
    """The class of the outermost group, so that it covers every command below."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = _, command, rest = super().resolve_command(ctx, args)
        while isinstance(command, TyperGroup) and rest:
            command, rest = command.get_command(ctx, rest[0]), rest[1:]
        if command is None:
            return resolved
        # This parse passes over other mistakes, which the command reports with its own usage.
        lenient = typer.Context(command, ctx, resilient_parsing=True)
        *_, given = command.make_parser(lenient).parse_args(list(rest))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and _keeps_only_one(option):
                names = " or ".join((*option.opts, *option.secondary_opts))
                ctx.fail(f"Give {names} only once. It was given {count} times.")
        return resolved


def _keeps_only_one(option: TyperOption) -> bool:
    """A plain flag loses nothing when it is repeated."""
    return not (option.multiple or option.count or (option.is_flag and not option.secondary_opts))
