// The arith and math dialects, whose scalar and tensor forms translate alike.

#include "Import/Composites.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {

using enum BinaryKind;

static std::optional<Algorithm> findAlgorithm(Operation *op) {
  using enum Algorithm;
  return StringSwitch<std::optional<Algorithm>>(op->getName().getStringRef())
      .Case("arith.negf", Negate)
      .Case("math.absf", Abs)
      .Case("math.absi", Abs)
      .Case("math.acos", Acos)
      .Case("math.acosh", Acosh)
      .Case("math.asin", Asin)
      .Case("math.asinh", Asinh)
      .Case("math.atan", Atan)
      .Case("math.atanh", Atanh)
      .Case("math.cbrt", Cbrt)
      .Case("math.ceil", Ceil)
      .Case("math.cos", Cos)
      .Case("math.cosh", Cosh)
      .Case("math.ctlz", LeadingZeros)
      .Case("math.erf", Erf)
      .Case("math.erfc", Erfc)
      .Case("math.exp", Exp)
      .Case("math.exp2", Exp2)
      .Case("math.expm1", Expm1)
      .Case("math.floor", Floor)
      .Case("math.log", Log)
      .Case("math.log10", Log10)
      .Case("math.log1p", Log1p)
      .Case("math.log2", Log2)
      .Case("math.round", RoundAway)
      .Case("math.roundeven", Round)
      .Case("math.rsqrt", Rsqrt)
      .Case("math.sin", Sin)
      .Case("math.sinh", Sinh)
      .Case("math.sqrt", Sqrt)
      .Case("math.tan", Tan)
      .Case("math.tanh", Tanh)
      .Case("math.trunc", Trunc)
      .Default(std::nullopt);
}

static std::optional<BinaryKind> findBinaryKind(Operation *op) {
  return StringSwitch<std::optional<BinaryKind>>(op->getName().getStringRef())
      .Cases({"arith.addf", "arith.addi"}, Add)
      .Cases({"arith.subf", "arith.subi"}, Sub)
      .Cases({"arith.mulf", "arith.muli"}, Mul)
      .Cases({"arith.divf", "arith.divsi", "arith.divui"}, Div)
      .Cases({"arith.remf", "arith.remsi", "arith.remui"}, Rem)
      .Cases({"arith.minimumf", "arith.minsi", "arith.minui"}, Min)
      .Cases({"arith.maximumf", "arith.maxsi", "arith.maxui"}, Max)
      .Case("arith.andi", And)
      .Case("arith.ori", Or)
      .Case("arith.xori", Xor)
      .Case("math.atan2", Atan2)
      .Case("math.powf", Pow)
      .Default(std::nullopt);
}

static bool hasFlags(Operation *op, arith::FastMathFlags wanted) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && flagged.getFastMathFlagsAttr() &&
         bitEnumContainsAll(flagged.getFastMathFlagsAttr().getValue(), wanted);
}

/// Whether `op` takes its signless operands as unsigned.
static bool readsUnsigned(Operation *op) {
  using enum arith::CmpIPredicate;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return llvm::is_contained({ult, ule, ugt, uge}, compare.getPredicate());
  return isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp, arith::MinUIOp,
             arith::MaxUIOp, arith::ExtUIOp, arith::UIToFPOp,
             arith::IndexCastUIOp, arith::MulUIExtendedOp,
             arith::AddUIExtendedOp>(op);
}

/// Whether `op` means the same on the graph's `i1`, which is 0 or 1 and not a
/// number that wraps.
static bool worksOnBooleans(Operation *op) {
  using enum arith::CmpIPredicate;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return llvm::is_contained({eq, ne}, compare.getPredicate());
  return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp,
             arith::ExtUIOp, arith::UIToFPOp, arith::IndexCastUIOp,
             arith::BitcastOp>(op);
}

/// Gives `operand` an element type in which it has the value that `op` reads.
static Value interpret(GraphBuilder &builder, Operation *op, Value operand) {
  if (holdsFloats(operand))
    return operand;
  bool isUnsigned = readsUnsigned(op);
  if (widthOf(operand) == 1 && !worksOnBooleans(op)) {
    if (op->getNumResults() > 1 ||
        isa<math::CountLeadingZerosOp, math::CountTrailingZerosOp>(op))
      fail("expected more than one bit in ", debugString(op->getName()));
    Value wide = builder.cast(operand, builder.getI8Type());
    bool isSigned = !isUnsigned && !isa<math::CtPopOp>(op);
    operand = isSigned ? builder.eltwise(Algorithm::Negate, wide) : wide;
  }
  return isUnsigned ? builder.asUnsigned(operand) : operand;
}

