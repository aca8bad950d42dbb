#include "Import/Combiner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace postfuse::importer {

static std::optional<ReduceKind> findReduceKind(Operation *op) {
  using enum ReduceKind;
  StringSwitch<std::optional<ReduceKind>> name(op->getName().getStringRef());
  if (op->getResult(0).getType().isInteger(1))
    return name.Cases({"arith.andi", "arith.muli", "arith.minui"}, Min)
        .Cases({"arith.ori", "arith.maxui"}, Max)
        .Default(std::nullopt);
  return name.Cases({"arith.addf", "arith.addi"}, Sum)
      .Cases({"arith.mulf", "arith.muli"}, Product)
      .Cases({"arith.minimumf", "arith.minnumf", "arith.minsi", "arith.minui"},
             Min)
      .Cases({"arith.maximumf", "arith.maxnumf", "arith.maxsi", "arith.maxui"},
             Max)
      .Default(std::nullopt);
}

/// The one of `lhs` and `rhs` that is not `known`; null if neither is `known`.
static Value otherThan(Value known, Value lhs, Value rhs) {
  if (lhs == known)
    return rhs;
  return rhs == known ? lhs : Value();
}

/// The name of the predicate of `op`, or nothing if it is no comparison.
static StringRef predicateOf(Operation *op) {
  if (auto compare = dyn_cast_if_present<arith::CmpFOp>(op))
    return stringifyEnum(compare.getPredicate());
  if (auto compare = dyn_cast_if_present<arith::CmpIOp>(op))
    return stringifyEnum(compare.getPredicate());
  return {};
}

// select(a > b, a, b) -> max(a, b), and likewise for the other orders.
//
// If a NaN term is never selected, the reduction ignores it. If it always is,
// the result depends on the order of the iterations, which linalg leaves open;
// taking the NaN last gives NaN. So does the choice between -0 and +0.
static std::optional<Combiner> matchSelection(arith::SelectOp select,
                                              Value accumulator, Value start) {
  Value onTrue = select.getTrueValue();
  Value term = otherThan(accumulator, onTrue, select.getFalseValue());
  Operation *compare = select.getCondition().getDefiningOp();
  // Such as `ogt` or `ule`: a reading and then a relation.
  StringRef predicate = predicateOf(compare);
  StringRef relation = predicate.substr(1);
  if (!term || widthOf(start) == 1 ||
      !llvm::is_contained({"gt", "ge", "lt", "le"}, relation) ||
      otherThan(accumulator, compare->getOperand(0), compare->getOperand(1)) !=
          term)
    return std::nullopt;

  bool picksGreater =
      relation.starts_with("g") == (onTrue == compare->getOperand(0));
  ReduceKind kind = picksGreater ? ReduceKind::Max : ReduceKind::Min;
  bool isUnsignedOrUnordered = predicate.starts_with("u");
  if (!holdsFloats(term))
    return Combiner{
        kind, isUnsignedOrUnordered ? Combiner::Unsigned : Combiner::Plain,
        term};
  if (mayBeNaN(start))
    return std::nullopt;
  bool picksNaN = isUnsignedOrUnordered == (onTrue == term);
  return Combiner{kind, picksNaN ? Combiner::Plain : Combiner::IgnoringNaN,
                  term};
}

/// The `f32` that `term` widens, if `op` adds it in `f64` only against drift
/// and says so with its flags, as after --postfuse-to-linalg.
static Value findNarrowTerm(Operation *op, Value term) {
  auto sum = dyn_cast<arith::AddFOp>(op);
  auto widening = term.getDefiningOp<arith::ExtFOp>();
  return sum && widening && widening.getIn().getType().isF32() &&
                 bitEnumContainsAll(sum.getFastmath(),
                                    arith::FastMathFlags::reassoc |
                                        arith::FastMathFlags::afn)
             ? widening.getIn()
             : Value();
}

std::optional<Combiner> Combiner::match(Operation *op, Value accumulator,
                                        Value start) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return matchSelection(select, accumulator, start);
  if (op->getName().getStringRef() == "math.fma" &&
      op->getOperand(2) == accumulator)
    return Combiner{ReduceKind::Sum, Plain, op->getOperand(0),
                    op->getOperand(1)};
  std::optional<ReduceKind> kind = findReduceKind(op);
  if (!kind)
    return std::nullopt;
  Value term = otherThan(accumulator, op->getOperand(0), op->getOperand(1));
  if (!term)
    return std::nullopt;
  if (Value narrow = findNarrowTerm(op, term); narrow && isZero(start))
    return Combiner{*kind, Plain, narrow};
  if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op))
    return Combiner{*kind, IgnoringNaN, term};
  bool isUnsigned = isa<arith::MinUIOp, arith::MaxUIOp>(op);
  return Combiner{*kind, isUnsigned ? Unsigned : Plain, term};
}

/// Whether combining with `start` changes no result of a reduction.
static bool isIdentity(ReduceKind kind, Value start, bool isUnsigned) {
  std::optional<APFloat> real = findFloat(start);
  std::optional<APInt> integer = findInteger(start);
  if (!real && !integer)
    return false;
  switch (kind) {
  case ReduceKind::Sum:
    return isZero(start);
  case ReduceKind::Product:
    return real ? real->isExactlyValue(1) : integer->isOne();
  case ReduceKind::Min:
    if (real)
      return real->isPosInfinity();
    return isUnsigned ? integer->isMaxValue() : integer->isMaxSignedValue();
  case ReduceKind::Max:
    if (real)
      return real->isNegInfinity();
    return isUnsigned ? integer->isMinValue() : integer->isMinSignedValue();
  }
  llvm_unreachable("every kind is handled");
}

static BinaryKind binaryKindOf(ReduceKind kind) {
  switch (kind) {
  case ReduceKind::Sum:
    return BinaryKind::Add;
  case ReduceKind::Product:
    return BinaryKind::Mul;
  case ReduceKind::Min:
    return BinaryKind::Min;
  case ReduceKind::Max:
    return BinaryKind::Max;
  }
  llvm_unreachable("every kind is handled");
}

Value Combiner::reduce(GraphBuilder &builder, Value terms,
                       ArrayRef<int64_t> axes, Value start) const {
  if (reading == IgnoringNaN)
    return builder.reduceIgnoringNaN(kind, terms, axes, start);
  auto read = [&](Value tensor) {
    return reading == Unsigned ? builder.asUnsigned(tensor) : tensor;
  };
  Value result = builder.reduce(kind, read(terms), axes);
  if (!isIdentity(kind, start, reading == Unsigned || widthOf(start) == 1))
    result = builder.binary(binaryKindOf(kind), result, read(start));
  return builder.cast(builder.bitcast(result, getElementTypeOrSelf(terms)),
                      getElementTypeOrSelf(start));
}

} // namespace postfuse::importer
