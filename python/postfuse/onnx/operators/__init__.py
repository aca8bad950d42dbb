"""The translation of each op. Importing a module registers those in it."""

from collections.abc import Callable
from importlib import import_module

from postfuse._fork import importing

from ..node import TRANSLATORS, Node, Results

#: To import all takes longer than to translate a small model. So each is imported
#: only if those before it lack an op, and the ones that most models need come first.
MODULES = (
    "elementwise",
    "shapes",
    "products",
    "reductions",
    "convolution",
    "indexing",
    "quantization",
    "microsoft",
    "attention",
    "group_query",
    "rotary",
    "scatter",
    "qlinear",
    "resize",
    "control",
    "recurrent",
    "scans",
    "sequences",
    "classical",
    "grids",
    "losses",
    "packing",
    "state_space",
)


def find_translator(domain: str, op_type: str) -> Callable[[Node], Results] | None:
    # The table may have the first ops of a module that another thread is importing.
    with importing:
        for module in MODULES:
            if (domain, op_type) in TRANSLATORS:
                break
            import_module(f".{module}", __name__)
        return TRANSLATORS.get((domain, op_type))
