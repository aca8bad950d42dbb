// Clamps and roundings before a cast, which together are a reorder.

#include "Canonicalize/Patterns.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// The least and the greatest value of an integer type. The greatest of a
/// 64-bit type is rounded up, to the first float that saturates.
struct Limits {
  explicit Limits(Type type) {
    int width = type.getIntOrFloatBitWidth();
    low = isUnsigned(type) ? 0 : -std::ldexp(1.0, width - 1);
    high = low + std::ldexp(1.0, width) - 1;
  }

  double low;
  double high;
};

/// Converts the clamped value to `scalarType` with saturation, which stands in
/// for each bound that is not inside the type's range.
Value createSaturation(OpBuilder &builder, CastOp op, const Clamp &clamp,
                       Type scalarType) {
  Limits limits(scalarType);
  Value value = clamp.input;
  auto applyBound = [&](BinaryKind kind, double bound) {
    value = BinaryOp::create(
        builder, op.getLoc(), kind, value,
        createNumber(builder, op.getLoc(), scalarTypeOf(value), bound));
  };
  if (clamp.low > limits.low)
    applyBound(BinaryKind::Max, clamp.low);
  if (clamp.high < limits.high)
    applyBound(BinaryKind::Min, clamp.high);
  return ReorderOp::create(builder, op.getLoc(),
                           withElementType(value, scalarType), value);
}

/// Whether saturating to `type` keeps the clamped values and saves a bound.
bool saturatesTo(const Clamp &clamp, Type type) {
  Limits limits(type);
  return clamp.low >= limits.low && clamp.high <= limits.high &&
         (clamp.low == limits.low || clamp.high == limits.high);
}

/// cast(clamp(x, -128, 127)) : i8 -> reorder(x) : i8
/// cast(clamp(x, 0, 255)) : i8 -> bitcast(reorder(x) : ui8)
LogicalResult raiseIntegerSaturation(CastOp op, PatternRewriter &rewriter) {
  if (holdsFloats(op.getInput()) || holdsFloats(op) ||
      scalarTypeOf(op).isInteger(1) ||
      scalarTypeOf(op).getIntOrFloatBitWidth() >=
          scalarTypeOf(op.getInput()).getIntOrFloatBitWidth())
    return failure();
  Clamp clamp = findClamp(op.getInput());
  if (isUnsigned(scalarTypeOf(op.getInput())))
    clamp.low = std::max(clamp.low, 0.0);

  Type type = scalarTypeOf(op);
  unsigned width = type.getIntOrFloatBitWidth();
  Type otherType = isUnsigned(type) ? rewriter.getIntegerType(width)
                                    : rewriter.getIntegerType(width, false);
  bool keepsType = saturatesTo(clamp, type);
  if (!keepsType && !saturatesTo(clamp, otherType))
    return failure();
  remarkMade(op, "raise-saturation",
             "a clamp and a truncation are a saturating conversion");
  Value result =
      createSaturation(rewriter, op, clamp, keepsType ? type : otherType);
  if (!keepsType)
    result = BitcastOp::create(rewriter, op.getLoc(), op.getType(), result);
  return replaceResult(rewriter, op, result);
}

/// cast(clamp(round(x))) -> reorder(x)
/// cast(round(clamp(x))) -> reorder(x)
///
/// A NaN passes through the clamp, and both conversions turn it into 0.
LogicalResult raiseQuantization(CastOp op, PatternRewriter &rewriter) {
  if (!holdsFloats(op.getInput()) || holdsFloats(op) ||
      scalarTypeOf(op).isInteger(1))
    return failure();
  Clamp clamp = findClamp(op.getInput());
  EltwiseOp round = findEltwise(clamp.input, Algorithm::Round);
  if (!round)
    return failure();
  if (clamp.input == op.getInput())
    clamp = findClamp(round.getInput());
  else if (clamp.low == std::trunc(clamp.low) &&
           clamp.high == std::trunc(clamp.high))
    clamp.input = round.getInput();
  else
    return rewriter.notifyMatchFailure(
        op, "a bound of the clamp has a fraction, which the "
            "cast drops and a reorder would round");
  remarkMade(op, "raise-saturation",
             "rounding to even and a cast are a saturating conversion");
  return replaceResult(rewriter, op,
                       createSaturation(rewriter, op, clamp, scalarTypeOf(op)));
}

/// cast(clamp(x, -448, 448)) : f8E4M3FN -> reorder(x) saturate
LogicalResult raiseFloatSaturation(CastOp op, PatternRewriter &rewriter) {
  auto type = dyn_cast<FloatType>(scalarTypeOf(op));
  if (!type || !holdsFloats(op.getInput()))
    return failure();
  Clamp clamp = findClamp(op.getInput());
  double largest =
      APFloat::getLargest(type.getFloatSemantics()).convertToDouble();
  if (clamp.low != -largest || clamp.high != largest)
    return failure();
  auto reorder =
      ReorderOp::create(rewriter, op.getLoc(), op.getType(), clamp.input);
  reorder.setSaturate(true);
  remarkMade(op, "raise-saturation",
             "the clamp is to the finite range of the result");
  return replaceResult(rewriter, op, reorder);
}

} // namespace

void populateSaturationPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "raise-saturation", raiseIntegerSaturation);
  addPattern(patterns, "raise-saturation", raiseQuantization);
  addPattern(patterns, "raise-saturation", raiseFloatSaturation);
}

} // namespace postfuse::canonicalize
