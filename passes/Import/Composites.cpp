#include "Import/Composites.h"

using namespace mlir;

namespace postfuse::importer {

using enum BinaryKind;

// Moves an inexact quotient one step where rounding toward zero went the other
// way.
Value divideRounding(GraphBuilder &builder, Value lhs, Value rhs, bool upward) {
  Value zero = builder.integer(lhs, 0);
  Value quotient = builder.binary(Div, lhs, rhs);
  Value remainder = builder.binary(Rem, lhs, rhs);
  Value inexact = builder.binary(Ne, remainder, zero);
  Value signs = builder.binary(Xor, remainder, rhs);
  Value moves = builder.binary(And, inexact,
                               builder.binary(upward ? Ge : Lt, signs, zero));
  return builder.binary(upward ? Add : Sub, quotient,
                        builder.cast(moves, getElementTypeOrSelf(lhs)));
}

Value raise(GraphBuilder &builder, Value base, Value exponents) {
  std::optional<APInt> exponent = findInteger(exponents);
  bool isFloat = holdsFloats(base);
  if (!exponent || (!isFloat && exponent->isNegative()))
    fail("expected a constant exponent, at least 0 for integers");
  if (exponent->isZero())
    return builder.broadcast(isFloat ? builder.real(base, 1)
                                     : builder.integer(base, 1),
                             builder.extents.of(base));
  Type element = getElementTypeOrSelf(base);
  // A narrow float would overflow on the way to a negative power.
  if (isFloat && widthOf(base) < 32)
    base = builder.cast(base, builder.getF32Type());
  Value result;
  for (uint64_t bits = exponent->abs().getZExtValue(); bits != 0; bits /= 2) {
    if (bits % 2 != 0)
      result = result ? builder.binary(Mul, result, base) : base;
    base = builder.binary(Mul, base, base);
  }
  if (exponent->isNegative())
    result = builder.binary(Div, builder.real(base, 1), result);
  return builder.cast(result, element);
}

Value copySign(GraphBuilder &builder, Value magnitude, Value sign) {
  unsigned width = widthOf(magnitude);
  auto keep = [&](Value value, const APInt &mask) {
    Value bits = builder.asSignless(value);
    return builder.binary(And, bits, builder.integer(bits, mask));
  };
  Value low = keep(magnitude, APInt::getSignedMaxValue(width));
  Value high = keep(sign, APInt::getSignMask(width));
  return builder.bitcast(builder.binary(Or, low, high),
                         getElementTypeOrSelf(magnitude));
}

// Adds neighbouring fields of bits, doubling their width each time.
Value countOnes(GraphBuilder &builder, Value bits) {
  for (unsigned field = 1; field < widthOf(bits); field *= 2) {
    Value mask = builder.integer(
        bits,
        APInt::getSplat(widthOf(bits), APInt::getLowBitsSet(2 * field, field)));
    Value shifted = builder.shift(ShiftKind::LogicalRight, bits,
                                  builder.integer(bits, field));
    Value low = builder.binary(And, bits, mask);
    bits = builder.binary(Add, low, builder.binary(And, shifted, mask));
  }
  return bits;
}

Value countTrailingZeros(GraphBuilder &builder, Value bits) {
  Value less = builder.binary(Sub, bits, builder.integer(bits, 1));
  Value trailing = builder.binary(And, less, builder.complement(bits));
  Value others = builder.eltwise(Algorithm::LeadingZeros, trailing);
  return builder.binary(Sub, builder.integer(bits, widthOf(bits)), others);
}

Values multiplyExtended(GraphBuilder &builder, Value lhs, Value rhs) {
  Type wide = builder.getIntegerType(2 * widthOf(lhs));
  Value left = builder.cast(lhs, wide);
  Value product = builder.binary(Mul, left, builder.cast(rhs, wide));
  return {product, builder.shift(ShiftKind::LogicalRight, product,
                                 builder.integer(product, widthOf(lhs)))};
}

Value evaluateAffine(GraphBuilder &builder, AffineExpr expression,
                     ValueRange dimensions, ValueRange symbols) {
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return builder.scalar(builder.getI64IntegerAttr(number.getValue()));
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return dimensions[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return symbols[symbol.getPosition()];

  auto binary = cast<AffineBinaryOpExpr>(expression);
  Value lhs = evaluateAffine(builder, binary.getLHS(), dimensions, symbols);
  Value rhs = evaluateAffine(builder, binary.getRHS(), dimensions, symbols);
  AffineExprKind kind = binary.getKind();
  if (kind == AffineExprKind::Add || kind == AffineExprKind::Mul)
    return builder.binary(kind == AffineExprKind::Add ? Add : Mul, lhs, rhs);
  Value quotient =
      divideRounding(builder, lhs, rhs, kind == AffineExprKind::CeilDiv);
  return kind == AffineExprKind::Mod
             ? builder.binary(Sub, lhs, builder.binary(Mul, quotient, rhs))
             : quotient;
}

} // namespace postfuse::importer
