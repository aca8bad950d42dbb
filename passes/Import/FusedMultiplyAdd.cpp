// a * b + c with a single rounding. No back end promises a fused instruction,
// so the sum is taken in 64-bit integers.

#include "Import/Composites.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

using enum BinaryKind;

/// A float in parts, each a tensor. Its exponent is biased as a float's is, for
/// a significand that is an integer.
struct Parts {
  Value isNegative;
  Value significand;
  Value exponent;
};

/// Arithmetic on the parts of one float type.
class SoftFloat {
public:
  SoftFloat(GraphBuilder &builder, FloatType type)
      : builder(builder), type(type),
        fractionBits(type.getFPMantissaWidth() - 1),
        signBit(int64_t{1} << (type.getWidth() - 1)),
        bias(1 - APFloat::semanticsMinExponent(type.getFloatSemantics())) {}

  Parts unpack(Value floats);
  Parts multiply(const Parts &a, const Parts &b);
  /// Exact, but for a last bit that stands for all that did not fit.
  Parts add(Parts a, Parts b);
  /// Rounds to even. `parts` must not be zero.
  Value pack(Parts parts);
  Value isZero(const Parts &parts) { return apply(Eq, parts.significand, 0); }

private:
  /// The place of a term's leading one. It leaves room for a carry, a sign, and
  /// a shift that rounds any sum to zero.
  static constexpr int64_t leadingPlace = 60;

  Value constant(int64_t number) {
    return builder.scalar(builder.getI64IntegerAttr(number));
  }
  Value apply(BinaryKind kind, Value lhs, int64_t rhs) {
    return builder.binary(kind, lhs, constant(rhs));
  }
  /// The bits of the float with this exponent and a significand of 0.
  Value startOfBinade(Value exponent) {
    return builder.shift(ShiftKind::Left, apply(Sub, exponent, 1),
                         constant(fractionBits));
  }
  Parts normalize(const Parts &parts, int64_t place);
  Value alignAndSign(const Parts &parts, Value exponent);

  GraphBuilder &builder;
  FloatType type;
  int64_t fractionBits;
  int64_t signBit;
  int64_t bias;
};

} // namespace

Parts SoftFloat::unpack(Value floats) {
  Value bits = builder.cast(builder.asSignless(floats), builder.getI64Type());
  Value magnitude = apply(And, bits, signBit - 1);
  Value exponent = apply(
      Max, builder.shift(ShiftKind::Right, magnitude, constant(fractionBits)),
      1);
  return {apply(Lt, bits, 0),
          builder.binary(Sub, magnitude, startOfBinade(exponent)), exponent};
}

Parts SoftFloat::multiply(const Parts &a, const Parts &b) {
  return {builder.binary(Xor, a.isNegative, b.isNegative),
          builder.binary(Mul, a.significand, b.significand),
          apply(Sub, builder.binary(Add, a.exponent, b.exponent),
                bias + fractionBits)};
}

Parts SoftFloat::normalize(const Parts &parts, int64_t place) {
  Value zeros = builder.eltwise(Algorithm::LeadingZeros, parts.significand);
  Value amount = apply(Sub, zeros, 63 - place);
  return {parts.isNegative,
          builder.shift(ShiftKind::Left, parts.significand, amount),
          builder.binary(Sub, parts.exponent, amount)};
}

Value SoftFloat::alignAndSign(const Parts &parts, Value exponent) {
  Value amount = builder.binary(Sub, exponent, parts.exponent);
  Value kept = builder.shift(ShiftKind::Right, parts.significand, amount);
  Value isInexact = builder.binary(
      Ne, builder.shift(ShiftKind::Left, kept, amount), parts.significand);
  kept =
      builder.binary(Or, kept, builder.cast(isInexact, builder.getI64Type()));
  return builder.select(parts.isNegative,
                        builder.eltwise(Algorithm::Negate, kept), kept);
}

Parts SoftFloat::add(Parts a, Parts b) {
  a = normalize(a, leadingPlace);
  b = normalize(b, leadingPlace);
  Value exponent = builder.binary(Max, a.exponent, b.exponent);
  Value first = alignAndSign(a, exponent);
  Value sum = builder.binary(Add, first, alignAndSign(b, exponent));
  return {apply(Lt, sum, 0), builder.eltwise(Algorithm::Abs, sum), exponent};
}

Value SoftFloat::pack(Parts parts) {
  parts = normalize(parts, leadingPlace + 1);
  Value exponent = apply(
      Max, apply(Add, parts.exponent, leadingPlace + 1 - fractionBits), 1);
  Value rounded = builder.shift(ShiftKind::Right, parts.significand,
                                builder.binary(Sub, exponent, parts.exponent),
                                graph::Rounding::HalfEven);
  // After the largest float comes what an overflow gives.
  APInt largest =
      APFloat::getLargest(type.getFloatSemantics()).bitcastToAPInt();
  Value magnitude =
      apply(Min, builder.binary(Add, startOfBinade(exponent), rounded),
            largest.getSExtValue() + 1);
  Value bits = builder.select(parts.isNegative, apply(Or, magnitude, signBit),
                              magnitude);
  return builder.bitcast(
      builder.cast(bits, builder.getIntegerType(type.getWidth())), type);
}

Value fusedMultiplyAdd(GraphBuilder &builder, Value a, Value b, Value c) {
  SoftFloat soft(builder, cast<FloatType>(getElementTypeOrSelf(a)));
  Parts first = soft.unpack(a);
  Parts product = soft.multiply(first, soft.unpack(b));
  Parts sum = soft.add(product, soft.unpack(c));

  // Rounding twice does no harm where the product or the sum is zero, or where
  // a factor is not finite.
  Value twice = builder.binary(Add, builder.binary(Mul, a, b), c);
  Value vanishes = soft.isZero(product);
  vanishes = builder.binary(Or, vanishes, soft.isZero(sum));
  Value result = builder.select(vanishes, twice, soft.pack(sum));
  result = builder.select(builder.isFinite(c), result, c);
  for (Value factor : {a, b})
    result = builder.select(builder.isFinite(factor), result, twice);
  return result;
}

} // namespace postfuse::importer