static BinaryKind kindOf(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return Eq;
  case ne:
    return Ne;
  case slt:
  case ult:
    return Lt;
  case sle:
  case ule:
    return Le;
  case sgt:
  case ugt:
    return Gt;
  case sge:
  case uge:
    return Ge;
  }
  llvm_unreachable("every predicate is handled");
}

static Value compareFloats(GraphBuilder &builder,
                           arith::CmpFPredicate predicate, Value lhs,
                           Value rhs) {
  using enum arith::CmpFPredicate;
  auto test = [&](BinaryKind kind) { return builder.binary(kind, lhs, rhs); };
  auto negated = [&](arith::CmpFPredicate opposite) {
    return builder.complement(compareFloats(builder, opposite, lhs, rhs));
  };
  switch (predicate) {
  case OEQ:
    return test(Eq);
  case OGT:
    return test(Gt);
  case OGE:
    return test(Ge);
  case OLT:
    return test(Lt);
  case OLE:
    return test(Le);
  case UNE:
    return test(Ne);
  case ONE: {
    Value less = test(Lt);
    return builder.binary(Or, less, test(Gt));
  }
  case UNO: {
    Value left = builder.isNaN(lhs);
    return lhs == rhs ? left : builder.binary(Or, left, builder.isNaN(rhs));
  }
  case AlwaysFalse: {
    Value less = test(Lt);
    return builder.binary(And, less, builder.integer(less, 0));
  }
  case UEQ:
    return negated(ONE);
  case UGT:
    return negated(OLE);
  case UGE:
    return negated(OLT);
  case ULT:
    return negated(OGE);
  case ULE:
    return negated(OGT);
  case ORD:
    return negated(UNO);
  case AlwaysTrue:
    return negated(AlwaysFalse);
  }
  llvm_unreachable("every predicate is handled");
}

static Value convert(GraphBuilder &builder, Operation *op, Value input,
                     Type element) {
  if (auto narrow = dyn_cast<arith::TruncFOp>(op);
      narrow && narrow.getRoundingmode() &&
      narrow.getRoundingmode() != arith::RoundingMode::to_nearest_even)
    fail("expected arith.truncf to round to nearest even");
  if (isa<arith::BitcastOp>(op))
    return builder.bitcast(input, element);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) && element.isInteger(1))
    return builder.cast(input, builder.getI8Type());
  if (isa<arith::FPToUIOp>(op))
    element = builder.getIntegerType(element.getIntOrFloatBitWidth(),
                                     /*isSigned=*/false);
  return builder.cast(input, element);
}

/// A flag that lets a multiply and an add merge is taken to let them part too.
static Value multiplyAdd(GraphBuilder &builder, Operation *op, ValueRange in) {
  bool mayPart = hasFlags(op, arith::FastMathFlags::contract);
  if (mayPart && widthOf(in[0]) == 64)
    return builder.binary(Add, builder.binary(Mul, in[0], in[1]), in[2]);
  return builder.make<graph::FmaOp>(in, mayPart);
}

/// An op that is a single graph op, or null.
static Value translateDirectly(GraphBuilder &builder, Operation *op,
                               ValueRange operands) {
  // Either flag alone allows less than `fast` does.
  bool fast = hasFlags(op, arith::FastMathFlags::reassoc |
                               arith::FastMathFlags::contract);
  if (std::optional<Algorithm> algorithm = findAlgorithm(op)) {
    Value result = builder.eltwise(*algorithm, operands[0]);
    result.getDefiningOp<graph::EltwiseOp>().setFast(fast);
    return result;
  }
  if (std::optional<BinaryKind> kind = findBinaryKind(op)) {
    Value result = builder.binary(*kind, operands[0], operands[1]);
    result.getDefiningOp<graph::BinaryOp>().setFast(fast);
    return result;
  }
  return translateApplyScale(builder, op, operands);
}

