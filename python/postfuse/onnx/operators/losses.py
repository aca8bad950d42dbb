"""The losses of a classifier."""

from ..graph import Tensor
from ..idioms import (
    check_range,
    log_softmax,
    look_up,
    squeeze,
    unsqueeze,
    widen,
)
from ..node import Node, Results, translates


def _loss(node: Node, log_probabilities: Tensor) -> Tensor:
    """`log_probabilities` are wide, and have the classes on axis 1."""
    labels = node.indices(1).expect_rank(log_probabilities.rank - 1)
    is_counted = None
    if node.has("ignore_index"):
        is_counted = labels.differs(node.integer("ignore_index"))
        labels = is_counted.select(labels, 0)
    labels = check_range(labels, 0, log_probabilities.shape[1] - 1, "labels")
    losses = -squeeze(log_probabilities.gather(unsqueeze(labels, [1]), 1), [1])
    weights = losses.like(1).broadcast(losses.shape)
    if node.has_input(2):
        weights = look_up(widen(node.input(2, "float").expect_rank(1)), labels, 0)
        losses *= weights
    if is_counted is not None:
        losses, weights = is_counted.select(losses, 0), is_counted.select(weights, 0)

    reduction, axes = (
        node.choice("reduction", "mean", "sum", "none"),
        range(losses.rank),
    )
    if reduction != "none":
        losses = losses.reduce("sum", axes).reshape([])
    if reduction == "mean":
        losses /= weights.reduce("sum", axes).reshape([])
    return losses.cast(node.input().element)


@translates("NegativeLogLikelihoodLoss")
def _negative_log_likelihood(node: Node) -> Tensor:
    return _loss(node, widen(node.input(0, "float")))


@translates("SoftmaxCrossEntropyLoss")
def _softmax_cross_entropy(node: Node) -> Results:
    scores = node.input(0, "float")
    log_probabilities = log_softmax(widen(scores), [1])
    return _loss(node, log_probabilities), log_probabilities.cast(scores.element)
