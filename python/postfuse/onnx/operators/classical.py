"""The dense ops of `ai.onnx.ml`, in which scikit-learn's pipelines are written.

Features lie along the last axis, and most of these ops compute in f32.
"""

import math

from ..elements import F32, I64, Element
from ..errors import ModelError, UnsupportedError
from ..graph import Tensor
from ..idioms import (
    along,
    look_up,
    resolve_indices,
    softmax,
    squeeze,
    take,
    unsqueeze,
)
from ..node import CLASSICAL, Node, Results, translates
from ..protos import AttributeProto
from .reductions import find_extreme


def _numbers(node: Node, name: str, element: Element = F32) -> Tensor:
    kind = AttributeProto.FLOATS if element.is_float else AttributeProto.INTS
    return node.graph.constant(node.attribute(name, kind), element)


def _per_feature(node: Node, name: str, x: Tensor) -> Tensor:
    numbers = _numbers(node, name, F32 if x.element.is_float else I64)
    return along(numbers.cast(x.element), x.rank - 1, x)


def _rows(x: Tensor) -> Tensor:
    """A vector is one row."""
    return (unsqueeze(x, [0]) if x.expect_rank(1, 2).rank == 1 else x).cast(F32)


@translates("Scaler", domain=CLASSICAL)
def _scaler(node: Node) -> Tensor:
    x = node.input().cast(F32)
    return (x - _per_feature(node, "offset", x)) * _per_feature(node, "scale", x)


@translates("Binarizer", domain=CLASSICAL)
def _binarizer(node: Node) -> Tensor:
    x = node.input()
    return (x.cast(F32) > node.number("threshold", 0)).cast(x.element)


@translates("Imputer", domain=CLASSICAL)
def _imputer(node: Node) -> Tensor:
    x = node.input()
    of_floats = node.number("replaced_value_float", 0)
    of_integers = node.integer("replaced_value_int64", 0)
    missing = of_floats if x.element.is_float else of_integers
    is_missing = x.differs(x) if math.isnan(missing) else x.equals(missing)
    name = "imputed_value_floats" if x.element.is_float else "imputed_value_int64s"
    return is_missing.select(_per_feature(node, name, x), x)


@translates("Normalizer", domain=CLASSICAL)
def _normalizer(node: Node) -> Tensor:
    x = node.input().expect_rank(1, 2).cast(F32)
    match node.choice("norm", "MAX", "L1", "L2"):
        case "MAX":
            norm = x.reduce("max", [x.rank - 1])
        case "L1":
            norm = x.eltwise("abs").reduce("sum", [x.rank - 1])
        case _:
            norm = x.eltwise("square").reduce("sum", [x.rank - 1]).eltwise("sqrt")
    return norm.equals(0).select(x, x / norm)


@translates("ArrayFeatureExtractor", domain=CLASSICAL)
def _array_feature_extractor(node: Node) -> Tensor:
    x, indices = node.input(), node.indices(1)
    if x.rank == 1:
        x = unsqueeze(x, [0])
    chosen = resolve_indices(indices.reshape([indices.size]), x.shape[-1])
    return look_up(x, chosen, x.rank - 1)


@translates("FeatureVectorizer", domain=CLASSICAL)
def _feature_vectorizer(node: Node) -> Tensor:
    parts = []
    for x, width in zip(node.inputs(), node.integers("inputdimensions"), strict=True):
        kept = node.assume.minimum(_rows(x).shape[1], width)
        parts.append(take(_rows(x), 1, 0, kept).pad(1, 0, width - kept))
    return node.graph.concat(parts, 1)


@translates("OneHotEncoder", domain=CLASSICAL)
def _one_hot_encoder(node: Node) -> Tensor:
    if node.has("cats_strings"):
        raise UnsupportedError("strings")
    node.support_only(zeros=1)
    x = node.input().cast(I64)
    return unsqueeze(x, [x.rank]).equals(_numbers(node, "cats_int64s", I64)).cast(F32)


def _linear_scores(node: Node, targets: int) -> Tensor:
    x = _rows(node.input())
    weights = _numbers(node, "coefficients").reshape([targets, x.shape[1]])
    bias = _numbers(node, "intercepts") if node.has("intercepts") else None
    return x.inner_product(weights, "mk,nk->mn", F32, bias=bias)


def _transform(node: Node, scores: Tensor) -> Tensor:
    match name := node.text("post_transform", "NONE"):
        case "NONE":
            return scores
        case "LOGISTIC":
            return scores.eltwise("logistic")
        case "SOFTMAX":
            return softmax(scores, [1])
    raise UnsupportedError(f"the transform {name!r}")


@translates("LinearRegressor", domain=CLASSICAL)
def _linear_regressor(node: Node) -> Tensor:
    return _transform(node, _linear_scores(node, node.positive("targets", 1)))


@translates("LinearClassifier", domain=CLASSICAL)
def _linear_classifier(node: Node) -> Results:
    if node.has("classlabels_strings"):
        raise UnsupportedError("strings")
    # This says how the coefficients were fitted.
    node.ignore("multi_class")
    labels = node.attribute("classlabels_ints", AttributeProto.INTS)
    if len(labels) < 2:
        raise ModelError(f"expected at least 2 classes, got {len(labels)}")
    if len(node.attribute("intercepts", AttributeProto.FLOATS, [])) == 1:
        raise UnsupportedError("one score for two classes")
    scores = _linear_scores(node, len(labels))
    best = squeeze(find_extreme(scores, "max", 1), [1])
    return look_up(node.graph.constant(labels, I64), best, 0), _transform(node, scores)
