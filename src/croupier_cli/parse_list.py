"""A list of figures, as people type it."""

import re
from collections.abc import Callable

from croupier.refusals import Refused
from croupier_ops.errors import UsageError


def parse_list(text: str, parse: Callable[[str], int], name: str) -> list[int]:
    """Items are parted by slashes or semicolons, or else by commas, or else by spaces."""
    separator = next((each for each in ("[/;]", ",") if re.search(each, text)), r"\s+")
    items = [item.strip() for item in re.split(separator, text.strip())]
    # In "5,000,3,000" the commas do two jobs, and an item such as "000" gives that away.
    if any(re.match(r"0\d", item) for item in items):
        raise UsageError(f"Commas part the items of {name}. Write 5000,3000 or 5,000/3,000")
    try:
        return [parse(item) for item in items]
    except Refused as refused:
        raise UsageError(f"{name}: {refused.message.partition(': ')[2]}") from None
