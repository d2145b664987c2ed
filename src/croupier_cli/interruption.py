"""Ctrl-C, SIGTERM and SIGHUP in a command that must clean up, and say how far it got."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CLEANUP_S = 30


@dataclass
class _State:
    caught: int = 0
    finishing: bool = False


# Signal handlers belong to the whole process, so this does too.
_state = _State()


@contextmanager
def interruptible(outcome: str) -> Iterator[None]:
    """A signal unwinds the block, prints `outcome` and ends the command. Also a decorator."""
    _state.caught, _state.finishing = 0, False
    # Under `nohup`, SIGHUP stays ignored.
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, _interrupt) for number in heeded}
    try:
        yield
    except BaseException:
        # A library may have turned the interruption into an error of its own.
        if not _state.caught:
            raise
        with suppress(OSError):
            print(f"croupier: Interrupted. {outcome}.", file=sys.stderr)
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
    # A second signal must not cut the cleanup short, so SIGALRM ends a cleanup that hangs.
    signal.alarm(_CLEANUP_S)
    raise KeyboardInterrupt
