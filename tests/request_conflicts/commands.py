"""Every command in the protos, and how to send one."""

from typing import NamedTuple

from google.protobuf.message_factory import GetMessageClass

from croupier.refusal_message import refused_by
from tests.test_access import METHODS

SERVED_BY = dict.fromkeys(("DealerService", "PitService", "TournamentService"), "dealer")
SERVED_BY["CroupierService"] = "dealer"
SERVED_BY["AuditorService"] = SERVED_BY["CollusionService"] = "auditor"
# These change nothing that lasts. Their id only labels the answer on a stream.
NOT_COMMANDS = {"WatchRequest", "UnwatchRequest", "ShowTokenRequest"}


class Command(NamedTuple):
    method: object
    # The fields that lead to it from the call's request, for one that travels in a batch.
    path: tuple
    type: object


def commands_in(method, message, path=()):
    if "request_id" in message.fields_by_name:
        if message.name not in NOT_COMMANDS:
            yield Command(method, path, message)
        return
    for field in message.fields:
        if field.message_type and not field.message_type.GetOptions().map_entry:
            yield from commands_in(method, field.message_type, (*path, field))


COMMANDS = [each for method in METHODS for each in commands_in(method, method.input_type)]


def server_of(command):
    return SERVED_BY.get(command.method.containing_service.name, "wallet")


async def send(harness, command, token, request):
    """Gives the answer or raises the refusal, also for a command in a batch or on a stream."""
    method, service = command.method, command.method.containing_service
    if method.client_streaming:
        stream = harness.stream(token)
        answer = await stream.ask(**{command.path[-1].name: request})
        stream.call.cancel()
    else:
        for field in reversed(command.path):
            holder = GetMessageClass(field.containing_type)
            request = holder(**{field.name: [request] if field.is_repeated else request})
        connection = harness.connections[server_of(command)].as_bearer(token)
        call = connection.channel.unary_unary(
            f"/{service.full_name}/{method.name}",
            type(request).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        answer = await connection.call(call, request)
        if command.path:
            [answer] = answer.outcomes
    if command.path and answer.HasField("refusal"):
        raise refused_by(answer.refusal)
    return answer
