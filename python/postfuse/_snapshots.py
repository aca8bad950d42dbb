"""Copies of a model's files, which nothing can change."""

import contextlib
import os
import stat
import threading
from pathlib import Path

from postfuse._errors import Error
from postfuse._runtime import snapshot_file


def snapshot(path: Path) -> memoryview:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Error(f"expected a regular file at {str(path)!r}")
    except OSError as error:
        raise Error(f"cannot read {str(path)!r}: {error.strerror}") from None
    return memoryview(snapshot_file(path))


class PendingSnapshot(os.PathLike[str]):
    """A file that a thread copies, while the caller imports what is to read it."""

    def __init__(self, path: Path):
        self._path = path
        self._contents: memoryview | None = None
        self._thread = threading.Thread(target=self._copy)
        self._thread.start()

    def __fspath__(self) -> str:
        return os.fspath(self._path)

    def _copy(self) -> None:
        # `wait` meets the same error, where it can be raised.
        with contextlib.suppress(Error, MemoryError):
            self._contents = snapshot(self._path)

    def wait(self) -> memoryview:
        self._thread.join()
        return snapshot(self._path) if self._contents is None else self._contents
