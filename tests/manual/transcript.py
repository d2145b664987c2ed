"""Runs the `console` blocks of a page as its reader would, and compares what they print."""

import os
import re
import shlex
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

from croupier_ops.local.services import CROUPIER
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
_PLAIN = re.compile(r'(?:[\w .,:=/+-]|"[^"$`\\!]*")*')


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


class Window:
    """Does the little that the pages ask of a shell, so that commands can come from a fork server.

    That is quoting, `export`, with `$(...)` as a whole value, and `> FILE`.
    """

    def __init__(self, folder, **variables):
        self._folder, self._variables = folder, os.environ | variables

    def run(self, command, typed=""):
        """Gives the exit status, and what the screen showed."""
        if kept := re.fullmatch(r"export (\w+)=\$\((.*)\)", command):
            status, output, shown = self._finish(kept[2], typed, subprocess.PIPE)
            self._variables[kept[1]] = output.rstrip("\n")
        elif command.startswith("export "):
            self._variables |= dict(word.split("=", 1) for word in _words(command)[1:])
            status, shown = 0, ""
        elif saved := re.fullmatch(r"(.*) > (\S+)", command):
            status, output, shown = self._finish(saved[1], typed, subprocess.PIPE)
            (self._folder / saved[2]).write_text(output)
        else:
            status, shown, _ = self._finish(command, typed, subprocess.STDOUT)
        return status, shown

    def start(self, command, errors=subprocess.STDOUT):
        program, *arguments = _words(command)
        assert program == "croupier", command
        return subprocess.Popen(
            [*CROUPIER, *arguments],
            cwd=self._folder,
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )

    def _finish(self, command, typed, errors):
        with self.start(command, errors) as process:
            outputs = process.communicate(typed)
        return process.returncode, *outputs


def _words(command):
    assert _PLAIN.fullmatch(command), f"A shell would make more of this than words: {command}"
    return shlex.split(command)


class Reader(ExitStack):
    """Follows steps, each in its window. Whatever still runs in one is stopped at the end."""

    def __init__(self, folder):
        super().__init__()
        self._values = {}
        self._windows = defaultdict(lambda: Window(folder, CROUPIER_DATA=str(folder / "floor")))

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
        if step.values_in(printed) is not None:
            return printed
        # Leaves the processor to the auditor, whose work it waits for.
        time.sleep(1)
        return None

    def _run(self, step):
        status, printed = self._windows[step.window].run(self._filled_in(step), step.typed)
        is_refused = "refused" in step.notes
        assert (status, "croupier: " in printed) == (2 * is_refused, is_refused), printed
        return printed

    def _start(self, step):
        process = self.enter_context(self._windows[step.window].start(self._filled_in(step)))
        self.callback(process.communicate)
        self.callback(process.terminate)
        process.stdin.write(step.typed)
        process.stdin.flush()
        printed = ""
        while step.values_in(printed) is None and (line := process.stdout.readline()):
            printed += line
        return printed

    def _filled_in(self, step):
        return _NAME.sub(lambda name: self._values[name[1]], step.command)
