"""Decodes many messages of one type, in less than half the time of a call for each."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from croupier.v1.embedded_pb2 import Embedded

# Few enough that they are still in the processor's cache when they are used.
RUN_MESSAGES = 32

_Message = TypeVar("_Message", bound=Message)


def decode_each(message: type[_Message], encoded: Sequence[bytes]) -> Iterator[_Message | None]:
    """None stands for bytes that are no such message.

    A run of them shares its memory, which is freed with the last. So keep none for long.
    """
    starts = range(0, len(encoded), RUN_MESSAGES)
    return chain.from_iterable(_run(message, encoded[at : at + RUN_MESSAGES]) for at in starts)


def _run(message: type[_Message], encoded: Sequence[bytes]) -> Sequence[_Message | None]:
    together, as_list = Embedded(messages=encoded).SerializeToString(), _list_of(message.DESCRIPTOR)
    try:
        decoded: list[_Message] = as_list.FromString(together).messages[:]
    except DecodeError:
        return [_one(message, each) for each in encoded]
    return decoded


def _one(message: type[_Message], encoded: bytes) -> _Message | None:
    try:
        return message.FromString(encoded)
    except DecodeError:
        return None


@cache
def _list_of(kind: Any) -> Any:
    """A type that is encoded as `Embedded` is, and holds messages of this type."""
    file = FileDescriptorProto(
        name=f"croupier/lists/{kind.full_name}.proto",
        package=f"croupier.lists.{kind.full_name}",
        syntax="proto3",
        dependency=[kind.file.name],
    )
    file.message_type.add(name="List").field.add(
        name="messages",
        number=Embedded.MESSAGES_FIELD_NUMBER,
        label=FieldDescriptorProto.LABEL_REPEATED,
        type=FieldDescriptorProto.TYPE_MESSAGE,
        type_name=f".{kind.full_name}",
    )
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return GetMessageClass(added.message_types_by_name["List"])
