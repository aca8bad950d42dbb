"""The one exception of the package."""


class Error(Exception):
    """A source, a module file or a tensor that postfuse cannot take, and why."""

    __module__ = "postfuse"
