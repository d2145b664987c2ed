"""Makes `subprocess` and `asyncio` ask a fork server for the processes that one can give.

Any other command, and any with an option or a variable that a fork would miss, starts plainly.
"""

import asyncio
import json
import os
import select
import socket
import subprocess
import sys
import threading
from asyncio.unix_events import _UnixSubprocessTransport
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from croupier.services import SERVICES

COMMANDS = "commands"
SERVERS = (*SERVICES, COMMANDS)
NUMBER_BYTES = 4

_PYTHON = [[sys.executable, "-P", option] for option in ("-m", "-c")]
_OPTIONS = {"stdin", "stdout", "stderr", "env", "cwd", "pass_fds", "process_group"}
_OPTIONS |= {"shell", "bufsize", "text", "universal_newlines"}
# No import reads these, so they may differ from the server's.
_READ_LATE = ("CROUPIER_", "PYTEST_", "GRPC_VERBOSITY", "XDG_CACHE_HOME")
_READ_LATE += ("OTEL_BSP_", "OTEL_EXPORTER_", "no_proxy", "TMPDIR", "TZ", "NOTIFY_SOCKET")

_plain_exec = asyncio.create_subprocess_exec


class ForkServers:
    """The servers that listen in `folder`, and that were started with today's variables."""

    in_use = None

    def __init__(self, folder):
        self.folder, self._variables = Path(folder), _read_early(os.environ)

    @contextmanager
    def used(self):
        with (
            patch.object(ForkServers, "in_use", self),
            patch.object(subprocess, "Popen", _Popen),
            patch.object(asyncio, "create_subprocess_exec", _create_subprocess_exec),
        ):
            yield

    def server_for(self, command, options):
        words = list(map(str, command)) if isinstance(command, list | tuple) else []
        variables = os.environ if options.get("env") is None else options["env"]
        if (
            words[:3] not in _PYTHON
            or not options.keys() <= _OPTIONS
            or _read_early(variables) != self._variables
        ):
            return None
        is_service = words[4:5] == ["serve"] and "".join(words[5:6]) in SERVICES
        return self.folder / (words[5] if is_service else COMMANDS)


def _read_early(variables):
    return {name: value for name, value in variables.items() if not name.startswith(_READ_LATE)}


def _server_for(command, options):
    return ForkServers.in_use and ForkServers.in_use.server_for(command, options)


def _connect(server):
    """Returns once the server has done its imports."""
    channel = socket.socket(socket.AF_UNIX)
    channel.connect(str(server))
    _read_number(channel)
    return channel


def _read_number(channel):
    number = channel.recv(NUMBER_BYTES, socket.MSG_WAITALL)
    assert number, "The fork server has ended"
    return int.from_bytes(number)


class _Popen(subprocess.Popen):
    def __new__(cls, args, *more, **options):
        server = None if more else _server_for(args, options)
        process = super().__new__(_Forked if server else cls)
        process._server, process._options = server, options
        return process


class _Forked(_Popen):
    """The server is the parent, and tells the process's id and then how it ended."""

    def _execute_child(self, args, *details):
        pipes, options = details[9:15], self._options
        streams = (pipes[0], pipes[3], pipes[5])
        descriptors = {at: at if given == -1 else given for at, given in enumerate(streams)}
        descriptors |= {kept: kept for kept in options.get("pass_fds", ())}
        request = {
            "arguments": list(map(os.fsdecode, args[2:])),
            "variables": dict(options.get("env") or os.environ),
            "folder": os.path.abspath(options.get("cwd") or "."),
            "group": options.get("process_group", os.getpgrp()),
            "descriptors": list(descriptors),
        }
        self._channel = _connect(self._server)
        socket.send_fds(self._channel, [b"."], list(descriptors.values()))
        self._channel.sendall(json.dumps(request, default=os.fsdecode).encode() + b"\n")
        self.pid, self._child_created = _read_number(self._channel), True
        self._close_pipe_fds(*pipes)

    def _try_wait(self, flags):
        ended = select.poll()
        ended.register(self._channel, select.POLLIN)
        if not ended.poll(0 if flags & os.WNOHANG else None):
            return 0, 0
        with self._channel:
            return self.pid, _read_number(self._channel)

    def _internal_poll(self, _deadstate=None):
        if self._waitpid_lock.acquire(blocking=False):
            try:
                if self.returncode is None and (ended := self._try_wait(os.WNOHANG))[0]:
                    self._handle_exitstatus(ended[1])
            finally:
                self._waitpid_lock.release()
        return self.returncode


async def _create_subprocess_exec(*command, limit=2**16, **options):
    if not (server := _server_for(command, options)):
        return await _plain_exec(*command, limit=limit, **options)
    # The loop goes on while the server does its imports.
    await asyncio.to_thread(lambda: _connect(server).close())
    loop = asyncio.get_running_loop()
    protocol = asyncio.subprocess.SubprocessStreamProtocol(limit, loop)
    streams = [options.pop(name, None) for name in ("stdin", "stdout", "stderr")]
    connected = loop.create_future()
    transport = _UnixSubprocessTransport(
        loop, protocol, command, False, *streams, 0, connected, **options
    )

    def report_exit():
        status = transport.get_extra_info("subprocess").wait()
        if not loop.is_closed():
            loop.call_soon_threadsafe(transport._process_exited, status)

    threading.Thread(target=report_exit, daemon=True).start()
    try:
        await connected
    except BaseException:
        transport.close()
        raise
    return asyncio.subprocess.Process(transport, protocol, loop)
