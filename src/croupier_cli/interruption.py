"""What Ctrl-C, SIGTERM and SIGHUP do to a command."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from croupier_ops.interruption import STOP_SIGNALS, unwinding_on_signals


@contextmanager
def interruptible(outcome: str) -> Iterator[None]:
    """A signal unwinds the block, prints `outcome` and ends the command. Also a decorator."""

    def report() -> None:
        with suppress(OSError):
            print(f"croupier: Interrupted. {outcome}.", file=sys.stderr)

    with unwinding_on_signals(report):
        yield


def stop_signals() -> list[signal.Signals]:
    """The signals that stop a long-running command. Under `nohup`, SIGHUP is not one."""
    return [
        number
        for number in STOP_SIGNALS
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN
    ]


def on_stop_signals(stop: Callable[[], object]) -> None:
    """Has the running event loop call `stop` at each of those signals."""
    import asyncio

    for number in stop_signals():
        asyncio.get_running_loop().add_signal_handler(number, stop)
