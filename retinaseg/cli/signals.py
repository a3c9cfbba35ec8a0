"""Stop at once on Ctrl-C, SIGTERM or a scheduler's warning."""

import multiprocessing
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGUSR1")]


class Stopped(BaseException):
    """Not a KeyboardInterrupt, which Lightning would turn into a silent exit with status 1."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)
        self.advice = "Run the same command to go on."


def _stop(number: int, frame: Any) -> None:
    # A loader's worker inherits this handler, and leaves quietly only on Ctrl-C's own error.
    raise KeyboardInterrupt if multiprocessing.parent_process() else Stopped(number)


def stop_on_signals() -> dict[signal.Signals, Any]:
    """Return the handlers that were replaced."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    heard = [each for each in SIGNALS if signal.getsignal(each) not in (signal.SIG_IGN, None)]
    return {each: signal.signal(each, _stop) for each in heard}


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    earlier = stop_on_signals()
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
