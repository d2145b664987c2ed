"""Every limit that the services put on a call. docs/running.md lists them too."""

import re

from croupier.refusals import CallReason, Refused

MAX_REQUEST_BYTES = 1 << 20
MAX_OPEN_REQUEST_BYTES = 8 << 10
# Past this gRPC itself drops a message unread, with a status but no reason.
MAX_TRANSPORT_BYTES = 4 << 20
MAX_TOKEN_CHARS = 2048
# A session ends early once this many entries have followed it in the control log.
SESSION_POSITIONS = 100_000

MAX_ID_CHARS = 64
MAX_NAME_CHARS = 100
MAX_TEXT_CHARS = 500

# Calls or commands a second, at each service. A caller may save up `BURST_S` seconds of them.
PLAYER_RATE = 1_000
STAFF_AND_TERMINAL_RATE = 50_000
OPEN_RATE_PER_PEER = 200
BAD_TOKEN_RATE_PER_PEER = 200
BURST_S = 3

PLAYER_STREAMS = 16
STAFF_AND_TERMINAL_STREAMS = 1_024
STREAMS_PER_SERVICE = 20_000
HEALTH_WATCHERS = 20_000

# Controls, line and paragraph separators, and whatever changes the direction or the shapes of the
# text that follows it. Joiners are allowed, since Persian and Indian names are spelt with them.
STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u206f\ufff9-\ufffb]")


def check_id(field: str, text: str) -> str:
    if 0 < len(text) <= MAX_ID_CHARS and text.isascii() and text.isprintable():
        return text
    detail = f"{field} is 1 to {MAX_ID_CHARS} printable ASCII characters"
    raise Refused(CallReason.BAD_FIELD, detail)


def check_text(
    field: str, text: str, max_chars: int = MAX_TEXT_CHARS, *, empty: bool = False
) -> str:
    """Gives back one line of a person's text, or refuses it. `empty` allows it to be blank."""
    if len(text) > max_chars:
        raise Refused(CallReason.TEXT_TOO_LONG, f"{field} may have {max_chars} characters")
    if not (empty or text.strip()):
        raise Refused(CallReason.BAD_FIELD, f"{field} is empty")
    if found := STEERING.search(text):
        detail = f"{field} holds a control character, U+{ord(found[0]):04X}"
        raise Refused(CallReason.BAD_FIELD, detail)
    return text
