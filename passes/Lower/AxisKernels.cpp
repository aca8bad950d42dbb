#include "Lower/AxisKernels.h"

#include "Analysis/GraphOps.h"
#include "Core/Index/Canonical.h"
#include "Core/Plan/AxisKernel.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::lower {

using namespace graph;

void copyScatteredData(ScatterOp op, DenseSet<Operation *> &once) {
  Value data = op.getData();
  Operation *writer = data.getDefiningOp();
  if (becomesKernel(writer) && writer->getBlock() == op->getBlock() &&
      once.contains(writer) == once.contains(op) && data.hasOneUse() &&
      data.getType() == op.getType())
    return;
  OpBuilder builder(op);
  auto copy = ReorderOp::create(builder, op.getLoc(), op.getType(), data);
  op.getDataMutable().set(copy);
  if (once.contains(op))
    once.insert(copy);
}

static AxisAlgorithm axisAlgorithmOf(Operation *op) {
  auto combining = [](AxisAlgorithm sum, ReduceKind kind) {
    return static_cast<AxisAlgorithm>(llvm::to_underlying(sum) +
                                      llvm::to_underlying(kind));
  };
  if (auto scan = dyn_cast<ScanOp>(op))
    return combining(AxisAlgorithm::ScanSum, scan.getKind());
  auto scatter = dyn_cast<ScatterOp>(op);
  if (!scatter)
    return AxisAlgorithm::Sort;
  return scatter.getKind()
             ? combining(AxisAlgorithm::ScatterSum, *scatter.getKind())
             : AxisAlgorithm::Scatter;
}

/// The lines of a row-major tensor of `shape`, with `along` on its `axis`.
static IndexMap mapLines(const Shape &shape, size_t axis, const Shape &loops,
                         AxisLoop along, bool isReversed) {
  Size outer = product(std::span(shape).first(axis));
  Size inner = product(std::span(shape).subspan(axis + 1));
  IndexMap place = IndexMap::loop(along, loops[along]);
  if (isReversed)
    place = place * -1 + (loops[along] - 1);
  IndexMap map = place * inner;
  // The indices of a scatter may repeat on either side.
  if (outer != 1)
    map = map + IndexMap::loop(OuterLoop, outer) * (shape[axis] * inner);
  if (inner != 1)
    map = map + IndexMap::loop(InnerLoop, inner);
  return canonical(map, loops);
}

Legal<EmittedKernel> emitAxisKernel(ShapeAnalysis &shapes, AxisOpInterface op,
                                    ArrayRef<SharedOutput> shared) {
  auto hasLayout = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding();
  };
  Value result = op->getResult(0);
  if (!shared.empty() || hasLayout(result.getType()) ||
      llvm::any_of(op->getOperandTypes(), hasLayout))
    return decline(describe(op), " works on whole row-major tensors");

  auto scatter = dyn_cast<ScatterOp>(*op);
  SmallVector<Value> loaded = {op->getOperand(0)};
  if (scatter)
    loaded = {scatter.getUpdates(), scatter.getIndices()};
  size_t axis = op.getAxis();
  const Shape &shape = shapes.shapeOf(result);

  EmittedKernel emitted;
  Kernel &kernel = emitted.kernel;
  kernel.algorithm = axisAlgorithmOf(op);
  kernel.loops = {product(std::span(shape).first(axis)),
                  product(std::span(shape).subspan(axis + 1)),
                  shapes.shapeOf(loaded.front())[axis], shape[axis]};
  kernel.reducedAxes = 2;
  auto scan = dyn_cast<ScanOp>(*op);
  auto access = [&](unsigned buffer, Value tensor, AxisLoop along) {
    return Access{buffer, elementTypeOf(tensor),
                  mapLines(shapes.shapeOf(tensor), axis, kernel.loops, along,
                           scan && scan.getReverse())};
  };
  for (Value tensor : loaded) {
    kernel.loads.push_back(access(emitted.inputs.size(), tensor, LoadLoop));
    emitted.inputs.push_back(tensor);
  }
  kernel.stores.push_back({access(0, result, StoreLoop)});
  if (scatter) {
    emitted.continued = emitted.inputs.size();
    emitted.inputs.push_back(Value(scatter.getData()));
  }
  return emitted;
}

} // namespace postfuse::lower
