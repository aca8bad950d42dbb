"""Locks that a forked child, which has only one of its parent's threads, can take."""

import os
import threading
import weakref


class ForkSafeLock:
    """A lock that is free in a child, even if a thread of the parent holds it.

    So the data that it guards has to be whole at all times.
    """

    def __init__(self) -> None:
        self._reset()
        _locks.add(self)

    def _reset(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        # The holder itself may have forked.
        if self._lock.locked():
            self._lock.release()


def _reset_locks() -> None:
    for lock in _locks:
        lock._reset()


_locks: weakref.WeakSet[ForkSafeLock] = weakref.WeakSet()
os.register_at_fork(after_in_child=_reset_locks)

importing = threading.RLock()
"""Is held around each late import, so that a fork waits for its end.

A child could never import a module that another thread was importing.
"""
os.register_at_fork(
    before=importing.acquire,
    after_in_parent=importing.release,
    after_in_child=importing.release,
)
