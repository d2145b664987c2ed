"""The copier as the supervisor runs it. It takes the data folder and the mirror."""

import asyncio
import os
import sys
from pathlib import Path

from croupier.runtime.logs import log_as_json
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.mirror.copier import Copier
from croupier_ops.mirror.generation import Origin


def main(data: str, mirror: str) -> None:
    log_as_json("mirror", "info")
    floor = DataFolder(Path(data))
    asyncio.run(Copier(Origin(floor.path, floor.postgres.dsn()), Path(mirror)).run())
    # Does not wait for a base that is still being written. The next start clears it away.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
