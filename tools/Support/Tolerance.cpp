#include "Support/Tolerance.h"

#include "Graph/Functions.h"
#include "Graph/Tensors.h"
#include "Support/Elements.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::tools {
namespace {

/// Room for another order of summation, or for an activation's error.
constexpr double roundingTolerance = 1e-4;
/// Room for what an 8-bit value that was rounded the other way does to the
/// floats and sums that are computed from it.
constexpr double stepTolerance = 1.0 / 64;

bool holdsFloats(Value value) {
  std::optional<ElementType> type = findElementType(value.getType());
  return type && isFloat(*type);
}

/// Booleans do not count: a comparison tips only where its sides nearly meet.
bool holdsIntegers(Value value) {
  std::optional<ElementType> type = findElementType(value.getType());
  return type && !isFloat(*type) && *type != ElementType::Bool;
}

/// Whether a back end may give other bits than the reference, even from the
/// same operands.
bool mayRoundOtherwise(Operation *op, const CompileOptions &options) {
  bool isFloatOp = llvm::any_of(op->getOperands(), holdsFloats);
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](InnerProductOp product) { return isFloatOp; })
      .Case([&](ReduceOp reduce) {
        return isFloatOp && (reduce.getKind() == ReduceKind::Sum ||
                             reduce.getKind() == ReduceKind::Product);
      })
      .Case([&](EltwiseOp eltwise) {
        return expansionOf(eltwise.getAlgorithm()) != Expansion::Exact ||
               eltwise.getFast() ||
               (options.fastMath &&
                eltwise.getAlgorithm() == Algorithm::Linear);
      })
      .Case([&](BinaryOp binary) {
        return isFloatOp && (isApproximated(binary.getKind()) ||
                             binary.getFast() || options.fastMath);
      })
      .Case<SumOp, ReorderOp, ShiftOp>(
          [&](auto) { return isFloatOp && options.fastMath; })
      .Default(false);
}

/// Whether an integer operand that is a step off moves the result of `op` by
/// more than a step.
bool magnifiesSteps(Operation *op) {
  return llvm::any_of(op->getResults(), holdsFloats) ||
         isa<InnerProductOp, ReduceOp, BinaryOp, ShiftOp>(op);
}

} // namespace

std::vector<double> findTolerances(func::FuncOp function,
                                   const CompileOptions &options) {
  DenseMap<Value, double> tolerances;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    double tolerance = mayRoundOtherwise(op, options) ? roundingTolerance : 0;
    for (Value operand : op->getOperands()) {
      double inherited = tolerances.lookup(operand);
      if (inherited > 0 && holdsIntegers(operand) && magnifiesSteps(op))
        inherited = std::max(inherited, stepTolerance);
      tolerance = std::max(tolerance, inherited);
    }
    for (Value result : op->getResults()) {
      // The least error can tip a narrow float over to its neighbour.
      bool mayTip = tolerance > 0 && holdsFloats(result);
      tolerances[result] =
          std::max(tolerance,
                   mayTip ? epsilonOf(*findElementType(result.getType())) : 0);
    }
    if (isa<YieldOp>(op))
      for (auto [yielded, result] :
           llvm::zip_equal(op->getOperands(), op->getParentOp()->getResults()))
        tolerances[result] = tolerances.lookup(yielded);
  });

  std::vector<double> results;
  for (Value result : function.getBody().back().getTerminator()->getOperands())
    results.push_back(tolerances.lookup(result));
  return results;
}

} // namespace postfuse::tools
