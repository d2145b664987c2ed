"""Worker processes for a long audit or export."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Thread
from typing import Any

from croupier.garbage_collection import collect_seldom


def process_pool(
    size: int, prepare: Callable[..., None] | None = None, *arguments: Any
) -> ProcessPoolExecutor:
    """Each worker calls `prepare` as it starts, and ends if its parent is killed."""
    # Forks if this is the only thread, which saves each worker its imports. Other threads, such as
    # gRPC's, do not survive a fork.
    alone = len(list(Path("/proc/self/task").glob("*"))) == 1
    start_method = multiprocessing.get_context("fork" if alone else "spawn")
    return ProcessPoolExecutor(size, start_method, _start_worker, (prepare, arguments))


def _start_worker(prepare: Callable[..., None] | None, arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=_end_with_the_parent, daemon=True).start()
    # With its default settings the collector walks every page that the worker holds, many times.
    collect_seldom()
    if prepare:
        prepare(*arguments)


def _end_with_the_parent() -> None:
    """Exits this worker when its parent is killed. It would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
