#include "Graph/OperandMap.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::graph {

OperandMap OperandMap::identity(Value operand, Value whole,
                                AxisMap::Kind kind) {
  OperandMap map{operand, whole};
  if (!operand)
    return map;
  int64_t rank = tensorTypeOf(whole).getRank();
  for (unsigned axis = rank - tensorTypeOf(operand).getRank(); axis < rank;
       ++axis)
    map.axes.push_back({kind, axis});
  return map;
}

static OperandMap repeatUnitAxes(OperandMap map) {
  for (auto [index, axis] : llvm::enumerate(map.axes))
    if (tensorTypeOf(map.operand).getDimSize(index) == 1)
      axis.kind = AxisMap::Repeated;
  return map;
}

OperandMap OperandMap::broadcast(Value operand, Value whole) {
  return repeatUnitAxes(identity(operand, whole));
}

OperandMap OperandMap::parameter(Value operand, Value whole) {
  return repeatUnitAxes(identity(operand, whole, AxisMap::Grouped));
}

OperandMap mapOf(OpOperand &operand) {
  return cast<IndexingOpInterface>(operand.getOwner()).getOperandMap(operand);
}

SmallVector<OperandMap, 2> mapsOf(Operation *op) {
  SmallVector<OperandMap, 2> maps;
  if (auto indexing = dyn_cast<IndexingOpInterface>(op))
    for (OpOperand &operand : op->getOpOperands())
      if (isa<RankedTensorType>(operand.get().getType()))
        maps.push_back(indexing.getOperandMap(operand));
  return maps;
}

} // namespace postfuse::graph
