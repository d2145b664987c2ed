"""Runs the `console` blocks of a page as its reader would, and compares what they print."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tests.support.waiting import wait_until

# The auditor has the lowest priority, so on a busy machine its reports come late.
_PATIENCE_S = 240
_SECRETS = {
    "a password": "correct horse battery",
    "a PIN": "2468",
    "a passphrase": "five words picked by dice",
}
_STEP = re.compile(r"^(\w+)\$ (.*?)(?:  # (.*))?\n((?:(?!\w+\$ ).*\n)*)", re.MULTILINE)
_NAME = re.compile(r"<([a-z-]+)>")


@dataclass
class Step:
    window: str
    command: str
    notes: str
    shown: str

    @property
    def typed(self):
        lines = self.notes.partition("type ")[2].split(", ")
        return "".join(f"{_SECRETS.get(line, line)}\n" for line in lines if line)

    def values_in(self, printed):
        """The named values, if the lines shown were all printed in that order, and else None."""
        lines = [_pattern(line) for line in self.shown.splitlines() if line]
        found = re.search(r"\n(?:.*\n)*?".join(lines), printed, re.MULTILINE)
        return found and {name.replace("_", "-"): text for name, text in found.groupdict().items()}


def _pattern(line):
    return f"^ *{' +'.join(map(_word_pattern, line.split()))} *$"


def _word_pattern(word):
    if name := _NAME.match(word):
        return rf"(?P<{name[1].replace('-', '_')}>\S.*?){re.escape(word[name.end() :])}"
    return re.escape(word).replace("…", ".*?")


def steps_in(page):
    blocks = re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return [Step(*parts) for block in blocks for parts in _STEP.findall(block)]


class Reader(ExitStack):
    """Has a shell for each window. Whatever still runs in one is stopped at the end."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._values = folder, {}

    def follow(self, step):
        if "stays" in step.notes:
            printed = self._start(step)
        elif "until it shows" in step.notes:
            printed = wait_until(lambda: self._shown_by(step), _PATIENCE_S)
        else:
            printed = self._run(step)
        values = step.values_in(printed)
        assert values is not None, f"{step.command} printed:\n{printed}\nand not:\n{step.shown}"
        self._values |= values

    def _shown_by(self, step):
        printed = self._run(step)
        return step.values_in(printed) is not None and printed

    def _run(self, step):
        # `export` hides the status of a command inside it, but not its complaint.
        with self._shell(step, "{command}; export -p > {window}.env") as shell:
            printed, _ = shell.communicate(step.typed)
        is_refused = "refused" in step.notes
        assert (shell.returncode, "croupier: " in printed) == (2 * is_refused, is_refused), printed
        return printed

    def _start(self, step):
        shell = self.enter_context(self._shell(step, "exec {command}"))
        self.callback(shell.communicate)
        self.callback(shell.terminate)
        shell.stdin.write(step.typed)
        shell.stdin.flush()
        printed = ""
        while step.values_in(printed) is None and (line := shell.stdout.readline()):
            printed += line
        return printed

    def _shell(self, step, script):
        (self._folder / f"{step.window}.env").touch()
        command = _NAME.sub(lambda name: self._values[name[1]], step.command)
        script = (". ./{window}.env; " + script).format(command=command, window=step.window)
        variables = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "CROUPIER_DATA": str(self._folder / "floor"),
        }
        return subprocess.Popen(
            ["bash", "-ec", script],
            cwd=self._folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
