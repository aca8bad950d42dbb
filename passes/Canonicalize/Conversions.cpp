// Conversions that merge or cancel.

#include "Canonicalize/Patterns.h"
#include "Graph/Functions.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// Whether `op` gives the same results from the input of the conversion before
/// it.
bool maySkipConversion(ReorderOp op) {
  Value middle = op.getInput();
  // Zero points are subtracted exactly from integers, and in `f32` otherwise.
  if (Value input = findWidened(middle))
    return !op.hasParameters() || holdsFloats(input) == holdsFloats(middle);
  // Saturating to a wider integer first changes nothing.
  return middle.getDefiningOp<ReorderOp>() && findConverted(middle) &&
         !op.hasParameters() && !holdsFloats(middle) && !holdsFloats(op) &&
         !scalarTypeOf(op).isInteger(1) &&
         isWidening(scalarTypeOf(op), scalarTypeOf(middle));
}

/// reorder(widen(x)) -> reorder(x)
LogicalResult mergeIntoReorder(ReorderOp op, PatternRewriter &rewriter) {
  if (!maySkipConversion(op))
    return failure();
  rewriter.modifyOpInPlace(
      op, [&] { op.getInputMutable().set(findConverted(op.getInput())); });
  remarkMade(op, "merge-conversions",
             "the first conversion loses nothing that the second keeps");
  return success();
}

/// cast(widen(x)) -> cast(x)
LogicalResult mergeIntoCast(CastOp op, PatternRewriter &rewriter) {
  Value input = findWidened(op.getInput());
  // A cast to an integer saturates a float, but wraps an integer.
  if (!input ||
      (!holdsFloats(op) && holdsFloats(input) != holdsFloats(op.getInput())))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().set(input); });
  remarkMade(op, "merge-conversions", "the first conversion loses nothing");
  return success();
}

/// bitcast(cast(x)) -> cast(x), on integers
LogicalResult mergeIntoBitcast(BitcastOp op, PatternRewriter &rewriter) {
  auto first = op.getInput().getDefiningOp<CastOp>();
  if (!first || holdsFloats(first.getInput()) || holdsFloats(first) ||
      holdsFloats(op))
    return failure();
  remarkMade(op, "merge-conversions",
             "a cast gives the same bits in either signedness");
  return replaceResult(
      rewriter, op,
      CastOp::create(rewriter, op.getLoc(), op.getType(), first.getInput()));
}

/// f64(x) < c -> x < c, if the type of `x` holds the number
LogicalResult narrowComparison(BinaryOp op, PatternRewriter &rewriter) {
  std::optional<SplatOperation> comparison = findSplatOperation(op);
  if (!comparison || !isComparison(op.getKind()) ||
      !scalarTypeOf(op.getLhs()).isF64())
    return failure();
  Value narrow = stripWidenings(comparison->input);
  Type type = scalarTypeOf(narrow);
  if (type.isF64() ||
      FloatAttr::get(type, comparison->number).getValueAsDouble() !=
          comparison->number)
    return failure();
  Value number = createNumber(rewriter, op.getLoc(), type, comparison->number);
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(comparison->isNumberFirst, narrow);
    op->setOperand(!comparison->isNumberFirst, number);
  });
  remarkMade(op, "narrow-comparison", "neither side needs f64");
  return success();
}

} // namespace

void populateConversionPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "narrow-comparison", narrowComparison);
  addPattern(patterns, "merge-conversions", mergeIntoReorder);
  addPattern(patterns, "merge-conversions", mergeIntoCast);
  addPattern(patterns, "merge-conversions", mergeIntoBitcast);
}

} // namespace postfuse::canonicalize
