"""The translation of each op. Importing a module registers those in it."""

from . import (
    attention,
    control,
    elementwise,
    group_query,
    indexing,
    microsoft,
    products,
    qlinear,
    quantization,
    recurrent,
    reductions,
    rotary,
    scatter,
    shapes,
)

__all__ = [
    "attention",
    "control",
    "elementwise",
    "group_query",
    "indexing",
    "microsoft",
    "products",
    "qlinear",
    "quantization",
    "recurrent",
    "reductions",
    "rotary",
    "scatter",
    "shapes",
]
