"""A fork server: `python -m tests.support.forks.server FOLDER NAME LISTENER`.

It imports at the first request, and ends when its input closes.
"""

import atexit
import fcntl
import gc
import io
import json
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
import time
from contextlib import suppress

from tests.support.forks.client import NUMBER_BYTES, ForkServers
from tests.support.forks.preloading import preload, shortcuts

_MOST_DESCRIPTORS = 16


def serve(name, listener):
    """Returns only in a forked process, with the channel to its caller."""
    if listener not in select.select([sys.stdin, listener], [], [])[0]:
        sys.exit()
    gc.disable()
    preload(name)
    gc.freeze()
    gc.enable()
    assert len(os.listdir("/proc/self/task")) == 1, "An import has started a thread"
    channels = {}
    child_ended, waking = socket.socketpair()
    waking.setblocking(False)
    signal.set_wakeup_fd(waking.fileno())
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    while sys.stdin not in (ready := select.select([sys.stdin, listener, child_ended], [], [])[0]):
        if child_ended in ready:
            child_ended.recv(4096)
        while channels and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            with channels.pop(ended[0]) as channel, suppress(ConnectionError):
                channel.sendall(ended[1].to_bytes(NUMBER_BYTES))
        if listener in ready:
            channel = listener.accept()[0]
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for other in (listener, child_ended, waking, *channels.values()):
                    other.close()
                return channel
            channels[pid] = channel
    sys.exit()


def become(channel):
    """Takes on what the caller asks for, as a new process would have it. Gives the arguments."""
    with channel, channel.makefile("rb") as lines:
        try:
            channel.sendall(bytes(NUMBER_BYTES))
            received = socket.recv_fds(channel, 1, _MOST_DESCRIPTORS)[1]
            request = json.loads(lines.readline())
            os.setpgid(0, request["group"])
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            channel.sendall(os.getpid().to_bytes(NUMBER_BYTES))
        except (ConnectionError, ValueError):
            # The caller has gone, or only waited for the imports.
            os._exit(0)
    _place(received, request["descriptors"])
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        new = _reopened(number, getattr(sys, name))
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["variables"])
    time.tzset()
    tempfile.tempdir = None
    return request["arguments"]


def _reopened(number, old):
    """The old stream remembers what kind of file the server had."""
    is_unbuffered = old.write_through and number > 0
    file = open(number, f"{old.mode}b", 0 if is_unbuffered else -1, closefd=False)  # noqa: SIM115
    is_by_line = number == 2 or file.isatty()
    new = io.TextIOWrapper(file, old.encoding, old.errors, "\n", is_by_line, old.write_through)
    new.mode = old.mode
    return new


def _place(received, numbers):
    """Gives each descriptor its number, by way of one that is above them all."""
    raised = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in received]
    for each in received:
        os.close(each)
    for each, number in zip(raised, numbers, strict=True):
        os.dup2(each, number)
        os.close(each)


def _run(option, program, *arguments):
    sys.argv = [option, *arguments]
    if option == "-c":
        exec(program, {"__name__": "__main__"})
        return
    if not hasattr(sys.modules.get(program), "__path__"):
        sys.modules.pop(program, None)
    runpy.run_module(program, run_name="__main__", alter_sys=True)


def _exit(status):
    """Ends as Python does, but frees no modules, which would copy every page that is shared."""
    threading._shutdown()
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except (OSError, ValueError):
        sys.exit(status)
    os._exit(status)


def main():
    folder, name, listener = sys.argv[1:]
    # Outlives a Ctrl-C, so that the tests can still stop their processes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Drops the project's folder, as `python -P` does.
    del sys.path[0]
    arguments = become(serve(name, socket.socket(fileno=int(listener))))
    # Made only now, so that it goes by the caller's variables.
    servers = ForkServers(folder)
    with servers.used(), shortcuts(name, servers.folder):
        try:
            _run(*arguments)
        except SystemExit as stop:
            if not isinstance(stop.code, int | None):
                raise
            _exit(stop.code or 0)
        _exit(0)


if __name__ == "__main__":
    main()
