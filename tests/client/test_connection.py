import asyncio

import pytest

from croupier.client.connection import Unanswered
from croupier.refusals import CallReason, Refused
from croupier.v1.access_pb2 import ROLE_PLAYER
from tests.support.stub_service import Note, StubService, stub_client


def ask(services, note, **options):
    connection = services.connect("evaluator", services.token(ROLE_PLAYER, "p1"), **options)
    return connection.call(stub_client(connection.channel).Ask, note)


async def test_only_a_call_that_may_yet_succeed_is_sent_again(services):
    stub_service = StubService()
    await services.start("evaluator", stub_service.serve)

    assert (await ask(services, Note(message="busy", code=2))).message == "p1"
    assert stub_service.asked == 3

    with pytest.raises(Refused) as caught:
        await ask(services, Note(message="refuse"))
    assert (caught.value.reason, stub_service.asked) == (CallReason.BAD_FIELD, 4)

    assert (await ask(services, Note(message="slow", code=5), deadline_s=0.3)).message == "p1"
    assert stub_service.asked >= 6


async def test_a_call_waits_for_a_service_that_is_starting(services):
    answer = asyncio.create_task(ask(services, Note()))
    await services.start("evaluator", StubService().serve)
    assert (await answer).message == "p1"


async def test_a_service_that_stays_away_is_named(services):
    with pytest.raises(Unanswered, match=services.addresses["evaluator"]):
        await ask(services, Note(), patience_s=0.1)
