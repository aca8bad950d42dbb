// Verifiers and interface methods of the ops in AxisOps.td.

#include "Graph/Constraints.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::graph {

static LogicalResult verifyAxisOp(AxisOpInterface op) {
  if (isa_and_present<ChainOp>(op->getParentOp()))
    return op->emitOpError("expected to stand outside a chain, as it is a "
                           "kernel of its own");
  return verifyAxis(op, op.getAxis(), op->getOperand(0));
}

/// The shape of `tensor`, with any extent on `axis`.
static SmallVector<int64_t> shapeAround(Value tensor, size_t axis) {
  SmallVector<int64_t> shape(tensorTypeOf(tensor).getShape());
  shape[axis] = ShapedType::kDynamic;
  return shape;
}

/// Adds that `operand` has the extents of `whole`, except on `skipped`.
static void addAgreements(SmallVectorImpl<Agreement> &agreements, Value operand,
                          Value whole, std::optional<unsigned> skipped = {}) {
  for (unsigned axis = 0; axis < tensorTypeOf(operand).getRank(); ++axis)
    if (axis != skipped)
      agreements.push_back({{operand, axis}, {whole, axis}});
}

LogicalResult ScanOp::verify() {
  return failure(failed(verifyAxisOp(*this)) ||
                 failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(),
                                    getInput().getType().getShape())));
}

SmallVector<Agreement> ScanOp::getAgreements() {
  SmallVector<Agreement> agreements;
  addAgreements(agreements, getInput(), getResult());
  return agreements;
}

LogicalResult ScatterOp::verify() {
  if (failed(verifyAxisOp(*this)) || failed(verifyKeepsElement(*this)) ||
      failed(verifyIntegers(*this, "the indices", getIndices())) ||
      failed(verifyElement(*this, "the updates", getUpdates(),
                           getElementTypeOrSelf(getData()))) ||
      failed(verifyShape(*this, "the result", getResult(),
                         getData().getType().getShape())) ||
      failed(verifyShape(*this, "the updates", getUpdates(),
                         shapeAround(getData(), getAxis()))))
    return failure();
  SmallVector<int64_t> shape(getUpdates().getType().getShape());
  for (auto [axis, extent] : llvm::enumerate(getIndices().getType().getShape()))
    if (extent == 1 && axis != getAxis() && axis < shape.size())
      shape[axis] = 1;
  return verifyShape(*this, "the indices", getIndices(), shape);
}

SmallVector<Agreement> ScatterOp::getAgreements() {
  SmallVector<Agreement> agreements;
  addAgreements(agreements, getData(), getResult());
  addAgreements(agreements, getUpdates(), getResult(), getAxis());
  for (unsigned axis = 0; axis < getType().getRank(); ++axis)
    if (axis == getAxis() || getIndices().getType().getDimSize(axis) != 1)
      agreements.push_back({{getIndices(), axis}, {getUpdates(), axis}});
  return agreements;
}

LogicalResult ArgsortOp::verify() {
  if (failed(verifyAxisOp(*this)) ||
      failed(verifyElement(*this, "the result", getResult(),
                           IntegerType::get(getContext(), 64))) ||
      failed(verifyShape(*this, "the result", getResult(),
                         shapeAround(getInput(), getAxis()))) ||
      (!getExtents().empty() && failed(verifyExtents(*this, getExtents()))))
    return failure();
  int64_t length = getInput().getType().getDimSize(getAxis());
  int64_t count = getType().getDimSize(getAxis());
  if (ShapedType::isStatic(length) && count > length)
    return emitOpError() << "expected at most " << length << " indices on axis "
                         << getAxis() << ", got " << count;
  return success();
}

SmallVector<Agreement> ArgsortOp::getAgreements() {
  bool takesAll = getType().isDynamicDim(getAxis()) && getExtents().empty();
  SmallVector<Agreement> agreements;
  addAgreements(agreements, getInput(), getResult(),
                takesAll ? std::nullopt : std::optional<unsigned>(getAxis()));
  return agreements;
}

} // namespace postfuse::graph
