#include "Import/IndexArithmetic.h"
#include "Graph/ControlFlow.h"
#include "Import/ShapeTensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace postfuse::importer {

using arith::CmpIPredicate;

/// How far sums are taken apart to compare them.
static constexpr size_t mostTerms = 256;

Value findCastIndex(Value integer) {
  auto cast = integer.getDefiningOp<arith::IndexCastOp>();
  return cast && cast.getType().isInteger(64) ? cast.getIn() : Value();
}

static bool areNonNegative(Extents &extents, ValueRange integers) {
  return llvm::all_of(integers, [&](Value integer) {
    return extents.algebra.isAtMost(extents.constant(0), integer);
  });
}

/// Whether the signed `predicate` is proved to hold.
static bool isProved(ExtentAlgebra &algebra, CmpIPredicate predicate,
                     Extent lhs, Extent rhs) {
  using enum CmpIPredicate;
  if (predicate == eq)
    return algebra.areEqual(lhs, rhs);
  return (llvm::is_contained({slt, sle, ne}, predicate) &&
          algebra.isAtMost(lhs, rhs, predicate != sle)) ||
         (llvm::is_contained({sgt, sge, ne}, predicate) &&
          algebra.isAtMost(rhs, lhs, predicate != sge));
}

static std::optional<bool> decide(ExtentAlgebra &algebra,
                                  CmpIPredicate predicate, Extent lhs,
                                  Extent rhs) {
  if (isProved(algebra, predicate, lhs, rhs))
    return true;
  if (isProved(algebra, arith::invertPredicate(predicate), lhs, rhs))
    return false;
  return std::nullopt;
}

Value compareExtents(GraphBuilder &builder, CmpIPredicate predicate, Extent lhs,
                     Extent rhs) {
  Extents &extents = builder.extents;
  if (std::optional<bool> holds = decide(extents.algebra, predicate, lhs, rhs))
    return arith::ConstantOp::create(builder, builder.getBoolAttr(*holds));
  Value left = extents.materialize(lhs);
  return arith::CmpIOp::create(builder, predicate, left,
                               extents.materialize(rhs));
}

Extent selectExtent(GraphBuilder &builder, Value condition, Extent onTrue,
                    Extent onFalse) {
  Extents &extents = builder.extents;
  Value first = extents.materialize(onTrue);
  return extents.algebra.simplify(builder.createOrFold<arith::SelectOp>(
      condition, first, extents.materialize(onFalse)));
}

/// 1 where `condition` holds and 0 elsewhere, if it compares extents.
static std::optional<Extent> findIndicator(GraphBuilder &builder,
                                           Value condition) {
  Extents &extents = builder.extents;
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() > CmpIPredicate::sge ||
      !extents.algebra.sizeOf(compare.getLhs()) ||
      !extents.algebra.sizeOf(compare.getRhs()))
    return std::nullopt;
  return selectExtent(builder, condition, extents.constant(1),
                      extents.constant(0));
}

/// a == 1 or a == b -> indicator(a == 1) + indicator(a == b) >= 1
///
/// A module selects by one comparison, and asserts one.
static Value mergeConditions(GraphBuilder &builder, Operation *op) {
  Extents &extents = builder.extents;
  std::optional<Extent> lhs = findIndicator(builder, op->getOperand(0));
  std::optional<Extent> rhs = findIndicator(builder, op->getOperand(1));
  if (!lhs || !rhs)
    return {};
  return compareExtents(
      builder, isa<arith::XOrIOp>(op) ? CmpIPredicate::eq : CmpIPredicate::sge,
      extents.add(*lhs, *rhs),
      extents.constant(isa<arith::AndIOp>(op) ? 2 : 1));
}

