"""Every command in the protos is sent, and then again under its id with each field changed in turn.

A new command fails here until it has an example. A new field is changed like any other.
"""

import pytest
from google.protobuf.message_factory import GetMessageClass

from croupier.refusals import Refused
from tests.dealer.harness import DealerHarness
from tests.request_conflicts.changes import changed, leaves
from tests.request_conflicts.commands import COMMANDS, send, server_of
from tests.request_conflicts.examples import Examples

CONFLICT = "REQUEST_CONFLICT"
# Who approves is no part of what is asked: a retry brings a fresh token, or none.
NOT_COMPARED = "approver_token"
# The services that each one's examples need.
NEEDED_BY = {
    "wallet": ("wallet", "dealer"),
    "dealer": ("evaluator", "wallet", "dealer"),
    "auditor": ("wallet", "auditor"),
}


async def outcome(*sent):
    try:
        return await send(*sent)
    except Refused as refused:
        return refused.reason


def test_every_command_has_an_example():
    examples = {name for name in vars(Examples) if name.endswith("Request")}
    assert {command.type.name for command in COMMANDS} == examples


@pytest.mark.parametrize("server", sorted({server_of(command) for command in COMMANDS}))
async def test_the_same_id_with_any_field_changed_is_a_conflict(services, server):
    harness = DealerHarness(services)
    await harness.start(*NEEDED_BY[server])
    harness.connections = {name: services.connect(name) for name in harness.hosts}
    examples, wrong = Examples(harness), []

    for command in (each for each in COMMANDS if server_of(each) == server):
        untried = set(leaves(command.type))
        for example in await getattr(examples, command.type.name)():
            request = GetMessageClass(command.type)(request_id=examples.name(), **example.fields)
            first = await outcome(harness, command, example.token, request)
            assert server == "wallet" or not isinstance(first, str), (command.type.name, first)
            for leaf in leaves(command.type):
                if other := changed(request, leaf, example.others):
                    untried.discard(leaf)
                    due = example.refusals.get(leaf, CONFLICT)
                    got = await outcome(harness, command, example.token, other)
                    if got != (first if leaf.endswith(NOT_COMPARED) else due):
                        wrong.append(f"{command.type.name}.{leaf}: {' '.join(str(got).split())}")
            if await outcome(harness, command, example.token, request) != first:
                wrong.append(f"{command.type.name}: a true retry got another answer")
        wrong += [f"{command.type.name}.{leaf}: no example has it" for leaf in untried]

    assert not wrong, "\n".join(wrong)
