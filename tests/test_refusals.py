import pickle

import grpc
import pytest

from croupier import wire
from croupier.refusal_message import refusal_of, refused_by
from croupier.refusals import CallReason, Refused, Status


def parts(refused):
    return refused.code, refused.reason, refused.message, refused.metadata


def through_a_failed_call(refused):
    code, message, trailers = wire.status_of(refused)
    metadata = grpc.aio.Metadata
    return wire.refused_in(grpc.aio.AioRpcError(code, metadata(), metadata(*trailers), message))


def test_a_refusal_states_its_rule_and_then_the_detail():
    assert Refused(CallReason.NO_TOKEN).message == "The call needs a token"
    assert parts(Refused(CallReason.BAD_AMOUNT, "too much", max_cents="5")) == (
        Status.INVALID_ARGUMENT,
        "BAD_AMOUNT",
        "The amount is not allowed: too much",
        {"max_cents": "5"},
    )


def test_every_status_is_the_grpc_code_of_that_name():
    assert all(grpc.StatusCode[status.name].value[0] == status for status in Status)


@pytest.mark.parametrize(
    "refused",
    [
        Refused(CallReason.BAD_AMOUNT, "12,50 €", max_cents="5"),
        Refused.received(Status.NOT_FOUND, "OF_A_LATER_RELEASE", "Who knows", {}),
    ],
)
@pytest.mark.parametrize(
    "carry",
    [
        lambda refused: pickle.loads(pickle.dumps(refused)),
        lambda refused: refused_by(refusal_of(refused)),
        through_a_failed_call,
    ],
)
def test_a_refusal_arrives_as_it_was_raised(refused, carry):
    assert parts(carry(refused)) == parts(refused)
