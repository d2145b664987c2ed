"""Child processes that are restarted when they die, and that never outlive their parent."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from croupier.runtime.security.private_files import make_private_folder
from croupier_ops.errors import UsageError
from croupier_ops.local.log_files import rotating

_START_S, _STOP_S = 180.0, 20.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S, _STEADY_S = 0.1, 5.0, 10.0

# Leads the children's process group, and ends it when the parent's end of the pipe closes. Only the
# kernel has to close that, so it works after kill -9 too.
_LIFELINE = "trap '' INT TERM HUP; read _; kill -CONT 0; kill -INT 0; sleep 2; kill -KILL 0"


@dataclass(frozen=True)
class ProcessSpec:
    name: str
    command: Sequence[str | Path]
    # Further arguments for `subprocess.Popen`.
    options: dict[str, Any] = field(default_factory=dict)
    descriptors: Sequence[int] = ()
    is_ready: Callable[[], bool] = lambda: True
    after_death: Callable[[], None] = lambda: None
    stop_signal: int = signal.SIGTERM


class ProcessGroup:
    def __init__(
        self,
        logs: Path,
        group: int,
        descriptors: Sequence[int],
        tell: Callable[[str], None],
        note_pids: Callable[[dict[str, int]], None],
    ) -> None:
        self.logs, self.tell = logs, tell
        self._group, self._descriptors, self._note_pids = group, descriptors, note_pids
        self._pids: dict[str, int] = {}
        self._spawning = threading.Lock()
        self._members: list[_Member] = []

    def start(self, *parts: ProcessSpec) -> None:
        """Starts parts side by side and waits until all are ready. They stop in reverse order."""
        shift = [_Member(self, part) for part in parts]
        self._members += shift
        for member in shift:
            member.thread.start()
        give_up_at = time.monotonic() + _START_S
        while waiting := [member for member in shift if not member.ready.is_set()]:
            for member in waiting:
                if not member.thread.is_alive():
                    raise self._failure(member.part, f"could not start{member.trouble}")
            if time.monotonic() > give_up_at:
                raise self._failure(waiting[0].part, f"was not ready in {_START_S:.0f} s")
            waiting[0].ready.wait(0.05)

    def run(self, part: ProcessSpec) -> None:
        """Runs a part once, to its end."""
        if self.spawn(part, noted=False).wait():
            raise self._failure(part, "failed")

    def spawn(self, part: ProcessSpec, *, noted: bool = True) -> subprocess.Popen[bytes]:
        with self._spawning, self.log_of(part).open("ab") as output:
            process = subprocess.Popen(
                part.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=self._group,
                pass_fds=(*self._descriptors, *part.descriptors),
                **part.options,
            )
            if noted:
                self._pids[part.name] = process.pid
                # A full disk must not also cost the floor its part.
                with suppress(OSError):
                    self._note_pids(self._pids)
        return process

    def stop(self) -> None:
        for member in self._members:
            member.retire()
        for member in reversed(self._members):
            member.stop()

    def log_of(self, part: ProcessSpec) -> Path:
        return self.logs / f"{part.name}.log"

    def _failure(self, part: ProcessSpec, what: str) -> UsageError:
        log = self.log_of(part)
        last_lines = log.read_text(errors="replace").splitlines()[-4:]
        return UsageError("\n  ".join([f"{part.name} {what}. {log} ends:", *last_lines]))


class _Member:
    """One part's thread, which spends its life waiting for the process to end."""

    def __init__(self, start_group: ProcessGroup, part: ProcessSpec) -> None:
        self.part, self.trouble = part, ""
        self.ready = threading.Event()
        self.thread = threading.Thread(target=self._keep_running, name=part.name, daemon=True)
        self._crew = start_group
        self._process: subprocess.Popen[bytes] | None = None
        self._retired = threading.Event()
        # No process may start after the one that is told to stop.
        self._turn = threading.Lock()

    def retire(self) -> None:
        with self._turn:
            self._retired.set()

    def stop(self) -> None:
        if self._process is None:
            return
        self._process.send_signal(self.part.stop_signal)
        self._process.send_signal(signal.SIGCONT)
        self.thread.join(_STOP_S)
        self._process.kill()
        self.thread.join()

    def _keep_running(self) -> None:
        pause_s = _FIRST_PAUSE_S
        while not self._retired.is_set():
            started = time.monotonic()
            try:
                status = self._live_once()
            except OSError as error:
                status, self.trouble = 2, f" ({error})"
            self.part.after_death()
            # A part that ends by itself before it was ever ready is set up wrongly.
            if self._retired.is_set() or (status >= 0 and not self.ready.is_set()):
                return
            if time.monotonic() - started > _STEADY_S:
                pause_s = _FIRST_PAUSE_S
            how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            log = self._crew.log_of(self.part)
            self._crew.tell(f"{self.part.name} {how}, and is being restarted. See {log}")
            self._retired.wait(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _live_once(self) -> int:
        with self._turn:
            if self._retired.is_set():
                return 0
            process = self._process = self._crew.spawn(self.part)
        while process.poll() is None and not self._retired.wait(0.05):
            if self.part.is_ready():
                self.ready.set()
                break
        return process.wait()


@contextmanager
def start_group(
    logs: Path,
    descriptors: Sequence[int] = (),
    tell: Callable[[str], None] = lambda news: None,
    note_pids: Callable[[dict[str, int]], None] = lambda pids: None,
) -> Iterator[ProcessGroup]:
    """Every child inherits `descriptors`, and is gone when the block ends."""
    make_private_folder(logs)
    with (
        rotating(logs),
        subprocess.Popen(
            ["/bin/sh", "-c", _LIFELINE],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as lifeline,
    ):
        members = ProcessGroup(logs, lifeline.pid, descriptors, tell, note_pids)
        try:
            yield members
        finally:
            members.stop()
            os.killpg(lifeline.pid, signal.SIGKILL)
