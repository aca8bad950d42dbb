#include "Layouts/Passes.h"

#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Expand/Elementwise.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_CHOOSELAYOUTSPASS
#include "Layouts/Passes.h.inc"

using namespace graph;

namespace {

/// The axes of a tensor that hold its channels, in order. A reshape may have
/// split them into several.
using ChannelAxes = SmallVector<int64_t, 2>;

/// Finds the channels of tensors, from those of the nearest convolution.
class ChannelAnalysis {
public:
  explicit ChannelAnalysis(FunctionOpInterface function) {
    function.walk([&](Operation *op) {
      if (isa<ConvolutionOp, PoolOp>(op))
        for (Value tensor : {op->getOperand(0), Value(op->getResult(0))})
          mark(tensor, {1});
    });
    for (size_t next = 0; next < channels.size(); ++next) {
      auto [tensor, axes] = channels.begin()[next];
      spread(tensor.getDefiningOp(), tensor, axes);
      for (Operation *user : tensor.getUsers())
        spread(user, tensor, axes);
    }
  }

  llvm::MapVector<Value, ChannelAxes> channels;

private:
  void mark(Value tensor, ChannelAxes axes) {
    llvm::sort(axes);
    if (!axes.empty())
      channels.try_emplace(tensor, std::move(axes));
  }

  void spread(Operation *op, Value tensor, const ChannelAxes &axes);
};

} // namespace

/// How many elements the axes before `axis` have: the product of the static
/// extents, after the number of the dynamic ones.
static std::pair<int, int64_t> countBefore(Value tensor, int64_t axis) {
  std::pair<int, int64_t> count = {0, 1};
  for (int64_t extent : tensorTypeOf(tensor).getShape().take_front(axis))
    if (ShapedType::isDynamic(extent))
      ++count.first;
    else
      count.second *= extent;
  return count;
}

/// The axes of `to` that hold `axes` of `from`, which it reshapes. There are
/// none if some of those are merged with other axes, as for a norm of groups.
static ChannelAxes reshapeAxes(Value from, const ChannelAxes &axes, Value to) {
  ChannelAxes found;
  for (int64_t axis = 0; axis < tensorTypeOf(to).getRank(); ++axis)
    if (tensorTypeOf(to).getDimSize(axis) != 1 &&
        countBefore(to, axis) >= countBefore(from, axes.front()) &&
        countBefore(to, axis + 1) <= countBefore(from, axes.back() + 1))
      found.push_back(axis);
  const bool isWhole =
      !found.empty() &&
      countBefore(to, found.front()) == countBefore(from, axes.front()) &&
      countBefore(to, found.back() + 1) == countBefore(from, axes.back() + 1);
  return isWhole ? found : ChannelAxes();
}

/// The maps of `op`. A reduction keeps each axis in its place.
static SmallVector<OperandMap, 2> relateAxes(Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return {OperandMap::identity(reduce.getInput(), reduce)};
  return mapsOf(op);
}

/// Carries the channel `axes` of `tensor` across `op`, which uses or defines
/// it.
void ChannelAnalysis::spread(Operation *op, Value tensor,
                             const ChannelAxes &axes) {
  if (!op || !isGraphOp(op) || op->getNumResults() != 1)
    return;
  bool isResult = tensor == op->getResult(0);
  if (!isResult && channels.contains(op->getResult(0)))
    return;
  for (const OperandMap &map : relateAxes(op)) {
    if (tensor != (isResult ? map.whole : map.operand))
      continue;
    Value other = isResult ? map.operand : map.whole;
    ChannelAxes found;
    if (map.isReshape)
      found = reshapeAxes(tensor, axes, other);
    for (auto [index, axis] : llvm::enumerate(map.axes))
      if (axis.kind != AxisMap::Picked &&
          llvm::is_contained(axes, isResult ? axis.source : index))
        found.push_back(isResult ? index : axis.source);
    mark(other, found);
  }
}

/// Whether only kernels write and read `tensor`, which has no layout yet.
static bool isIntermediate(Value tensor) {
  auto isFree = [](Operation *op) {
    return op && isGraphOp(op) && !isa<ChainOp>(op->getParentOp()) &&
           isa<ConvolutionOp, IndexingOpInterface, InnerProductOp, PoolOp,
               ReduceOp>(op) &&
           !isa<QuantizeWeightsOp>(op);
  };
  return !tensorTypeOf(tensor).getEncoding() &&
         isFree(tensor.getDefiningOp()) &&
         llvm::all_of(tensor.getUsers(), [&](Operation *user) {
           return isFree(user) || isa<tensor::DimOp>(user);
         });
}

/// The tensors that are only resized into a result, by gathers and elementwise
/// ops. They keep its order, so the transposition comes before they grow.
static DenseSet<Value> findResizedIntoResults(FunctionOpInterface function) {
  DenseSet<Value> leadToResults, resized;
  for (Operation &op : llvm::reverse(function.front())) {
    const auto continues = [&](Operation *user) {
      return isReturn(user) ||
             ((isa<GatherOp, ReshapeOp>(user) || isElementwise(user)) &&
              leadToResults.contains(user->getResult(0)));
    };
    const auto resizes = [&](Operation *user) {
      return isa<GatherOp>(user) ||
             (!isReturn(user) && resized.contains(user->getResult(0)));
    };
    if (op.getNumResults() != 1 || !llvm::all_of(op.getUsers(), continues))
      continue;
    leadToResults.insert(op.getResult(0));
    if (llvm::any_of(op.getUsers(), resizes))
      resized.insert(op.getResult(0));
  }
  return resized;
}

static LogicalResult chooseLayouts(FunctionOpInterface function) {
  ChannelAnalysis analysis(function);
  const DenseSet<Value> resized = findResizedIntoResults(function);
  for (auto &[tensor, axes] : analysis.channels)
    if (Value value = tensor; isIntermediate(value) && !resized.contains(value))
      value.setType(withChannelsLast(tensorTypeOf(value), axes));
  return success();
}

namespace {

struct ChooseLayoutsPass : impl::ChooseLayoutsPassBase<ChooseLayoutsPass> {
  void runOnOperation() override {
    if (failed(transformFunctions(getOperation(), chooseLayouts)))
      signalPassFailure();
  }
};

} // namespace
} // namespace postfuse
