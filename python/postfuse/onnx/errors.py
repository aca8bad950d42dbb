"""What the importer raises."""

from collections.abc import Iterable

from postfuse import Error


class ModelError(Error):
    """The model is malformed, or does not suit the inputs of a call."""


class UnsupportedError(Error):
    """The model is valid, but uses what the graph dialect cannot express."""


class NeedsCallError(Error):
    """Translation can go on only with some extents or inputs of a call fixed."""

    def __init__(self, symbols: Iterable[str] = (), inputs: Iterable[str] = ()):
        self.symbols = frozenset(symbols)
        self.inputs = frozenset(inputs)
        names = ", ".join(map(repr, sorted(self.symbols | self.inputs)))
        super().__init__(f"expected sample inputs, as the shapes depend on {names}")


class NeedsUnrollingError(Exception):
    """Translation has to start again, and settle a loop or a branch as it goes."""

    def __init__(self, node: str):
        super().__init__(node)
        self.node = node


class ReportedError(Exception):
    """A node depends on one that could not be translated, as is already noted."""
