"""The fields of a request, and copies of it with one of them changed."""

import copy

from google.protobuf.descriptor import FieldDescriptor


def is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def leaves(message, prefix=""):
    """The dotted name of each field that holds a value, or that is a message with no fields."""
    for field in message.fields:
        if field.message_type and field.message_type.fields and not is_map(field):
            yield from leaves(field.message_type, f"{prefix}{field.name}.")
        elif prefix + field.name != "request_id":
            yield prefix + field.name


def changed(request, leaf, given):
    """A copy with one field changed, or None if the field is in a choice that was not made."""
    holder = other = copy.deepcopy(request)
    *steps, name = leaf.split(".")
    for step in steps:
        field = holder.DESCRIPTOR.fields_by_name[step]
        if field.containing_oneof and not holder.HasField(step):
            return None
        holder = getattr(holder, step)[0] if field.is_repeated else getattr(holder, step)
    field, old = holder.DESCRIPTOR.fields_by_name[name], getattr(holder, name)
    if leaf in given:
        new = given[leaf]
    elif is_map(field):
        new = {**old, 99: 1}
    elif field.message_type:
        new = None if holder.HasField(name) else {}
    elif field.is_repeated:
        new = [another(field, old[0] if old else field_zero(field)), *old[1:]]
    else:
        new = another(field, old)
    if new is None:
        return None
    holder.ClearField(name)
    holder.MergeFrom(type(holder)(**{name: new}))
    assert other != request, leaf
    return other


def field_zero(field):
    return "" if field.type == FieldDescriptor.TYPE_STRING else 0


def another(field, value):
    if field.enum_type:
        return next(each.number for each in field.enum_type.values[1:] if each.number != value)
    if isinstance(value, bool):
        return not value
    return value + {str: "1", bytes: b"1", int: 1}[type(value)]
