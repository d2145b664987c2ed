"""A small service that exists only to test what the runtime does around handlers.

Its one message is `Refusal`, whose `message` says what to do.
"""

import asyncio
from types import SimpleNamespace

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from croupier.refusals import CallReason, Refused
from croupier.v1.access_pb2 import ROLE_PLAYER, Access, access
from croupier.v1.refusal_pb2 import Refusal as Note

_PLAYERS = Access(roles=[ROLE_PLAYER])
# Access, then whether requests and answers are streams.
_METHODS = {
    "Ask": (_PLAYERS, False, False),
    "AskAnonymously": (Access(open=True), False, False),
    "Report": (Access(services=["dealer"]), False, False),
    "Forgotten": (None, False, False),
    "Follow": (_PLAYERS, False, True),
    "Talk": (_PLAYERS, True, True),
}


def _describe():
    file = FileDescriptorProto(
        name="stub_service.proto",
        package="test",
        dependency=["croupier/v1/refusal.proto", "croupier/v1/access.proto"],
    )
    service = file.service.add(name="StubService")
    for name, (allowed, requests, answers) in _METHODS.items():
        note = f".{Note.DESCRIPTOR.full_name}"
        method = service.method.add(name=name, input_type=note, output_type=note)
        method.client_streaming, method.server_streaming = requests, answers
        if allowed:
            method.options.Extensions[access].CopyFrom(allowed)
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return added.services_by_name["StubService"]


STUB_SERVICE = _describe()


def stub_client(channel):
    def method(name, requests, answers):
        kind = "_".join("stream" if streams else "unary" for streams in (requests, answers))
        return getattr(channel, kind)(
            f"/test.StubService/{name}", Note.SerializeToString, Note.FromString
        )

    return SimpleNamespace(**{name: method(name, *kinds) for name, (_, *kinds) in _METHODS.items()})


class StubService:
    def __init__(self):
        self.asked = 0
        self.following = 0

    async def serve(self, host):
        self.host = host
        async with host.grpc({STUB_SERVICE: self}):
            host.set_ready(True)
            await asyncio.Future()

    async def Ask(self, request, caller):
        self.asked += 1
        match request.message:
            case "refuse":
                raise Refused(CallReason.BAD_FIELD, "č" * request.code, address="elsewhere:1")
            case "fail":
                raise KeyError("the ace of spades")
            case "query":
                await self.host.journal.rows("SELECT 1")
            case "encoded":
                return Note(message="as it was").SerializeToString()
            case "busy" if self.asked <= request.code:
                raise Refused(CallReason.NOT_READY)
            case "slow" if self.asked <= request.code:
                await asyncio.Future()
        return Note(message=caller.subject)

    AskAnonymously = Report = Forgotten = Ask

    async def Follow(self, request, caller):
        self.following += 1
        try:
            yield Note(message="first")
            while request.message == "flood":
                yield Note(message="x" * 100_000)
            await asyncio.Future()
        finally:
            self.following -= 1

    async def Talk(self, requests, caller):
        async for request in requests:
            yield request
