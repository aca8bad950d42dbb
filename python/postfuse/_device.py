"""Tensors that stay on a model's device from one call to the next."""

import math
from typing import Any

import numpy as np

from postfuse import _runtime
from postfuse._errors import Error
from postfuse._fork import ForkSafeLock


class DeviceTensor:
    """A row-major tensor in the memory of a GPU.

    `DeviceTensor(array)` copies the array, and the first call that gets it moves it to
    that model's device. A call with such an input gives its outputs on the device too.
    On the CPU they are in the host's memory, so one program serves both targets.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, array: "np.typing.ArrayLike") -> None:
        values = np.asarray(array)
        if values.dtype.kind in "OSU":
            raise Error(f"expected an array of numbers, got {values.dtype}")
        values = values.astype(values.dtype.newbyteorder("="), order="C")
        self.shape, self.dtype = values.shape, values.dtype
        self._memory: np.ndarray[Any, Any] | _runtime.Buffer = values
        self._pool: BufferPool | None = None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def numpy(self) -> np.ndarray[Any, Any]:
        """Returns a copy on the host."""
        memory = self._memory
        if isinstance(memory, np.ndarray):
            return memory.copy()
        array = np.empty(self.shape, self.dtype)
        memory.read(array)
        return array

    def __array__(
        self, dtype: "np.typing.DTypeLike | None" = None, copy: bool | None = None
    ) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a DeviceTensor reaches NumPy only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceTensor, (self.numpy(),)

    def __repr__(self) -> str:
        return f"<postfuse.DeviceTensor {self.dtype}{list(self.shape)}>"

    def __del__(self) -> None:
        pool = getattr(self, "_pool", None)
        if pool and not isinstance(self._memory, np.ndarray):
            pool.release(_capacity_for(self.nbytes), self._memory)


def _capacity_for(size: int) -> int:
    """Up to an eighth more, so that a tensor that grows finds buffers to use again."""
    unit = 1 << max(size.bit_length() - 4, 0)
    return -(-size // unit) * unit


class BufferPool:
    """The device memory of one bound model.

    A buffer that comes back is given out again, which saves an allocation, and lets
    the runtime use the commands that it recorded for that buffer.
    """

    def __init__(self, function: _runtime.Function, most_idle: int) -> None:
        self._function = function
        self._most_idle = most_idle
        # Only single operations touch this list: `release` may interrupt any code.
        self._idle: list[tuple[int, _runtime.Buffer]] = []
        self._uploading = ForkSafeLock()

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> DeviceTensor:
        tensor = DeviceTensor.__new__(DeviceTensor)
        tensor.shape, tensor.dtype = shape, dtype
        tensor._memory = self._take(_capacity_for(tensor.nbytes))
        tensor._pool = self
        return tensor

    def buffer_of(self, tensor: DeviceTensor) -> _runtime.Buffer:
        """Moves `tensor` to the device, unless it is there already."""
        with self._uploading:
            if isinstance(values := tensor._memory, np.ndarray):
                buffer = self._function.allocate_buffer(tensor.nbytes)
                buffer.write(values)
                tensor._memory = buffer
                return buffer
            return values

    def release(self, size: int, buffer: _runtime.Buffer) -> None:
        self._idle.append((size, buffer))
        del self._idle[: -self._most_idle]

    def _take(self, size: int) -> _runtime.Buffer:
        for entry in self._idle.copy():
            if entry[0] == size:
                try:
                    self._idle.remove(entry)
                except ValueError:
                    continue  # Another thread took it.
                return entry[1]
        return self._function.allocate_buffer(size)
