"""Decoding many messages at once gives what decoding each by itself does."""

from random import Random

from google.protobuf.message import DecodeError

from croupier.v1.events_pb2 import TableEvent
from croupier_auditor.decoding import RUN_MESSAGES, decode_each


def alone(encoded):
    try:
        return TableEvent.FromString(encoded)
    except DecodeError:
        return None


def bodies(count):
    return [
        TableEvent(table_id="t", version=n, player_acted={"total_cents": n}).SerializeToString()
        for n in range(count)
    ]


def test_every_message_comes_back_in_order_whatever_their_number():
    for count in 0, 1, RUN_MESSAGES, 2 * RUN_MESSAGES + 1:
        assert [e.version for e in decode_each(TableEvent, bodies(count))] == list(range(count))


def test_a_damaged_message_is_judged_by_itself_and_spoils_no_other():
    random, refused = Random(0), 0
    for _ in range(500):
        first, body, last = bodies(3)
        damaged = body[: random.randint(0, len(body))] + random.randbytes(random.randint(0, 3))
        encoded = [first, damaged, last]
        assert list(decode_each(TableEvent, encoded)) == list(map(alone, encoded))
        refused += alone(damaged) is None
    assert 0 < refused < 500
