"""Shows on a terminal how far a long compilation or first call is."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import TextIO

from postfuse._options import Progress

# A job that takes less shows nothing.
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


@contextlib.contextmanager
def reporting(
    progress: Progress | bool, job: str = "compiling"
) -> Iterator[Progress | None]:
    """Yields what to tell of the progress, given that keyword of `compile`."""
    if callable(progress):
        yield progress
    elif progress and sys.stderr is not None and sys.stderr.isatty():
        with contextlib.closing(_StatusLine(sys.stderr, job)) as line:
            yield line.update
    else:
        yield None


class _StatusLine:
    """One line that a thread redraws, so that its clock moves in a long stage."""

    def __init__(self, terminal: TextIO, job: str) -> None:
        self._terminal = terminal
        self._job = job
        self._status = ("starting", 0.0)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._thread.start()

    def update(self, stage: str, done: float) -> None:
        self._status = (stage, done)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _show(self) -> None:
        start = time.monotonic()
        if self._closed.wait(_QUIET_SECONDS):
            return
        while not self._closed.is_set():
            stage, done = self._status
            bar = ("#" * round(done * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
            self._draw(f"{self._job} [{bar}] {time.monotonic() - start:.1f} s, {stage}")
            self._closed.wait(_REDRAW_SECONDS)
        self._draw("")

    def _draw(self, text: str) -> None:
        print(_ERASE_LINE + text, end="", file=self._terminal, flush=True)
