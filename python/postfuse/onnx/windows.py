"""The dialect's ops that slide a window, and the extents of their results."""

from collections.abc import Sequence
from dataclasses import dataclass

from .assumptions import Assumptions
from .elements import Element
from .errors import ModelError, UnsupportedError
from .extents import Extent, describe, fixed, terms_of
from .graph import Op, Tensor

#: The dialect's limits.
_MAX_SPATIAL_AXES = 3
_MAX_NUMBER = 1 << 28


@dataclass(frozen=True)
class Window:
    """How a window slides along one axis, which has the padding `low` and `high`."""

    size: int
    stride: int = 1
    dilation: int = 1
    low: int = 0
    high: int = 0

    def __post_init__(self) -> None:
        for name, number in vars(self).items():
            least = -_MAX_NUMBER if name in ("low", "high") else 1
            if not least <= number <= _MAX_NUMBER:
                raise ModelError(
                    f"expected a window's {name} from {least} to {_MAX_NUMBER}, "
                    f"got {number}"
                )

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def count_in(self, assume: Assumptions, extent: Extent) -> Extent:
        """How many windows fit. The op itself checks a dynamic extent."""
        room = extent + self.low + self.high - self.span
        if isinstance(room, int) and room < 0:
            raise ModelError(
                f"expected room for a window that spans {self.span}, got the extent "
                f"{extent} and the padding {self.low} and {self.high}"
            )
        whole = dict(terms_of(room)).get((), 0) // self.stride
        return assume.divide(room - whole * self.stride, self.stride) + whole + 1

    def spread(self, extent: Extent) -> Extent:
        """The extent that a transposed convolution makes of `extent`."""
        whole = (extent - 1) * self.stride + self.span
        result = whole - self.low - self.high
        if isinstance(result, int) and (result < 1 or extent == 0):
            raise ModelError(
                f"expected the padding {self.low} and {self.high} to leave some of "
                f"the {whole} results that the extent {extent} gives"
            )
        return result


def spatial_extents(x: Tensor) -> Sequence[Extent]:
    if x.rank < 3:
        raise ModelError(
            f"expected a batch, channels and spatial axes, got {describe(x.shape)}"
        )
    if x.rank - 2 > _MAX_SPATIAL_AXES:
        raise UnsupportedError(f"more than {_MAX_SPATIAL_AXES} spatial axes")
    return x.shape[2:]


def _format(windows: Sequence[Window]) -> str:
    """The lists that differ from their defaults."""
    keywords = {
        "strides": "stride",
        "dilations": "dilation",
        "low": "low",
        "high": "high",
    }
    text = ""
    for keyword, field in keywords.items():
        numbers = [getattr(window, field) for window in windows]
        if set(numbers) != {getattr(Window(1), field)}:
            text += f" {keyword} {numbers}"
    return text


def _count_all(x: Tensor, first: int, windows: Sequence[Window]) -> list[Extent]:
    pairs = zip(windows, x.shape[first:], strict=False)
    return [window.count_in(x.graph.assume, extent) for window, extent in pairs]


def unfold(x: Tensor, first: int, windows: Sequence[Window], fill: float) -> Tensor:
    """The windows on the axes from `first` on, followed by axes for their taps."""
    counts, sizes = _count_all(x, first, windows), [window.size for window in windows]
    for axis, window in enumerate(windows, first):
        x = x.pad(axis, window.low, window.high, fill)
    steps = _format([Window(w.size, w.stride, w.dilation) for w in windows])
    shape = [*x.shape[:first], *counts, *sizes, *x.shape[first + len(windows) :]]
    op = Op("window", f"{{0}} axis {first} sizes {sizes}{steps}", [x])
    return x.graph.add(op, x.element, shape)


def pool(
    kind: str, x: Tensor, windows: Sequence[Window], count_padding: bool = False
) -> Tensor:
    syntax = f"{kind} {{0}} sizes {[window.size for window in windows]}"
    syntax += _format(windows) + " count_padding" * count_padding
    shape = [*x.shape[:2], *_count_all(x, 2, windows)]
    return x.graph.add(Op("pool", syntax, [x]), x.element, shape)


def convolution(
    x: Tensor,
    weights: Tensor,
    windows: Sequence[Window],
    element: Element,
    groups: int,
    is_transposed: bool = False,
    **parameters: Tensor | None,
) -> Tensor:
    """A parameter of the weights, or a bias, has one element or one per output."""
    assume = x.graph.assume
    what = f"the channels of {describe(x.shape)} and {describe(weights.shape)}"
    what += f" in {groups} groups" * (groups > 1)
    if groups > 1 or is_transposed:
        for extent in x.shape[1], *weights.shape:
            fixed(extent)
    assume.split(weights.shape[0], groups, "the number of groups")
    if is_transposed:
        assume.unify(x.shape[1], weights.shape[0], what)
        outputs = weights.shape[1] * groups
        counts = [w.spread(n) for w, n in zip(windows, x.shape[2:], strict=True)]
    else:
        assume.unify(x.shape[1], weights.shape[1] * groups, what)
        outputs, counts = weights.shape[0], _count_all(x, 2, windows)

    given = {}
    for name, tensor in parameters.items():
        if tensor is not None:
            is_single = name.startswith("source") or tensor.size == 1
            given[name] = tensor.reshape([] if is_single else [outputs])
    syntax = "{0}, {1}" + " transposed" * is_transposed + _format(windows)
    syntax += f" groups {groups}" * (groups > 1)
    op = Op("convolution", syntax, [x, weights], given)
    return x.graph.add(op, element, [x.shape[0], outputs, *counts])
