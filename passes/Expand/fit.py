#!/usr/bin/env python3
"""Fits the polynomials of the expansions, and prints them with their errors.

Each is a weighted minimax fit. Coefficients are rounded to f32 one at a time,
lowest power first, and the rest are fitted again to make up for it.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray

Values = NDArray[np.floating]
Function = Callable[[Values], Values]

erf: Function = np.vectorize(math.erf)
erfc: Function = np.vectorize(math.erfc)


def minimax(basis: Values, target: Values) -> Values:
    """Lawson's algorithm: least squares that keeps stressing the worst points."""
    stress = np.ones_like(target)
    for _ in range(300):
        root = np.sqrt(stress)
        solution = np.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        stress *= np.abs(basis @ solution - target)
        stress /= stress.sum()
    return solution


def fit(
    name: str,
    terms: int,
    interval: tuple[float, float],
    function: Function,
    weight: Function,
    squared: bool = False,
) -> None:
    """Minimizes weight(x) * |P(x) - function(x)|, or the same for P(x^2)."""
    low, high = interval
    nodes = np.cos(np.pi * (np.arange(400) + 0.5) / 400)
    x = (low + high + (high - low) * nodes) / 2
    basis = (
        polynomial.polyvander(x * x if squared else x, terms - 1) * weight(x)[:, None]
    )
    residual = function(x) * weight(x)
    coefficients = []
    for power in range(terms):
        coefficients.append(np.float32(minimax(basis[:, power:], residual)[0]))
        residual -= basis[:, power] * float(coefficients[-1])
    listed = ", ".join(f"{c!s}F" for c in coefficients)
    print(f"{name} (error {np.abs(residual).max():.1e}): {listed}")


def normal(x: Values) -> Values:
    return erfc(-x / math.sqrt(2)) / 2


def scaled_erfc(x: Values) -> Values:
    return (1 + 2 * x) * np.exp(x * x) * erfc(x)


def main() -> None:
    ln2, around_one = math.log(2), (math.sqrt(0.5) - 1, math.sqrt(2) - 1)
    fit(
        "expm1",
        5,
        (-ln2 / 2, ln2 / 2),
        lambda x: (np.expm1(x) - x) / x**2,
        lambda x: x**2 / np.abs(np.expm1(x)),
    )
    for name, terms in ("exp2", 6), ("gelu_tanh", 5):
        fit(
            name,
            terms,
            (-0.5, 0.5),
            lambda x: np.expm1(x * ln2) / x,
            lambda x: np.abs(x) / 2**x,
        )
    fit(
        "log",
        8,
        around_one,
        lambda x: (np.log1p(x) - x) / x**2,
        lambda x: x**2 / np.abs(np.log1p(x)),
    )
    fit(
        "soft_relu",
        9,
        (0.001, 1),
        lambda x: (np.log1p(x) - x) / x**2,
        lambda x: x**2 / np.log1p(x),
    )
    fit(
        "pow",
        3,
        (0.001, 3 - math.sqrt(8)),
        lambda x: 2 / ln2 * (np.arctanh(x) - x) / x**3,
        lambda x: x**2 * ln2 / 2,
        squared=True,
    )
    fit(
        "tanh",
        7,
        (0.001, 0.9),
        lambda x: (np.tanh(x) - x) / x**3,
        lambda x: x**3 / np.tanh(x),
        squared=True,
    )
    fit(
        "erf",
        9,
        (0.001, 4),
        lambda x: np.log(erfc(x)) / x + 1,
        lambda x: x * erfc(x) / erf(x),
    )
    fit(
        "gelu_erf",
        8,
        (-8, 0),
        lambda x: normal(x) ** 0.125 / (x + 8),
        lambda x: (
            8
            * (x + 8)
            * normal(x) ** 0.875
            / np.sqrt(np.maximum(normal(x), normal(np.array(-3.0))))
        ),
    )
    fit(
        "sin",
        4,
        (0.001, 1),
        lambda x: (np.sin(x) - x) / x**3,
        lambda x: x**3 / np.sin(x),
        squared=True,
    )
    fit(
        "cos",
        4,
        (0.001, 1),
        lambda x: (np.cos(x) - 1) / x**2,
        lambda x: x**2 / np.cos(x),
        squared=True,
    )
    fit(
        "atan",
        8,
        (0.001, 1),
        lambda x: (np.arctan(x) - x) / x**3,
        lambda x: x**3 / np.arctan(x),
        squared=True,
    )
    fit(
        "asin",
        5,
        (0.001, 0.5),
        lambda x: (np.arcsin(x) - x) / x**3,
        lambda x: x**3 / np.arcsin(x),
        squared=True,
    )
    fit(
        "sinh",
        4,
        (0.001, 1.5),
        lambda x: (np.sinh(x) - x) / x**3,
        lambda x: x**3 / np.sinh(x),
        squared=True,
    )
    fit(
        "erfc",
        10,
        (0, 0.84),
        lambda q: (scaled_erfc(2 * q / (1 - q)) - 1) / q,
        lambda q: q / scaled_erfc(2 * q / (1 - q)),
    )


if __name__ == "__main__":
    main()
