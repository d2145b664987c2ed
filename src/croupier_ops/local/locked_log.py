"""A small program that copies its input to a log file, holding the file's lock for each write.

Postgres and NATS log through it. They do not take the lock themselves, so rotating their log could
drop a line. It is run by its path and imports only the standard library, so that it starts quickly.
"""

import fcntl
import os
import signal
from contextlib import suppress

_INPUT, _LOG = 0, 1

if __name__ == "__main__":
    # Ends only at the end of its input, so that it copies what a server says as it stops.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    while text := os.read(_INPUT, 1 << 16):
        # On a full disk the text is dropped, and the server goes on.
        with suppress(OSError):
            fcntl.lockf(_LOG, fcntl.LOCK_EX)
            try:
                os.write(_LOG, text)
            finally:
                fcntl.lockf(_LOG, fcntl.LOCK_UN)
