// Upstream's range analysis asks one op at a time, and knows no signedness. It
// gets the answer of a RangeAnalysis that is told the ranges of the operands.

#include "Analysis/RangeInterface.h"

#include "Analysis/Matchers.h"
#include "Analysis/RangeAnalysis.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse {
namespace {

bool holdsIntegers(Value value) {
  return isa<RankedTensorType>(value.getType()) && !holdsFloats(value);
}

Interval toInterval(const ConstantIntRanges &range, Type type) {
  bool isSigned = !isUnsigned(type);
  Interval interval = {toInteger(isSigned ? range.smin() : range.umin(), type),
                       toInteger(isSigned ? range.smax() : range.umax(), type)};
  // An intersection of ranges that cannot both hold is empty.
  return interval.low <= interval.high ? interval : Interval::of(type);
}

ConstantIntRanges toRange(const Interval &interval, Type type) {
  auto bitsOf = [&](const Integer &value) {
    bool fitsSigned = value < powerOfTwo(63);
    auto wrapped = int64_t(fitsSigned ? value : value - powerOfTwo(64));
    return APInt(64, wrapped).trunc(type.getIntOrFloatBitWidth());
  };
  return ConstantIntRanges::range(bitsOf(interval.low), bitsOf(interval.high),
                                  !isUnsigned(type));
}

/// Upstream replaces a value whose range is one number by a constant, which can
/// have neither a dynamic extent nor a layout. So such a tensor is given the
/// neighbours of its number too.
Interval keepFromFolding(const Interval &interval, RankedTensorType type) {
  if (interval.low != interval.high ||
      (type.hasStaticShape() && !type.getEncoding()))
    return interval;
  return (interval + Interval::within(Integer(1)))
      .clampedTo(Interval::of(type.getElementType()));
}

void inferRanges(Operation *op, ArrayRef<IntegerValueRange> operandRanges,
                 SetIntLatticeFn setRange) {
  RangeAnalysis analysis;
  for (auto [operand, range] : llvm::zip(op->getOperands(), operandRanges)) {
    if (!holdsIntegers(operand))
      continue;
    Type type = scalarTypeOf(operand);
    // The op is asked again once its operand has a range. Some constants, such
    // as resources, never get one.
    if (range.isUninitialized() && !matchPattern(operand, m_Constant()))
      return;
    analysis.assume(operand, range.isUninitialized()
                                 ? Interval::of(type)
                                 : toInterval(range.getValue(), type));
  }
  for (Value result : op->getResults())
    setRange(result, holdsIntegers(result)
                         ? toRange(keepFromFolding(analysis.of(result),
                                                   tensorTypeOf(result)),
                                   scalarTypeOf(result))
                         : IntegerValueRange::getMaxRange(result));
}

template <typename Op>
struct RangeModel : InferIntRangeInterface::ExternalModel<RangeModel<Op>, Op> {
  void inferResultRanges(Operation *op,
                         ArrayRef<ConstantIntRanges> operandRanges,
                         SetIntRangeFn setRange) const {
    intrange::detail::defaultInferResultRangesFromOptional(
        cast<InferIntRangeInterface>(op), operandRanges, setRange);
  }

  void inferResultRangesFromOptional(Operation *op,
                                     ArrayRef<IntegerValueRange> operandRanges,
                                     SetIntLatticeFn setRange) const {
    inferRanges(op, operandRanges, setRange);
  }
};

/// A chain needs no model: ranges flow through its region.
template <typename... Ops> void attachModels(MLIRContext &context) {
  auto attach = [&]<typename Op>(std::type_identity<Op>) {
    if constexpr (!llvm::is_one_of<Op, ChainOp, YieldOp>::value)
      Op::template attachInterface<RangeModel<Op>>(context);
  };
  (attach(std::type_identity<Ops>()), ...);
}

} // namespace
} // namespace postfuse

void postfuse::registerRangeInterface(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, GraphDialect *) {
    attachModels<
#define GET_OP_LIST
#include "Graph/Ops.cpp.inc"
        >(*context);
  });
}
