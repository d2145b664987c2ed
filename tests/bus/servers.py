"""NATS servers whose processes and files a test can reach, alone or as a cluster."""

import asyncio
import base64
import json
import subprocess
from contextlib import ExitStack, contextmanager

import nats.errors

from croupier.bus import STREAM, BusError, NatsBus
from croupier.bus.connection import connect
from croupier.bus.subjects import PROBE
from croupier_ops.local.programs import environment_of, find_program
from tests.support.servers import free_port

_AT_ONCE = 200


class Node:
    def __init__(self, store, *arguments):
        self.store, self.port, self._arguments = store, free_port(), arguments
        self.url = f"nats://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        program = find_program("nats-server")
        place = ["--addr", "127.0.0.1", "--port", str(self.port), "--store_dir", self.store]
        self.process = subprocess.Popen(
            [program, "--jetstream", "--name", self.store.name, *place, *self._arguments],
            env=environment_of(program),
            stderr=subprocess.DEVNULL,
        )

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def cluster(folder):
    """Gives three running nodes by name."""
    routes = {name: f"nats://127.0.0.1:{free_port()}" for name in "abc"}
    shared = ["--cluster_name", "floor", "--routes", ",".join(routes.values())]
    with ExitStack() as running:
        yield {
            name: running.enter_context(Node(folder / name, "--cluster", route, *shared))
            for name, route in routes.items()
        }


async def stream_info(url):
    """None while there is no stream to ask."""
    try:
        async with connect(url) as client:
            return await client.jsm(timeout=1).stream_info(STREAM)
    except (BusError, nats.errors.Error):
        return None


async def stored(url):
    """The subject, id and body of every message but the probes, or nothing if some are away."""
    try:
        async with connect(url) as client:
            state = (await client.jsm(timeout=1).stream_info(STREAM)).state
            sequences = range(state.first_seq, state.last_seq + 1) if state.messages else ()
            messages = []
            for start in range(0, len(sequences), _AT_ONCE):
                batch = sequences[start : start + _AT_ONCE]
                messages += await asyncio.gather(*(_message(client, each) for each in batch))
            return [message for message in messages if message[0] != PROBE]
    except (BusError, nats.errors.Error, KeyError):
        return []


async def _message(client, sequence):
    subject = f"$JS.API.STREAM.MSG.GET.{STREAM}"
    reply = await client.request(subject, b'{"seq":%d}' % sequence, timeout=5)
    message = json.loads(reply.data)["message"]
    id_ = base64.b64decode(message["hdrs"]).split()[-1].decode()
    return message["subject"], id_, base64.b64decode(message.get("data", ""))


async def opens(url):
    try:
        async with NatsBus(url).open():
            return True
    except BusError:
        return False
