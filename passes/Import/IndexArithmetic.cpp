#include "Import/IndexArithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace postfuse::importer {

using arith::CmpIPredicate;

/// How many ops deep the sign of an index is looked for.
static constexpr int signDepth = 6;
/// How far sums are taken apart to compare them.
static constexpr size_t mostTerms = 256;

Value findCastIndex(Value integer) {
  auto cast = integer.getDefiningOp<arith::IndexCastOp>();
  return cast && cast.getType().isInteger(64) ? cast.getIn() : Value();
}

static bool isNonNegative(Value index, int depth = signDepth) {
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return *number >= 0;
  Operation *op = index.getDefiningOp();
  if (!op || depth == 0)
    return false;
  auto holds = [&](Value operand) { return isNonNegative(operand, depth - 1); };
  if (isa<arith::MaxSIOp>(op))
    return llvm::any_of(op->getOperands(), holds);
  // A sum or a product of extents is taken not to overflow.
  return isa<tensor::DimOp>(op) ||
         (isa<arith::AddIOp, arith::MulIOp, arith::DivSIOp, arith::FloorDivSIOp,
              arith::CeilDivSIOp, arith::MinSIOp>(op) &&
          llvm::all_of(op->getOperands(), holds));
}

/// extent < 0 -> false
/// extent >= 0 -> true
static Value decideSign(GraphBuilder &builder, arith::CmpIOp op) {
  CmpIPredicate predicate = op.getPredicate();
  if (!llvm::is_contained({CmpIPredicate::slt, CmpIPredicate::sge},
                          predicate) ||
      !op.getLhs().getType().isIndex() || !isZeroInteger(op.getRhs()) ||
      !isNonNegative(op.getLhs()))
    return {};
  return arith::ConstantOp::create(
      builder, builder.getBoolAttr(predicate == CmpIPredicate::sge));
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
    return arith::MaxSIOp::create(builder, lhs, rhs);
  return arith::MinSIOp::create(builder, lhs, rhs);
}

/// Whether `op` works in `i64` on nothing but cast indices and constants.
static bool computesOnCastIndices(Operation *op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
           arith::DivUIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
           arith::RemSIOp, arith::RemUIOp, arith::MinSIOp, arith::MaxSIOp,
           arith::CmpIOp, arith::SelectOp>(op))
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
  if (!isa_and_present<arith::ArithDialect>(op->getDialect()))
    return {};
  if (Values folded; succeeded(builder.tryFold(op, folded)) && !folded.empty())
    return folded.front();
  if (computesOnCastIndices(op))
    return computeOnIndices(builder, op);
  if (isa<arith::IndexCastOp>(op))
    return findCastIndex(op->getOperand(0));
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return decideSign(builder, compare);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return raiseExtremum(builder, select);
  return {};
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

bool isVacuousAssertion(Operation *op) {
  return op->getName().getStringRef() == "cf.assert" &&
         matchPattern(op->getOperand(0), m_One());
}

} // namespace postfuse::importer
