"""Matrix products and attention."""

import math

from postfuse.onnx.elements import F32, U8
from postfuse.onnx.errors import UnsupportedError
from postfuse.onnx.graph import Op, Tensor
from postfuse.onnx.idioms import matmul, positions, row_letters, softmax
from postfuse.onnx.operators.heads import blend, score

from ..site import Operand, Results, Site, translates
from .shapes import before_reshapes


def _multiply(site: Site, left: Tensor, right: Tensor) -> Tensor:
    """The product of two matrices, with the axes that the rows of `left` once had.

    PyTorch flattens the source of a linear layer, and transposes its weights.
    """
    source = before_reshapes(left)
    if source.rank < 2 or source.shape[-1] != left.shape[1]:
        source = left
    letters, op = "kn", right.definition
    if isinstance(op, Op) and op.name == "transpose":
        letters, right = "nk", op.operands[0]
    rows = row_letters(source)
    element = F32 if site.element.is_float else site.element
    return source.inner_product(right, f"{rows}k,{letters}->{rows}n", element)


@translates("mm", "_int_mm")
def _mm(site: Site, left: Tensor, right: Tensor) -> Tensor:
    y = site.tensor(_multiply(site, left, right))
    return y.reshape([left.shape[0], right.shape[1]])


@translates("addmm")
def _addmm(
    site: Site, bias: Tensor, left: Tensor, right: Tensor, beta: Operand, alpha: Operand
) -> Tensor:
    y, shape = _multiply(site, left, right), [left.shape[0], right.shape[1]]
    if alpha != 1:
        y *= site.wide(alpha)
    if beta != 0:
        y = y.reshape(shape) if bias.rank == 2 else y
        y += site.wide(bias) if beta == 1 else site.wide(bias) * site.wide(beta)
    return site.tensor(y).reshape(shape)


@translates("bmm", "mv", "dot")
def _matmul(site: Site, left: Tensor, right: Tensor) -> Tensor:
    # `torch.matmul` flattens the axes of a batch.
    a, b = before_reshapes(left), before_reshapes(right)
    if (
        site.name == "bmm"
        and a.shape[:-2] == b.shape[:-2]
        and (a.shape[-2:], b.shape[-2:]) == (left.shape[1:], right.shape[1:])
    ):
        return matmul(a, b, site.element).reshape([*left.shape[:2], right.shape[2]])
    return matmul(left, right, site.element)


@translates("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    site: Site,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float,
    is_causal: bool,
    mask: Tensor | None,
    scale: float | None,
) -> Results:
    if dropout != 0:
        raise UnsupportedError("random numbers")
    scores = score(query, key, scale)
    if mask is not None:
        scores += mask.cast(F32)
    if is_causal:
        is_seen = positions(scores, 3) <= positions(scores, 2)
        scores = is_seen.select(scores, -math.inf)
    y = blend(softmax(scores, [3]).cast(value.element), value)
    if mask is not None:
        # A query that sees no key gives zeros.
        is_open = mask.differs(-math.inf)
        is_open = is_open & is_seen if is_causal else is_open
        y = is_open.cast(U8).reduce("max", [is_open.rank - 1]).differs(0).select(y, 0)
    return y, None
