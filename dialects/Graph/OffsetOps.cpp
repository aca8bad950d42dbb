// Verifiers and interface methods of the ops in OffsetOps.td.

#include "Graph/Constraints.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::graph {

/// The part has the shape of the whole, but may be shorter on the axis.
static LogicalResult verifyPart(OffsetOpInterface op) {
  RankedTensorType whole = op.getWhole().getType();
  size_t axis = op.getAxis();
  if (failed(verifyAxis(op, axis, op.getWhole())) ||
      failed(
          verifyElement(op, "the part", op.getPart(), whole.getElementType())))
    return failure();
  SmallVector<int64_t> shape(whole.getShape());
  shape[axis] = ShapedType::kDynamic;
  if (failed(verifyShape(op, "the part", op.getPart(), shape)))
    return failure();
  int64_t taken = op.getPart().getType().getDimSize(axis);
  if (whole.isDynamicDim(axis) || taken <= whole.getDimSize(axis))
    return success();
  return op->emitOpError() << "expected a part of at most "
                           << whole.getDimSize(axis) << " elements on axis "
                           << axis << ", got " << taken;
}

LogicalResult DynamicSliceOp::verify() {
  return failure(failed(verifyPart(*this)) ||
                 failed(verifyExtents(*this, getExtents())));
}

OperandMap DynamicSliceOp::getOperandMap(OpOperand &) {
  OperandMap map = OperandMap::identity(getWhole(), getResult());
  map.axes[getAxis()].kind = AxisMap::Strided;
  return map;
}

ValueRange DynamicSliceOp::getExtentOperands() { return getExtents(); }

LogicalResult UpdateOp::verify() {
  return failure(failed(verifyPart(*this)) ||
                 failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(),
                                    getWhole().getType().getShape())));
}

OperandMap UpdateOp::getOperandMap(OpOperand &operand) {
  OperandMap map = OperandMap::identity(operand.get(), getResult());
  if (&operand == &getPartMutable())
    map.axes[getAxis()].kind = AxisMap::Joined;
  return map;
}

ValueRange UpdateOp::getExtentOperands() { return {}; }

} // namespace postfuse::graph
