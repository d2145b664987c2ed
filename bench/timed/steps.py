"""Timing a list of commands and console requests, in which a step may use an earlier one's answer.

A word in capitals stands for a value that `Step.shows` has captured, or that the runner was given.
FILE is always a path that is not yet taken.
"""

import re
import secrets
import shlex
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import httpx

from bench.rounds import InvalidRun
from bench.temp_floor import croupier
from croupier_console.web.cookies import Cookie, Cookies
from croupier_ops.local.data_folder import DataFolder

# Everyone's password and PIN.
SECRET = "730519482604"
# What a command or a form adds when it takes two people.
APPROVED = "--reason Timing --approver pit-1"
SIGNED = "approver=pit-1"

_PATIENCE_S = 60

Times = Iterator[tuple[str, float]]


class Step(NamedTuple):
    # A command without `croupier`, or `GET PATH`, or `POST PATH FIELD=VALUE...`.
    line: str
    # A pattern that the answer must have. Its named groups become values for later steps.
    shows: str = ""
    # Whose browser sends it. A step that waits tries several in turn.
    by: tuple[str, ...] = ("ann",)
    # It is tried until the floor is ready for it, and only the last try is timed.
    waits: bool = False
    typed: str = f"{SECRET}\n" * 3


Script = tuple[Step | str, ...]


def steps_of(script: Iterable[Step | str]) -> list[Step]:
    return [Step(each) if isinstance(each, str) else each for each in script]


def json_value(key: str, name: str) -> str:
    return rf'"{key}": "?(?P<{name}>[\w.-]+)'


def form_value(field: str) -> str:
    return rf'name="{field}" value="(?P<{field.upper()}>\d+)"'


def form_of(floor: DataFolder, cookies: httpx.Cookies) -> dict[str, str]:
    """The fields that every form of the console has."""
    names = Cookies(floor.keys, secure=False)
    form_token = names.form_token(cookies[names.name(Cookie.BROWSER)])
    return {"csrf": form_token, "request_id": secrets.token_hex(12)}


class StepRunner(ExitStack):
    def __init__(self, folder: Path, scratch: Path, **values: str) -> None:
        """`folder` is the floor's, and files are written in `scratch`."""
        super().__init__()
        self._folder, self._scratch = folder, scratch
        self.values = {"SECRET": SECRET, "SCRATCH": str(scratch), **values}
        self._browsers: dict[str, httpx.Client] = {}

    def times(self, script: Iterable[Step | str]) -> Times:
        for step in steps_of(script):
            yield f"`{step.line}`", self.time_ms(step)

    def time_ms(self, step: Step) -> float:
        deadline, people = time.monotonic() + _PATIENCE_S * step.waits, cycle(step.by)
        while True:
            try:
                return self._try(step, next(people))
            except InvalidRun:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _try(self, step: Step, person: str) -> float:
        values = self.values | {"FILE": str(self._scratch / secrets.token_hex(4))}
        typed, *words = (
            re.sub(r"\b[A-Z_]+\b", lambda word: values.get(word[0], word[0]), each)
            for each in (step.typed, *shlex.split(step.line))
        )
        browser = self._browser(person) if words[0] in ("GET", "POST") else None
        began = time.perf_counter()
        if browser:
            answer = self._request(browser, *words)
        else:
            answer = croupier(*words, typed=typed, data=self._folder)
        took_ms = 1_000 * (time.perf_counter() - began)
        if not (found := re.search(step.shows, answer)):
            raise InvalidRun(f"`{step.line}` did not show {step.shows}:\n{answer[-2000:]}")
        self.values |= found.groupdict()
        return took_ms

    def _browser(self, person: str) -> httpx.Client:
        """By the demo's link, each person is a supervisor, a croupier and a player."""
        if person not in self._browsers:
            floor = DataFolder(self._folder)
            browser = httpx.Client(base_url=floor.console_url, trust_env=False, timeout=_PATIENCE_S)
            self._browsers[person] = self.enter_context(browser)
            browser.get(floor.console_link)
        return self._browsers[person]

    def _request(self, browser: httpx.Client, method: str, path: str, *fields: str) -> str:
        """Gives the page, a live page's first drawing, or the JSON that answers a form."""
        form, headers = None, {}
        if method == "POST":
            form = form_of(DataFolder(self._folder), browser.cookies)
            form |= {"confirmed": "yes", "reason": "Timing", "approver_password": SECRET}
            form |= dict(field.split("=") for field in fields)
            headers = {"accept": "application/json"}
        with browser.stream(method, path, data=form, headers=headers) as response:
            if response.headers.get("content-type") == "text/event-stream":
                return next(line for line in response.iter_lines() if line.startswith("data: "))
            response.read()
        answer = response.headers.get("location", response.text)
        is_sent_to_sign_in = re.match(r'({"location":")?[\w/]*/sign-in', answer)
        if response.is_error or (is_sent_to_sign_in and not path.endswith(("sign-out", "enrol"))):
            raise InvalidRun(f"{method} {path} got {response.status_code}: {answer[-2000:]}")
        return answer
