"""Where the time of calls goes."""

from typing import Any, Self

from postfuse import _runtime
from postfuse._errors import Error
from postfuse._fork import importing


class Profile:
    """Records the calls that this thread makes to any model in a `with` block.

        with postfuse.Profile() as profile:
            model(x)
        print(profile)

    The first report measures the machine's limits, which takes a moment.
    """

    def __init__(self) -> None:
        self._native: _runtime.Profile | None = None

    def __enter__(self) -> Self:
        self._native = _runtime.Profile()
        return self

    def __exit__(self, *_: object) -> None:
        self._recorded().stop()

    def summary(self, rows: int | None = None) -> str:
        """Returns a table of the kernels that took longest: by default, a screenful."""
        if rows is not None and rows < 1:
            raise Error(f"expected at least 1 row, got {rows}")
        return self._recorded().summary(rows or 0).rstrip("\n")

    def trace(self) -> dict[str, Any]:
        """Returns a Chrome trace for `json.dump`, with the table under `kernels`."""
        with importing:
            import json

        trace: dict[str, Any] = json.loads(self._recorded().trace())
        return trace

    def __str__(self) -> str:
        return self.summary()

    def _recorded(self) -> _runtime.Profile:
        if self._native is None:
            raise Error("the profile has recorded nothing: use it in a `with` block")
        return self._native
