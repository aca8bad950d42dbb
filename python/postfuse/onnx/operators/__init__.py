"""The translation of each op. Importing a module registers those in it."""

from . import (
    control,
    elementwise,
    indexing,
    microsoft,
    products,
    quantization,
    recurrent,
    reductions,
    shapes,
)

__all__ = [
    "control",
    "elementwise",
    "indexing",
    "microsoft",
    "products",
    "quantization",
    "recurrent",
    "reductions",
    "shapes",
]
