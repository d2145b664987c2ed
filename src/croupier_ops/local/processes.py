"""Child processes that are restarted when they die, and that never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from croupier.runtime.security.private_files import make_private_folder
from croupier_ops.errors import UsageError
from croupier_ops.local import locked_log
from croupier_ops.local.log_files import rotating

START_S, STOP_S = 180.0, 20.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S, _STEADY_S = 0.1, 5.0, 10.0
_LAST_LINES_S = 2.0

# Leads the children's process group, and ends it when the parent's end of the pipe closes. Only the
# kernel has to close that, so it works after kill -9 too.
_WATCHDOG = "trap '' INT TERM HUP; read _; kill -CONT 0; kill -INT 0; sleep 2; kill -KILL 0"


@dataclass(frozen=True)
class ProcessSpec:
    name: str
    command: Sequence[str | Path]
    # Further arguments for `subprocess.Popen`.
    options: dict[str, Any] = field(default_factory=dict)
    descriptors: Sequence[int] = ()
    is_ready: Callable[[], bool] = lambda: True
    after_exit: Callable[[], None] = lambda: None
    stop_signal: int = signal.SIGTERM
    # Gives more `options`, each time that the process starts.
    options_at_start: Callable[[], dict[str, Any]] = dict
    # True for a program that does not lock its log file as it writes. See `locked_log`.
    logs_through_pipe: bool = False


class ProcessGroup:
    def __init__(
        self,
        logs: Path,
        group: int,
        descriptors: Sequence[int],
        notify: Callable[[str], None],
        save_pids: Callable[[dict[str, int]], None],
    ) -> None:
        self.logs, self.notify = logs, notify
        self._group, self._descriptors, self._save_pids = group, descriptors, save_pids
        self._pids: dict[str, int] = {}
        self._spawning = threading.Lock()
        self._children: list[_Supervised] = []

    def start(self, *specs: ProcessSpec) -> None:
        """Starts processes together and waits until all are ready. They stop in reverse order."""
        starting = [_Supervised(self, spec) for spec in specs]
        self._children += starting
        for child in starting:
            child.thread.start()
        give_up_at = time.monotonic() + START_S
        while waiting := [child for child in starting if not child.ready.is_set()]:
            for child in waiting:
                if not child.thread.is_alive():
                    raise self._failure(child.spec, f"could not start{child.trouble}")
            if time.monotonic() > give_up_at:
                raise self._failure(waiting[0].spec, f"was not ready in {START_S:.0f} s")
            waiting[0].ready.wait(0.05)

    def run(self, spec: ProcessSpec) -> None:
        """Runs a process once, to its end."""
        if self.spawn(spec, save_pid=False).wait():
            raise self._failure(spec, "failed")

    def spawn(
        self, spec: ProcessSpec, *, save_pid: bool = True, pipe: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        with self._spawning, self.log_of(spec).open("ab") as log:
            process = subprocess.Popen(
                spec.command,
                stdin=subprocess.DEVNULL,
                stdout=pipe or log,
                stderr=pipe or log,
                process_group=self._group,
                pass_fds=(*self._descriptors, *spec.descriptors),
                **spec.options | spec.options_at_start(),
            )
            if save_pid:
                self._pids[spec.name] = process.pid
                # Goes on without the saved ids, so that a full disk does not stop a restart.
                with suppress(OSError):
                    self._save_pids(self._pids)
        return process

    @contextmanager
    def pipe_to_log(self, spec: ProcessSpec) -> Iterator[IO[bytes] | None]:
        """Gives a pipe to the log. When the block ends, all that was written to it is there."""
        command = sys.executable, "-I", "-S", locked_log.__file__
        with self.log_of(spec).open("ab") as log:
            writer = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, process_group=self._group
            )
        with writer:
            try:
                yield writer.stdin
            finally:
                # A killed server's children may keep the pipe open.
                with suppress(subprocess.TimeoutExpired):
                    writer.communicate(timeout=_LAST_LINES_S)
                writer.kill()

    def stop(self) -> None:
        for child in self._children:
            child.stop_restarting()
        for child in reversed(self._children):
            child.stop()

    def log_of(self, spec: ProcessSpec) -> Path:
        return self.logs / f"{spec.name}.log"

    def _failure(self, spec: ProcessSpec, what: str) -> UsageError:
        return failure_with_log(f"{spec.name} {what}", self.log_of(spec))


def failure_with_log(what: str, log: Path) -> UsageError:
    last_lines = log.read_text(errors="replace").splitlines()[-4:]
    return UsageError("\n  ".join([f"{what}. {log} ends:", *last_lines]))


class _Supervised:
    """One child process, and the thread that starts it again whenever it ends."""

    def __init__(self, processes: ProcessGroup, spec: ProcessSpec) -> None:
        self.spec, self.trouble = spec, ""
        self.ready = threading.Event()
        self.thread = threading.Thread(target=self._keep_running, name=spec.name, daemon=True)
        self._processes = processes
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()
        # Held to start a process and to begin stopping, so that none starts after that.
        self._start_lock = threading.Lock()

    def stop_restarting(self) -> None:
        with self._start_lock:
            self._stopping.set()

    def stop(self) -> None:
        if self._process is None:
            return
        self._process.send_signal(self.spec.stop_signal)
        self._process.send_signal(signal.SIGCONT)
        self.thread.join(STOP_S)
        self._process.kill()
        self.thread.join()

    def _keep_running(self) -> None:
        pause_s = _FIRST_PAUSE_S
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                status = self._run_once()
            except (OSError, ValueError, UsageError) as error:
                status, self.trouble = 2, f" ({error})"
            # No restart for a process that fails before it was ever ready: it is set up wrongly.
            if self._stopping.is_set() or (status > 0 and not self.ready.is_set()):
                return
            if time.monotonic() - started > _STEADY_S:
                pause_s = _FIRST_PAUSE_S
            how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            log = self._processes.log_of(self.spec)
            self._processes.notify(
                f"{self.spec.name} {how}, and is being restarted. See {log}"
                if status
                else f"{self.spec.name} has stopped, and is being restarted."
            )
            self._stopping.wait(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _run_once(self) -> int:
        spec = self.spec
        with self._processes.pipe_to_log(spec) if spec.logs_through_pipe else nullcontext() as pipe:
            try:
                return self._run_to_its_end(pipe)
            finally:
                spec.after_exit()

    def _run_to_its_end(self, pipe: IO[bytes] | None) -> int:
        with self._start_lock:
            if self._stopping.is_set():
                return 0
            process = self._process = self._processes.spawn(self.spec, pipe=pipe)
        while process.poll() is None and not self._stopping.wait(0.05):
            if self.spec.is_ready():
                self.ready.set()
                break
        return process.wait()


@contextmanager
def start_group(
    logs: Path,
    descriptors: Sequence[int] = (),
    notify: Callable[[str], None] = lambda message: None,
    save_pids: Callable[[dict[str, int]], None] = lambda pids: None,
) -> Iterator[ProcessGroup]:
    """Gives an empty group. Every child inherits `descriptors`, and ends with the block."""
    make_private_folder(logs)
    with (
        rotating(logs),
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as watchdog,
    ):
        processes = ProcessGroup(logs, watchdog.pid, descriptors, notify, save_pids)
        try:
            yield processes
        finally:
            processes.stop()
            os.killpg(watchdog.pid, signal.SIGKILL)