static Value translateComposite(GraphBuilder &builder, Operation *op,
                                ValueRange in, Type element) {
  auto pickNumber = [&](BinaryKind kind) {
    return hasFlags(op, arith::FastMathFlags::nnan)
               ? builder.binary(kind, in[0], in[1])
               : builder.binaryIgnoringNaN(kind, in[0], in[1]);
  };
  auto shift = [&](ShiftKind kind) {
    return builder.shift(kind, in[0], in[1]);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp, arith::TruncIOp,
            arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp,
            arith::FPToUIOp, arith::IndexCastOp, arith::IndexCastUIOp,
            arith::BitcastOp>(
          [&](auto) { return convert(builder, op, in[0], element); })
      .Case([&](arith::CmpIOp compare) {
        return builder.binary(kindOf(compare.getPredicate()), in[0], in[1]);
      })
      .Case([&](arith::CmpFOp compare) {
        return compareFloats(builder, compare.getPredicate(), in[0], in[1]);
      })
      .Case(
          [&](arith::SelectOp) { return builder.select(in[0], in[1], in[2]); })
      .Case([&](arith::MinNumFOp) { return pickNumber(Min); })
      .Case([&](arith::MaxNumFOp) { return pickNumber(Max); })
      .Case([&](arith::ShLIOp) { return shift(ShiftKind::Left); })
      .Case([&](arith::ShRSIOp) { return shift(ShiftKind::Right); })
      .Case([&](arith::ShRUIOp) { return shift(ShiftKind::LogicalRight); })
      .Case<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(
          [&](auto) {
            return divideRounding(builder, in[0], in[1],
                                  !isa<arith::FloorDivSIOp>(op));
          })
      .Case<math::FPowIOp, math::IPowIOp>(
          [&](auto) { return raise(builder, in[0], in[1]); })
      .Case([&](math::FmaOp) { return multiplyAdd(builder, op, in); })
      .Case([&](math::CopySignOp) { return copySign(builder, in[0], in[1]); })
      .Case([&](math::ClampFOp) {
        return builder.binary(Max, builder.binary(Min, in[0], in[2]), in[1]);
      })
      .Case([&](math::IsNaNOp) { return builder.isNaN(in[0]); })
      .Case([&](math::IsFiniteOp) { return builder.isFinite(in[0]); })
      .Case([&](math::IsInfOp) {
        return builder.compareMagnitude(Gt, in[0], APFloat::getLargest);
      })
      .Case([&](math::IsNormalOp) {
        Value large =
            builder.compareMagnitude(Ge, in[0], APFloat::getSmallestNormalized);
        return builder.binary(And, large, builder.isFinite(in[0]));
      })
      .Case([&](math::CtPopOp) { return countOnes(builder, in[0]); })
      .Case([&](math::CountTrailingZerosOp) {
        return countTrailingZeros(builder, in[0]);
      })
      .Default([&](Operation *) -> Value { failUnknown(op); });
}

static Type resultElementOf(Value result) {
  Type element = getElementTypeOrSelf(result);
  return element.isIndex() ? IntegerType::get(result.getContext(), 64)
                           : element;
}

static Values translateInterpreted(GraphBuilder &builder, Operation *op,
                                   ValueRange in) {
  if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
    return multiplyExtended(builder, in[0], in[1]);
  if (isa<arith::AddUIExtendedOp>(op)) {
    Value sum = builder.binary(Add, in[0], in[1]);
    return {sum, builder.binary(Lt, sum, in[0])};
  }
  if (isa<math::SincosOp>(op))
    return {builder.eltwise(Algorithm::Sin, in[0]),
            builder.eltwise(Algorithm::Cos, in[0])};
  if (Value result = translateDirectly(builder, op, in))
    return {result};
  return {
      translateComposite(builder, op, in, resultElementOf(op->getResult(0)))};
}

Values translateArithmetic(GraphBuilder &builder, Operation *op,
                           ValueRange operands) {
  for (Type type : op->getResultTypes())
    requireSupported(type);
  Values interpreted = llvm::map_to_vector(
      operands, [&](Value operand) { return interpret(builder, op, operand); });
  Values results = translateInterpreted(builder, op, interpreted);
  // Undoes `interpret`.
  for (auto [result, original] : llvm::zip_equal(results, op->getResults())) {
    Type element = resultElementOf(original);
    result = widthOf(result) == element.getIntOrFloatBitWidth()
                 ? builder.bitcast(result, element)
                 : builder.cast(result, element);
  }
  return results;
}

} // namespace postfuse::importer
