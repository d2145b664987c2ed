import asyncio
from hashlib import sha256
from types import SimpleNamespace

from croupier.journal import Chain
from croupier.v1.dealer_pb2 import BuyChipsRequest
from croupier.v1.events_pb2 import TablePrivate
from croupier.v1.pit_pb2 import OpenTableRequest
from croupier_dealer.engine.idempotency import IdempotentCommands, Request, digest_of


def test_a_digest_is_the_same_in_every_release():
    """The journal keeps it, and protobuf does not promise to encode alike for ever."""
    fields = BuyChipsRequest(amount_cents=300, sitting=7, table_id="t", request_id="1")
    assert (
        digest_of(fields) == sha256(b"BuyChipsRequest\0\n\x011\x12\x01t\x18\x07 \xac\x02").digest()
    )


async def test_a_request_that_another_dealer_carried_out_during_the_look_up_acts_once():
    fields = OpenTableRequest(request_id="1")
    private = TablePrivate(digest=digest_of(fields)).SerializeToString()
    first = Chain("tables-0").add("table", 0, b"", private, "staff:one/1")
    journal = {}

    async def look_up(keys, logs):
        found = dict(journal)
        if not journal:
            journal[first.request] = first
            requests.note_takeover()
        return found

    deps = SimpleNamespace(journal=SimpleNamespace(requests=look_up))
    requests = IdempotentCommands(deps, SimpleNamespace(committed=lambda: asyncio.sleep(0)))

    def find_table():
        raise AssertionError("the request was taken for a new one")

    async with asyncio.TaskGroup() as tasks:
        running = tasks.create_task(requests.run())
        request = Request(first.request, fields, find_table, list, TablePrivate())
        assert await requests.once(request) == first
        running.cancel()
