"""Tells whether a weight has been written, if possible without reading it.

A tensor's version is not enough, since a write through `.data` or NumPy leaves it as
it was.
"""

import mmap
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch.utils.weak import WeakIdKeyDictionary

from postfuse._runtime import checksum

from .tensors import to_array

#: A tensor holds its storage, and so does the storage's Python object.
_SOLE_OWNER_COUNT = 2

#: An entry of /proc/self/pagemap has 8 bytes. Its highest three bits say that the
#: page is in memory, that it is in swap, and that it is still the file's.
_ENTRY_BYTES, _FLAGS_SHIFT = 8, 61
_WRITTEN_IN_MEMORY, _WRITTEN_IN_SWAP = 0b100, 0b010


def _address_of(weight: torch.Tensor) -> int:
    """Unlike `Tensor.data_ptr`, this does not count as a write."""
    start: int = torch._C._data_address(weight)
    offset: int = weight.storage_offset() * weight.itemsize
    return start + offset


def _span_of(weight: torch.Tensor) -> int:
    """The number of elements from its first to its last."""
    steps = zip(weight.shape, weight.stride(), strict=True)
    last: int = sum((size - 1) * stride for size, stride in steps)
    return last + 1 if weight.numel() else 0


def _checksum_of(weight: torch.Tensor) -> int:
    elements = weight.detach().as_strided([_span_of(weight)], [1])
    return checksum(to_array(elements).view(np.uint8))


def _private_file_mappings() -> Iterator[range]:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, permissions, _, _, inode, *_ = line.split()
        if permissions.endswith(b"p") and int(inode):
            yield range(*(int(address, 16) for address in addresses.split(b"-")))


def _is_written(pages: range) -> bool:
    """A write gives the process a copy of its own of a page of a private mapping."""
    with open("/proc/self/pagemap", "rb", buffering=0) as file:
        size, offset = len(pages) * _ENTRY_BYTES, pages.start * _ENTRY_BYTES
        entries = np.frombuffer(os.pread(file.fileno(), size, offset), np.uint64)
    flags = entries >> _FLAGS_SHIFT
    return bool(((flags == _WRITTEN_IN_MEMORY) | (flags == _WRITTEN_IN_SWAP)).any())


def _find_file_pages(weight: torch.Tensor) -> range | None:
    """The weight's pages, if they are a file's that only this process can write."""

    first = _address_of(weight)
    last = first + _span_of(weight) * weight.element_size() - 1
    pages = range(first // mmap.PAGESIZE, last // mmap.PAGESIZE + 1)
    # A sandbox may hide /proc.
    with suppress(OSError):
        is_mapped = any(first in x and last in x for x in _private_file_mappings())
        if is_mapped and not _is_written(pages):
            return pages
    return None


class Watch:
    """Follows one weight. All its bindings share it, as a write is noticed once."""

    def __init__(self) -> None:
        self._state: tuple[int, object] = (0, None)
        self._storage: Callable[[], object] = lambda: None
        self._file_pages: range | None = None
        self._is_flagged = False

    def find_state(self, weight: torch.Tensor) -> object:
        """A value that differs from the last if the weight does."""
        storage = weight.untyped_storage()
        # A new mapping may lie where the last one did.
        if _address_of(weight) != self._state[0] or self._storage() is not storage:
            self._storage = weakref.ref(storage)
            self._file_pages = None if storage.resizable() else _find_file_pages(weight)
        elif self._is_flagged and torch._C._is_cow_tensor(weight):
            return self._state
        elif self._file_pages and _is_written(self._file_pages):
            self._file_pages = None
        # A file's unwritten pages are the same for as long as their storage is.
        digest = self._storage if self._file_pages else _checksum_of(weight)
        self._state = (_address_of(weight), digest)
        self._is_flagged = _flag(weight)
        return self._state


def _flag(weight: torch.Tensor) -> bool:
    """Marks the memory as copy-on-write, unless a view could write it unnoticed.

    With no clone left, the next write removes the mark and copies nothing.
    """
    storage = weight.untyped_storage()
    # Memory that PyTorch did not allocate, or has lent to NumPy, is not resizable.
    if (
        not storage.resizable()
        or torch._C._storage_Use_Count(storage._cdata) > _SOLE_OWNER_COUNT
    ):
        return False
    try:
        torch._lazy_clone(weight.detach())
    except RuntimeError:
        # It refuses shared and pinned memory.
        return False
    return True


_watches = WeakIdKeyDictionary()


def watch_of(weight: torch.Tensor) -> Watch:
    watch: Watch = _watches.setdefault(weight, Watch())
    return watch