/// The signed form of `op`, or null. It is the same on what is not negative.
static Value makeSigned(GraphBuilder &builder, Operation *op) {
  auto compare = dyn_cast<arith::CmpIOp>(op);
  bool isUnsigned = compare ? compare.getPredicate() > CmpIPredicate::sge
                            : isa<arith::MaxUIOp, arith::MinUIOp>(op);
  Extents &extents = builder.extents;
  if (!isUnsigned || !op->getOperand(0).getType().isIndex() ||
      !areNonNegative(extents, op->getOperands()))
    return {};
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  if (compare)
    return compareExtents(
        builder,
        *arith::symbolizeCmpIPredicate(
            ("s" + stringifyEnum(compare.getPredicate()).drop_front()).str()),
        lhs, rhs);
  return extents.materialize(isa<arith::MaxUIOp>(op)
                                 ? extents.maximum(lhs, rhs)
                                 : extents.apply<arith::MinSIOp>(lhs, rhs));
}

/// select(a > b, a, b) -> max(a, b), and likewise for the other orders
static Value raiseExtremum(GraphBuilder &builder, arith::SelectOp op) {
  using enum CmpIPredicate;
  auto compare = op.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || !op.getType().isIndex() ||
      !llvm::is_contained({slt, sle, sgt, sge}, compare.getPredicate()))
    return {};
  Value lhs = compare.getLhs();
  Value rhs = compare.getRhs();
  auto picks = [&](Value onTrue, Value onFalse) {
    return isEqualConstantIntOrValue(op.getTrueValue(), onTrue) &&
           isEqualConstantIntOrValue(op.getFalseValue(), onFalse);
  };
  if (!lhs.getType().isIndex() || (!picks(lhs, rhs) && !picks(rhs, lhs)))
    return {};
  if (picks(lhs, rhs) == llvm::is_contained({sgt, sge}, compare.getPredicate()))
    return builder.extents.materialize(builder.extents.maximum(lhs, rhs));
  return builder.extents.materialize(
      builder.extents.apply<arith::MinSIOp>(lhs, rhs));
}

/// Whether `op` works in `i64` on nothing but cast indices and constants.
static bool computesOnCastIndices(Operation *op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
           arith::DivUIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
           arith::RemSIOp, arith::RemUIOp, arith::MinSIOp, arith::MaxSIOp,
           arith::MinUIOp, arith::MaxUIOp, arith::CmpIOp, arith::SelectOp>(op))
    return false;
  OperandRange numbers = op->getOperands().take_back(2);
  auto isIndex = [](Value number) {
    return findCastIndex(number) || getConstantIntValue(number);
  };
  return llvm::any_of(numbers, findCastIndex) && llvm::all_of(numbers, isIndex);
}

