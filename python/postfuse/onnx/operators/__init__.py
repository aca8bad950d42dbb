"""The translation of each op. Importing a module registers those in it."""

from . import (
    attention,
    control,
    elementwise,
    indexing,
    microsoft,
    products,
    qlinear,
    quantization,
    recurrent,
    reductions,
    scatter,
    shapes,
)

__all__ = [
    "attention",
    "control",
    "elementwise",
    "indexing",
    "microsoft",
    "products",
    "qlinear",
    "quantization",
    "recurrent",
    "reductions",
    "scatter",
    "shapes",
]
