"""Failures that are not a caller's fault."""


class SetupError(Exception):
    """A setting, key or file is missing or wrong. The message says which, and what to do."""


class MissingKey(SetupError):
    """The key folder lacks a key, or holds another floor's."""


def first_error(error: Exception) -> Exception:
    """The failure that ended a task group. Any others followed from it."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