/// op(index_cast(a), index_cast(b)) -> index_cast(op(a, b))
static Value computeOnIndices(GraphBuilder &builder, Operation *op) {
  Values operands(op->getOperands());
  for (Value &number : MutableArrayRef(operands).take_back(2)) {
    std::optional<int64_t> constant = getConstantIntValue(number);
    number = constant ? arith::ConstantIndexOp::create(builder, *constant)
                      : findCastIndex(number);
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  if (!isa<arith::CmpIOp>(op))
    result.setType(builder.getIndexType());
  if (Value simpler = simplifyIndex(builder, copy))
    result = simpler;
  if (isa<arith::CmpIOp>(op))
    return result;
  return builder.createOrFold<arith::IndexCastOp>(builder.getI64Type(), result);
}

/// `index` as an integer of `type`.
static Value convertIndex(GraphBuilder &builder, Extent index, Type type) {
  if (type.isInteger(1))
    return compareExtents(builder, CmpIPredicate::sgt, index,
                          builder.extents.constant(0));
  Value value = builder.extents.materialize(index);
  return type.isIndex() ? value
                        : builder.createOrFold<arith::IndexCastOp>(type, value);
}

/// A simpler value for an `arith` op that upstream does not fold, or null.
static Value simplifyArithmetic(GraphBuilder &builder, Operation *op) {
  Extents &extents = builder.extents;
  Value result = op->getResult(0);
  if (computesOnCastIndices(op))
    return computeOnIndices(builder, op);
  if (Value other = makeSigned(builder, op))
    return other;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    if (std::optional<bool> holds =
            decide(extents.algebra, compare.getPredicate(), compare.getLhs(),
                   compare.getRhs()))
      return arith::ConstantOp::create(builder, builder.getBoolAttr(*holds));
  if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return mergeConditions(builder, op);
  if (isa<arith::ExtUIOp>(op) && result.getType().isInteger(64))
    if (std::optional<Extent> indicator =
            findIndicator(builder, op->getOperand(0)))
      return convertIndex(builder, *indicator, result.getType());
  if (isa<arith::IndexCastOp>(op))
    if (Value index = findCastIndex(op->getOperand(0)))
      return index;
  if (auto select = dyn_cast<arith::SelectOp>(op))
    if (Value extremum = raiseExtremum(builder, select))
      return extremum;
  if (!extents.algebra.sizeOf(result) || !result.getType().isIndex() ||
      op->hasTrait<OpTrait::ConstantLike>())
    return {};
  Extent simpler = extents.algebra.simplify(result);
  return simpler == Extent(result) ? Value() : extents.materialize(simpler);
}

Value simplifyIndex(GraphBuilder &builder, Operation *op) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
    return {};
  Extents &extents = builder.extents;
  if (std::optional<Extent> extent = extents.ofDim(op))
    return extents.materialize(*extent);
  // Inside a loop, other affine ops may need this one as their operand.
  if (op->getName().getStringRef() == "affine.apply" &&
      op->getParentOp()->hasTrait<OpTrait::AffineScope>()) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    return extents.materialize(extents.evaluate(
        map.getResult(0), op->getOperands().take_front(map.getNumDims()),
        op->getOperands().drop_front(map.getNumDims())));
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op);
      extract && !graph::servesGroup(op))
    if (auto indices =
            getConstantIntValues(getAsOpFoldResult(extract.getIndices())))
      if (Extent element = findExtentIn(builder, extract.getTensor(), *indices))
        return convertIndex(builder, element, extract.getType());
  if (!isa_and_present<arith::ArithDialect>(op->getDialect()))
    return {};
  if (Values folded; succeeded(builder.tryFold(op, folded)) && !folded.empty())
    return folded.front();
  return simplifyArithmetic(builder, op);
}

bool isSumOf(Extent total, ArrayRef<Extent> parts) {
  int64_t constant = 0;
  llvm::SmallDenseMap<Value, int64_t> counts;
  SmallVector<std::pair<Extent, int64_t>> terms = {{total, -1}};
  for (Extent part : parts)
    terms.emplace_back(part, 1);
  for (size_t next = 0; next < terms.size(); ++next) {
    if (next == mostTerms)
      return false;
    auto [term, sign] = terms[next];
    if (std::optional<int64_t> number = getConstantIntValue(term)) {
      if (llvm::AddOverflow(constant, *number * sign, constant))
        return false;
    } else if (auto sum = cast<Value>(term).getDefiningOp<arith::AddIOp>()) {
      terms.append({{sum.getLhs(), sign}, {sum.getRhs(), sign}});
    } else {
      counts[cast<Value>(term)] += sign;
    }
  }
  return constant == 0 &&
         llvm::all_of(llvm::make_second_range(counts),
                      [](int64_t count) { return count == 0; });
}

bool simplifyAssertion(GraphBuilder &builder, cf::AssertOp op) {
  // A module asserts equalities and bounds, which `a != b` is not.
  auto compare = op.getArg().getDefiningOp<arith::CmpIOp>();
  if (compare && compare.getPredicate() == CmpIPredicate::ne)
    if (std::optional<Extent> indicator = findIndicator(builder, compare))
      op.getArgMutable().assign(
          convertIndex(builder, *indicator, builder.getI1Type()));
  return matchPattern(op.getArg(), m_One());
}

} // namespace postfuse::importer
