#include "Analysis/Constants.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// Padding and compensation grow a tensor by less than this factor; widening
/// and broadcasting grow it by at least as much.
constexpr double enlargement = 2;

/// A concat may repeat scalars to make a vector of scales or biases. Up to this
/// size that is worth keeping, as it saves a kernel for each part.
constexpr double smallConcatBits = 8 << 20;

bool isGivenConstant(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return value.getDefiningOp()->hasTrait<OpTrait::ConstantLike>();
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function && argument.getOwner()->isEntryBlock() &&
         function.getArgAttr(argument.getArgNumber(), constantAttrName);
}

/// The size of `value`, if it is a tensor whose size is the same in all calls.
static std::optional<double> findBits(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape() || !findElementType(type))
    return std::nullopt;
  return static_cast<double>(type.getNumElements()) *
         bitWidth(elementTypeOf(value));
}

/// Whether `op` is an `OpType`, or a chain that has one.
template <typename OpType> static bool contains(Operation *op) {
  return op->walk([](OpType) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

namespace {

struct ConstantValues {
  /// For each constant, the bits of the largest tensor in memory that it would
  /// be computed from in a call.
  DenseMap<Value, double> footprints;

  void addStored(Value value) {
    if (std::optional<double> bits = findBits(value))
      footprints[value] =
          findSplat(value) ? bitWidth(elementTypeOf(value)) : *bits;
  }

  /// Records the results of `op` if they are constants, and tells whether they
  /// are worth keeping.
  bool addComputed(Operation *op) {
    bool joins = contains<ConcatOp>(op);
    double footprint = 0;
    for (Value input : inputsOf(op)) {
      if (!footprints.contains(input))
        return false;
      footprint = joins ? footprint + footprints[input]
                        : std::max(footprint, footprints[input]);
    }
    if (!llvm::all_of(op->getResults(), findBits))
      return false;
    // Each result of a reduction takes several steps to compute again.
    const double most = enlargement * (contains<ReduceOp>(op) ? 2 : 1);
    // Gathering anew would be slower than reading even a large result.
    bool isSmall =
        contains<GatherOp>(op) ||
        llvm::all_of(op->getResults(), [&](Value result) {
          double bits = *findBits(result);
          return bits < most * footprint || (joins && bits <= smallConcatBits);
        });
    for (Value result : op->getResults())
      footprints[result] = isSmall ? *findBits(result) : footprint;
    return isSmall;
  }
};

} // namespace

DenseSet<Operation *> findConstantWork(FunctionOpInterface function) {
  ConstantValues constants;
  for (BlockArgument argument : function.getArguments())
    if (isGivenConstant(argument))
      constants.addStored(argument);

  SmallVector<Operation *> pending;
  for (Operation &op : function.front()) {
    if (op.hasTrait<OpTrait::ConstantLike>())
      constants.addStored(op.getResult(0));
    else if (becomesKernel(&op) && constants.addComputed(&op))
      pending.push_back(&op);
  }

  DenseSet<Operation *> work;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (becomesKernel(op) && work.insert(op).second)
      for (Value input : inputsOf(op))
        pending.push_back(input.getDefiningOp());
  }
  return work;
}

} // namespace postfuse
