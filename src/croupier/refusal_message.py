"""A refusal as a protobuf message. It needs no gRPC, so pure code can use it."""

from croupier.refusals import Refused
from croupier.v1.refusal_pb2 import Refusal


def refusal_of(refused: Refused) -> Refusal:
    """The refusal as a message, for a stream's frame or for storing."""
    return Refusal(
        code=refused.code, reason=refused.reason, message=refused.message, metadata=refused.metadata
    )


def refused_by(refusal: Refusal) -> Refused:
    return Refused.received(refusal.code, refusal.reason, refusal.message, refusal.metadata)
