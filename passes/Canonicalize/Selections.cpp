// ReLU and its relatives, from selects and from min and max.

#include "Canonicalize/Patterns.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// A select on the order of `input` and `threshold`, in one orientation.
struct Selection {
  Value input;
  Value threshold;
  /// What is picked where the input is the smaller, and the larger, of the two.
  Value below;
  Value above;
  /// One of those, picked where the two are equal.
  Value tie;
  /// One of those, picked where either is NaN.
  Value unordered;
};

std::optional<Selection> findSelection(SelectOp op) {
  auto comparison = op.getCondition().getDefiningOp<BinaryOp>();
  if (!comparison)
    return std::nullopt;
  BinaryKind kind = comparison.getKind();
  bool isLess = kind == BinaryKind::Lt || kind == BinaryKind::Le;
  if (!isLess && kind != BinaryKind::Gt && kind != BinaryKind::Ge)
    return std::nullopt;
  bool isStrict = kind == BinaryKind::Lt || kind == BinaryKind::Gt;
  Selection selection{.input = comparison.getLhs(),
                      .threshold = comparison.getRhs(),
                      .below = op.getOnTrue(),
                      .above = op.getOnFalse(),
                      .tie = isStrict ? op.getOnFalse() : op.getOnTrue(),
                      .unordered = op.getOnFalse()};
  bool isFlipped =
      findSplat(selection.input) || shapeOf(selection.input) != shapeOf(op);
  if (isFlipped)
    std::swap(selection.input, selection.threshold);
  if (isLess == isFlipped)
    std::swap(selection.below, selection.above);
  if (shapeOf(selection.input) != shapeOf(op))
    return std::nullopt;
  return selection;
}

/// Whether the two are one value, or splats that compare equal.
bool areEqual(Value lhs, Value rhs) {
  std::optional<double> number = findNumber(lhs);
  return lhs == rhs || (number && number == findNumber(rhs));
}

/// Why a select between a float and `bound` is not their minimum or maximum.
std::optional<StringRef> whyNotExtremum(const Selection &selection, Value bound,
                                        bool isMax) {
  std::optional<double> number = findNumber(bound);
  if (!number || std::isnan(*number) || selection.unordered != selection.input)
    return "the select can drop a NaN, which min, max and relu keep";
  bool boundWinsTie = isMax != std::signbit(*number);
  if (*number == 0 && boundWinsTie != (selection.tie == bound))
    return "the select picks another zero than min, max and relu, for which -0 "
           "is less than +0";
  return std::nullopt;
}

/// select(x <= c, c, x) -> max(x, c)
LogicalResult raiseExtremum(SelectOp op, PatternRewriter &rewriter) {
  std::optional<Selection> selection = findSelection(op);
  if (!selection)
    return failure();
  Value input = selection->input;
  bool isMax = selection->above == input;
  Value bound = isMax ? selection->below : selection->above;
  if ((!isMax && selection->below != input) ||
      !areEqual(bound, selection->threshold))
    return failure();
  if (holdsFloats(op))
    if (auto reason = whyNotExtremum(*selection, bound, isMax))
      return rewriter.notifyMatchFailure(op, *reason);
  BinaryKind kind = isMax ? BinaryKind::Max : BinaryKind::Min;
  remarkMade(op, "raise-extremum",
             "compare and select are a " + stringifyEnum(kind));
  return replaceResult(rewriter, op,
                       BinaryOp::create(rewriter, op.getLoc(), op.getType(),
                                        kind, input, bound));
}

/// The other factor, if `product` multiplies `input`; else null.
Value findSlope(Value product, Value input) {
  if (BinaryOp multiply = findBinary(product, BinaryKind::Mul))
    for (auto [factor, slope] : bothOrders(multiply))
      if (factor == input)
        return slope;
  return {};
}

/// select(x > 0, x, x * c) -> relu(x) alpha c
/// select(x >= 0, x, x * w) -> prelu(x, w)
LogicalResult raiseLeakyRelu(SelectOp op, PatternRewriter &rewriter) {
  std::optional<Selection> selection = findSelection(op);
  if (!selection || !computesInF32(op) ||
      selection->above != selection->input ||
      findNumber(selection->threshold) != 0)
    return failure();
  Value input = selection->input;
  Value slope = findSlope(selection->below, input);
  if (!slope)
    return failure();
  // The two ops differ in whether they multiply a zero, which a positive slope
  // leaves as it is.
  std::optional<double> alpha = findNumber(slope);
  if (alpha && std::isfinite(*alpha) && *alpha > 0) {
    remarkMade(op, "raise-relu",
               "compare, multiply and select are a leaky relu");
    return replaceResult(rewriter, op,
                         EltwiseOp::create(rewriter, op.getLoc(),
                                           Algorithm::Relu, input, *alpha));
  }
  if (selection->tie != input)
    return rewriter.notifyMatchFailure(
        op, "the select multiplies a zero by a slope that is not "
            "known to be positive, and prelu does not");
  remarkMade(op, "raise-relu", "compare, multiply and select are a prelu");
  return replaceResult(rewriter, op,
                       BinaryOp::create(rewriter, op.getLoc(), op.getType(),
                                        BinaryKind::Prelu, input, slope));
}

/// max(x, +0) -> relu(x)
LogicalResult raiseRelu(BinaryOp op, PatternRewriter &rewriter) {
  auto max = findSplatOperation(findBinary(op, BinaryKind::Max));
  if (!max || max->number != 0 || scalarTypeOf(op).isInteger(1) ||
      scalarTypeOf(op).isF64())
    return failure();
  if (std::signbit(max->number))
    return rewriter.notifyMatchFailure(
        op, "the maximum is with -0, and relu gives +0");
  remarkMade(op, "raise-relu", "a maximum with 0 is a relu");
  return replaceResult(
      rewriter, op,
      EltwiseOp::create(rewriter, op.getLoc(), Algorithm::Relu, max->input));
}

/// min(max(x, a), b) -> clip(x) alpha a beta b
///
/// Integers keep their min and max: a clip would take them through `f32`.
LogicalResult raiseClip(BinaryOp op, PatternRewriter &rewriter) {
  if (!computesInF32(op))
    return failure();
  Clamp clamp = findClamp(op);
  if (std::isinf(clamp.low) || std::isinf(clamp.high))
    return failure();
  remarkMade(op, "raise-clip", "a lower and an upper bound are a clip");
  return replaceResult(rewriter, op,
                       EltwiseOp::create(rewriter, op.getLoc(), Algorithm::Clip,
                                         clamp.input, clamp.low, clamp.high));
}

} // namespace

void populateSelectionPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "raise-extremum", raiseExtremum);
  addPattern(patterns, "raise-relu", raiseLeakyRelu);
  addPattern(patterns, "raise-clip", raiseClip);
  addPattern(patterns, "raise-relu", raiseRelu);
}

} // namespace postfuse::canonicalize
