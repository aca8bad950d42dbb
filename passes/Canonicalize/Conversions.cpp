// Conversions that merge or cancel.

#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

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
Value mergeIntoReorder(ReorderOp op, Rewriter &rewriter) {
  if (!maySkipConversion(op))
    return {};
  op.getInputMutable().set(findConverted(op.getInput()));
  return rewriter.made(
      "merge-conversions",
      "the first conversion loses nothing that the second keeps", op);
}

/// cast(widen(x)) -> cast(x)
Value mergeIntoCast(CastOp op, Rewriter &rewriter) {
  Value input = findWidened(op.getInput());
  // A cast to an integer saturates a float, but wraps an integer.
  if (!input ||
      (!holdsFloats(op) && holdsFloats(input) != holdsFloats(op.getInput())))
    return {};
  op.getInputMutable().set(input);
  return rewriter.made("merge-conversions",
                       "the first conversion loses nothing", op);
}

/// bitcast(cast(x)) -> cast(x), on integers
Value mergeIntoBitcast(BitcastOp op, Rewriter &rewriter) {
  auto first = op.getInput().getDefiningOp<CastOp>();
  if (!first || holdsFloats(first.getInput()) || holdsFloats(first) ||
      holdsFloats(op))
    return {};
  return rewriter.made(
      "merge-conversions", "a cast gives the same bits in either signedness",
      CastOp::create(rewriter, op.getType(), first.getInput()));
}

} // namespace

void addConversionRules(RuleSet &rules) {
  rules.add(mergeIntoReorder);
  rules.add(mergeIntoCast);
  rules.add(mergeIntoBitcast);
}

} // namespace postfuse::canonicalize
