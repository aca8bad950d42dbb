"""`Pack` and `Unpack`: codes in groups, whose bits run on from word to word."""

from dataclasses import dataclass

from ..elements import I64, U8, U32, Element
from ..errors import ModelError
from ..extents import Extent
from ..graph import Tensor
from ..idioms import merge_axes, move_axis, replace_axis, squeeze, take, unsqueeze
from ..node import Node, translates


@dataclass(frozen=True)
class _Code:
    """A group of `digits` codes is one number in the base `radix`."""

    radix: int
    digits: int

    @property
    def group_bits(self) -> int:
        return int(self.radix**self.digits - 1).bit_length()


def _read_code(node: Node) -> _Code:
    if node.has("bits"):
        code = _Code(1 << min(node.positive("bits"), 9), 1)
    else:
        code = _Code(node.integer("radix"), min(node.positive("group_size"), 64))
    if not 2 <= code.radix <= 256 or code.radix**code.digits >= 1 << 63:
        raise ModelError("expected codes of 1 to 8 bits, in groups of under 63 bits")
    return code


def _word_bits(element: Element) -> int:
    if element not in (U8, U32):
        raise ModelError(f"expected words of uint8 or uint32, got {element}")
    return element.bits


def _join(x: Tensor, radix: int, digits: int) -> Tensor:
    """Reads each run of `digits` along the last axis as a number, low digit first."""
    last = x.rank - 1
    count = x.graph.assume.divide_up(x.shape[last], digits)
    whole = x.pad(last, 0, count * digits - x.shape[last])
    weights = x.graph.constant([radix**at for at in range(digits)], I64)
    terms = replace_axis(whole, last, count, digits) * weights
    return squeeze(terms.reduce("sum", [last + 1]), [last + 1])


def _separate(
    x: Tensor, radix: int, digits: int, count: Extent | None = None
) -> Tensor:
    """The inverse of `_join`, of which the first `count` digits are kept."""
    last = x.rank - 1
    weights = x.graph.constant([radix**at for at in range(digits)], I64)
    y = merge_axes((unsqueeze(x, [x.rank]) / weights).binary("rem", radix), last)
    return y if count is None else take(y, last, 0, count)


@translates("Pack")
def _pack(node: Node) -> Tensor:
    x, code = node.input(0, "unsigned"), _read_code(node)
    axis, element = node.axis(x.rank, -1), node.element("output_type", U8)
    groups = _join(move_axis(x, axis, x.rank - 1).cast(I64), code.radix, code.digits)
    words = _join(_separate(groups, 2, code.group_bits), 2, _word_bits(element))
    return move_axis(words.cast(element), x.rank - 1, axis)


@translates("Unpack")
def _unpack(node: Node) -> Tensor:
    x, code = node.input(0, "unsigned"), _read_code(node)
    axis, word_bits = node.axis(x.rank, -1), _word_bits(x.element)
    (count,) = node.extents(1)
    used = node.assume.divide_up(count, code.digits) * code.group_bits
    expected = node.assume.divide_up(used, word_bits)
    node.assume.unify(x.shape[axis], expected, f"axis {axis} and the words for {count}")
    bits = _separate(move_axis(x, axis, x.rank - 1).cast(I64), 2, word_bits, used)
    codes = _separate(_join(bits, 2, code.group_bits), code.radix, code.digits, count)
    return move_axis(codes.cast(U8), x.rank - 1, axis)
