import pytest
from typer.core import TyperGroup, TyperOption
from typer.main import get_command
from typer.testing import CliRunner

from croupier_cli.main import build_app

CROUPIER = get_command(APP := build_app())


def commands(command, *words):
    if not isinstance(command, TyperGroup):
        yield words, command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, *words, name)


def test_no_command_takes_a_single_value_twice():
    tried = 0
    for words, command in commands(CROUPIER):
        for option in command.params:
            if not isinstance(option, TyperOption) or option.multiple or option.is_flag:
                continue
            twice = [*words, option.opts[0], "1", f"{option.opts[-1]}=2"]
            with pytest.raises(Exception, match=f"Give {option.opts[0]}.* only once"):
                CROUPIER.resolve_command(CROUPIER.make_context("croupier", [*twice]), twice)
            tried += 1
    assert tried > 500


def test_a_flag_cannot_be_both_on_and_off():
    done = CliRunner().invoke(APP, ["report", "events", "--routine", "--no-routine"])
    assert done.exit_code == 2
    assert "only once" in done.output


def test_a_flag_may_be_repeated_and_other_mistakes_are_still_named():
    assert CliRunner().invoke(APP, ["rank", "As Ks Qs Js Ts", "--json", "--json"]).exit_code == 0
    assert "--colour" in CliRunner().invoke(APP, ["rank", "--colour", "--colour"]).output
