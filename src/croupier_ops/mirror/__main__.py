"""The copier as the supervisor runs it. It takes the data folder and the mirror."""

import asyncio
import os
import signal
import sys
import threading
from pathlib import Path

from croupier.runtime.logs import log_as_json
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.mirror.copier import Copier
from croupier_ops.mirror.generation import Origin


def main(data: str, mirror: str) -> None:
    stopping = threading.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, frame: stopping.set())
    log_as_json("mirror", "info")
    floor = DataFolder(Path(data))
    asyncio.run(Copier(Origin(floor.path, floor.postgres.dsn()), Path(mirror)).run(stopping))
    # Does not wait for a base that is still being written. The next start clears it away.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
