"""The `croupier` command, run as a person runs it."""

import json
import os
import subprocess

from croupier_ops.local.services import CROUPIER


def croupier(*arguments, data=None, status=0, input=None, **variables):
    """Gives the finished process, having checked its exit status unless `status` is None."""
    if data:
        variables["CROUPIER_DATA"] = data
    done = subprocess.run(
        [*CROUPIER, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        input=input or "",
        capture_output=True,
        text=True,
        timeout=240,
    )
    # A command may quote a service's log, whose lines of JSON may hold a traceback.
    own_lines = [line for line in done.stderr.splitlines() if '{"service"' not in line]
    assert not any("Traceback" in line for line in own_lines), done.stderr
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def croupier_json(*arguments, **options):
    return json.loads(croupier(*arguments, "--json", **options).stdout)
