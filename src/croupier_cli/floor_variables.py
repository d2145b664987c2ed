"""The variables that `up` has a floor remember, and the checks of their values."""

import os
import re

from croupier_cli.parse_time import parse_duration
from croupier_ops.errors import UsageError

NO_BUCKET = "none"


def parse_bucket(text: str) -> str:
    """The bucket's URL, or nothing for no bucket."""
    if text in ("", NO_BUCKET):
        return ""
    if not re.match(r"s3://[^/?\s]", text):
        # The message leaves the text out, since a URL may hold a password.
        raise UsageError(f"The archive's copy is a URL like s3://BUCKET/FOLDER, or `{NO_BUCKET}`")
    return text


def given_variables() -> dict[str, str]:
    """Those that are set, by their names in floor.json. Raises if any has a bad value."""
    checks = {"archive_keep": parse_duration, "archive_copy": parse_bucket, "currency": _currency}
    given = {}
    for name, check in checks.items():
        if value := os.environ.get(variable := f"CROUPIER_{name.upper()}"):
            try:
                check(value)
            except UsageError as error:
                raise UsageError(f"{variable}: {error}") from None
            given[name] = value
    return given


def _currency(text: str) -> str:
    from croupier.runtime.settings import CURRENCY_CODE

    if not re.fullmatch(CURRENCY_CODE, text):
        raise UsageError(f"{text[:50]!r} is not a currency's code such as EUR")
    return text
