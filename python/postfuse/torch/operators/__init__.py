"""The translation of each ATen op. Importing a module registers those in it."""

from . import elementwise, indexing, products, reductions, shapes, windows

__all__ = ["elementwise", "indexing", "products", "reductions", "shapes", "windows"]
