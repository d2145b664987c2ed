"""A progress bar on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REDRAW_S = 0.1


@contextmanager
def progress_bar(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number done so far. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        # Redrawn below and not by Rich's thread, which would keep the audit from forking workers.
        auto_refresh=False,
    ) as bar:
        task, drawn_at = bar.add_task(doing, total=total), 0.0

        def show(done: int) -> None:
            nonlocal drawn_at
            if time.monotonic() > drawn_at + _REDRAW_S:
                bar.update(task, completed=done, refresh=True)
                drawn_at = time.monotonic()

        yield show
