"""Chooses a token from logits."""

import math

import numpy as np

from postfuse import Error
from postfuse._model import Array

#: Sorting a whole vocabulary can take as long as the model, so `top_p` first looks
#: among so many of the likeliest tokens, and then among this many times more.
_FIRST_CANDIDATES, _GROWTH = 64, 8


def _likeliest(values: Array, count: int) -> Array:
    """The places of the `count` greatest values, the greatest first."""
    skipped = max(values.size - count, 0)
    places = np.sort(np.argpartition(values, skipped)[skipped:])
    return places[np.argsort(-values[places], kind="stable")]


class Sampler:
    """Draws tokens. With the same seed it draws the same ones.

    Args:
        temperature: Divides the logits, and 0 takes the likeliest token. The default
            is 1 if any other argument is given, and else 0.
        top_k: Keeps only so many of the likeliest tokens.
        top_p: Of those, keeps the fewest whose chances add up to this.
        seed: Of the random numbers.
    """

    def __init__(
        self,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ):
        if temperature is None:
            temperature = float((top_k, top_p, seed) != (None, None, None))
        if not 0 <= temperature < math.inf:
            raise Error(f"expected a temperature of at least 0, got {temperature}")
        if top_k is not None and top_k < 1:
            raise Error(f"expected a top-k of at least 1, got {top_k}")
        if top_p is not None and not 0 < top_p <= 1:
            raise Error(f"expected a top-p above 0 and at most 1, got {top_p}")
        if seed is not None and seed < 0:
            raise Error(f"expected a seed of at least 0, got {seed}")
        self._temperature, self._top_k, self._top_p = temperature, top_k, top_p
        self._random = np.random.default_rng(seed)

    def __call__(self, logits: Array) -> int:
        logits = np.asarray(logits, np.float32)
        best = int(logits.argmax())
        if not math.isfinite(logits[best]):
            raise Error(f"expected finite logits from the model, got {logits[best]}")
        if self._temperature == 0:
            return best
        tokens = _likeliest(logits, self._top_k) if self._top_k else None
        kept = logits if tokens is None else logits[tokens]
        with np.errstate(over="ignore"):
            weights = np.exp((kept - logits[best]) / np.float64(self._temperature))
        if self._top_p is not None and self._top_p < 1:
            places = self._find_nucleus(weights, self._top_p * weights.sum())
            tokens, weights = (
                places if tokens is None else tokens[places],
                weights[places],
            )
        sums = weights.cumsum()
        drawn = sums.searchsorted(self._random.random() * sums[-1], "right")
        return int(drawn if tokens is None else tokens[drawn])

    @staticmethod
    def _find_nucleus(weights: Array, least: float) -> Array:
        count = _FIRST_CANDIDATES
        while True:
            places = _likeliest(weights, count)
            sums = weights[places].cumsum()
            if sums[-1] >= least or count >= weights.size:
                return places[: sums.searchsorted(least) + 1]
            count *= _GROWTH
