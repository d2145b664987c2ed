"""Ctrl-C, SIGTERM and SIGHUP in a command that must clean up, and say how far it got."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CLEANUP_S = 30


@dataclass
class _State:
    caught: int = 0
    finishing: bool = False


# Global, because signal handlers belong to the whole process.
_state = _State()


@contextmanager
def unwinding_on_signals(report: Callable[[], None]) -> Iterator[None]:
    """A signal unwinds the block, calls `report` and ends the process. Also a decorator."""
    _state.caught, _state.finishing = 0, False
    # Under `nohup`, SIGHUP stays ignored.
    handled = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, _interrupt) for number in handled}
    try:
        yield
    except BaseException:
        # After a signal any error counts as the interruption, which a library may have wrapped.
        if not _state.caught:
            raise
        report()
        raise SystemExit(128 + _state.caught) from None
    finally:
        if _state.caught:
            signal.alarm(0)
        _state.caught = 0
        for number, handler in before.items():
            signal.signal(number, handler)


def point_of_no_return() -> None:
    """From here the command runs to its end and reports, whatever signal comes."""
    _state.finishing = True
    if _state.caught:
        raise KeyboardInterrupt


def _interrupt(number: int, frame: FrameType | None) -> None:
    if _state.finishing or _state.caught:
        return
    _state.caught = number
    # Further signals are ignored during the cleanup, so an alarm ends one that hangs.
    signal.alarm(_CLEANUP_S)
    raise KeyboardInterrupt
