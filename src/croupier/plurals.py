"""English nouns that agree with their counts."""


def counted(count: int, singular: str, plural: str = "") -> str:
    """Such as `1 hand` or `1,200 hands`. Give the plural if it does more than add an s."""
    return f"{count:,} {singular if abs(count) == 1 else plural or singular + 's'}"
