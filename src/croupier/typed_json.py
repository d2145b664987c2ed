"""Typed values to and from JSON, with pydantic imported only once it is needed.

Importing it takes a tenth of a second, and most commands load and save no state.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ConfigDict, TypeAdapter

# For a dataclass's `__pydantic_config__`.
BYTES_AS_BASE64: "ConfigDict" = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}
BYTES_AS_HEX: "ConfigDict" = {"ser_json_bytes": "hex", "val_json_bytes": "hex"}


@cache
def adapter(hint: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(hint)
