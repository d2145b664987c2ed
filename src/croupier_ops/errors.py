"""The error that a user can put right. The command line prints it and exits with status 2."""


class UsageError(Exception):
    """The command cannot be carried out as given. The message says why, and what to do."""
