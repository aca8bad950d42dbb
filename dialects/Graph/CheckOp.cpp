#include "Graph/Constraints.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::graph {

LogicalResult CheckOp::verify() {
  ArrayRef<int64_t> shape = getInput().getType().getShape();
  return failure(
      failed(verifyElement(*this, "the condition", getCondition(),
                           IntegerType::get(getContext(), 1))) ||
      failed(verifyShape(*this, "the condition", getCondition(), shape)) ||
      failed(verifyShape(*this, "the result", getResult(), shape)) ||
      failed(verifyKeepsElement(*this)));
}

OperandMap CheckOp::getOperandMap(OpOperand &operand) {
  return OperandMap::identity(operand.get(), getResult());
}

/// check(x, true) -> x
OpFoldResult CheckOp::fold(FoldAdaptor adaptor) {
  auto condition =
      dyn_cast_if_present<DenseElementsAttr>(adaptor.getCondition());
  if (!condition || getInput().getType() != getType() ||
      llvm::is_contained(condition.getValues<bool>(), false))
    return {};
  return getInput();
}

} // namespace postfuse::graph
