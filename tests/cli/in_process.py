"""A command in the test's own process, where a refusal is raised and not printed."""

from typer.testing import CliRunner

from croupier_cli.main import build_app


def invoke(arguments, typed, variables):
    # Only the named group, since the runner builds all that it is given at each call.
    app = build_app(arguments[0])
    done = CliRunner().invoke(app, arguments, typed, variables, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done
