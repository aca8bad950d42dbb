// Builders, verifiers and interface methods of the ops in MovementOps.td.

#include "Graph/Constraints.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace postfuse::graph {

/// The result keeps the element type, and `extents` completes its shape.
static LogicalResult verifyResized(Operation *op, ValueRange extents) {
  return failure(failed(verifyExtents(op, extents)) ||
                 failed(verifyKeepsElement(op)));
}

/// There are as many of what `name` describes as the input has axes.
static LogicalResult verifyOnePerAxis(Operation *op, StringRef name,
                                      int64_t count) {
  int64_t rank = tensorTypeOf(op->getOperand(0)).getRank();
  if (count == rank)
    return success();
  return op->emitOpError() << "expected one " << name
                           << " per axis of the input (" << rank << "), got "
                           << count;
}

LogicalResult ShuffleOp::verify() {
  ArrayRef<int64_t> shape = getInput().getType().getShape();
  int64_t axis = getAxisAttr().getInt();
  int64_t groups = getGroupsAttr().getInt();
  if (failed(verifyAxis(*this, axis, getInput())))
    return failure();
  if (groups < 1)
    return emitOpError() << "expected at least 1 group, got " << groups;
  if (failed(verifyShape(*this, "the result", getResult(), shape)))
    return failure();
  for (int64_t extent : {shape[axis], getType().getDimSize(axis)})
    if (ShapedType::isStatic(extent) && extent % groups != 0)
      return emitOpError() << "expected groups to divide the extent of axis "
                           << axis << " (" << extent << "), got " << groups;
  return verifyKeepsElement(*this);
}

OperandMap ShuffleOp::getOperandMap(OpOperand &) {
  OperandMap map = OperandMap::identity(getInput(), getResult());
  AxisMap &axis = map.axes[getAxis()];
  axis.kind = getInverse() ? AxisMap::Unshuffled : AxisMap::Shuffled;
  axis.groups = getGroups();
  return map;
}

void TransposeOp::build(OpBuilder &builder, OperationState &state, Value input,
                        ArrayRef<int64_t> permutation) {
  RankedTensorType type = tensorTypeOf(input);
  build(builder, state,
        RankedTensorType::get(applyPermutation(type.getShape(), permutation),
                              type.getElementType()),
        input, permutation);
}

LogicalResult TransposeOp::verify() {
  ArrayRef<int64_t> shape = getInput().getType().getShape();
  ArrayRef<int64_t> permutation = getPermutation();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  if (!std::ranges::is_permutation(permutation, axes))
    return emitOpError() << "expected a permutation of [" << axes << "], got ["
                         << permutation << "]";
  return failure(failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(),
                                    applyPermutation(shape, permutation))));
}

OperandMap TransposeOp::getOperandMap(OpOperand &) {
  OperandMap map = OperandMap::identity(getInput(), getResult());
  for (auto [source, axis] : llvm::enumerate(getPermutation()))
    map.axes[axis].source = source;
  return map;
}

LogicalResult ReshapeOp::verify() {
  RankedTensorType input = getInput().getType();
  if (input.hasStaticShape() && getType().hasStaticShape() &&
      input.getNumElements() != getType().getNumElements())
    return emitOpError() << "expected the result to have "
                         << input.getNumElements() << " elements, got "
                         << getType().getNumElements();
  return verifyResized(*this, getExtents());
}

OperandMap ReshapeOp::getOperandMap(OpOperand &) {
  return {getInput(), getResult(), /*axes=*/{}, /*isReshape=*/true};
}

LogicalResult BroadcastOp::verify() {
  return failure(
      failed(verifyResized(*this, getExtents())) ||
      failed(verifyBroadcastsToResult(*this, "the input", getInput())));
}

OperandMap BroadcastOp::getOperandMap(OpOperand &) {
  return OperandMap::broadcast(getInput(), getResult());
}

LogicalResult PadOp::verify() {
  RankedTensorType input = getInput().getType();
  if (failed(verifyResized(*this, getExtents())) ||
      failed(verifyElement(*this, "the value", getValue(),
                           input.getElementType())) ||
      failed(verifyShape(*this, "the value", getValue(), {})) ||
      failed(verifyOnePerAxis(*this, "low padding", std::ssize(getLow()))) ||
      failed(verifyOnePerAxis(*this, "result axis", getType().getRank())))
    return failure();

  for (auto [axis, low, extent, padded] :
       llvm::enumerate(getLow(), input.getShape(), getType().getShape())) {
    if (low < 0 || low > maxTensorElements)
      return emitOpError() << "expected low padding from 0 to "
                           << maxTensorElements << ", got " << low;
    int64_t needed = low + (ShapedType::isDynamic(extent) ? 0 : extent);
    if (ShapedType::isStatic(padded) && padded < needed)
      return emitOpError() << "expected an extent of at least " << needed
                           << " on axis " << axis << " of the result, got "
                           << padded;
  }
  return success();
}

OperandMap PadOp::getOperandMap(OpOperand &operand) {
  auto map = OperandMap::identity(operand.get(), getResult(), AxisMap::Padded);
  for (auto [axis, low] : llvm::zip(map.axes, getLow()))
    axis.offset = -low;
  return map;
}

/// The first and the last element that `op` takes on `axis` exist, as far as
/// the static extents tell.
static LogicalResult verifySliceBounds(SliceOp op, size_t axis) {
  int64_t offset = op.getOffsets()[axis];
  int64_t step = op.getSteps()[axis];
  int64_t taken = op.getType().getDimSize(axis);
  int64_t extent = op.getInput().getType().getDimSize(axis);
  if (step == 0 || step < -maxTensorElements || step > maxTensorElements)
    return op.emitOpError() << "expected a step of magnitude 1 to "
                            << maxTensorElements << ", got " << step;
  if (offset < 0 || offset > maxTensorElements)
    return op.emitOpError() << "expected an offset from 0 to "
                            << maxTensorElements << ", got " << offset;
  if (ShapedType::isDynamic(taken) || taken == 0)
    return success();

  int64_t limit = ShapedType::isDynamic(extent) ? maxTensorElements : extent;
  std::optional<int64_t> last = llvm::checkedMulAdd(taken - 1, step, offset);
  if (offset < limit && last && *last >= 0 && *last < limit)
    return success();
  return op.emitOpError() << "expected the slice to stay within axis " << axis
                          << " of "
                          << describeShape(op.getInput().getType().getShape())
                          << ", got " << taken << " elements from " << offset
                          << " in steps of " << step;
}

LogicalResult SliceOp::verify() {
  if (failed(verifyResized(*this, getExtents())) ||
      failed(verifyOnePerAxis(*this, "offset", std::ssize(getOffsets()))) ||
      failed(verifyOnePerAxis(*this, "step", std::ssize(getSteps()))) ||
      failed(verifyOnePerAxis(*this, "result axis", getType().getRank())))
    return failure();
  for (size_t axis = 0; axis < getOffsets().size(); ++axis)
    if (failed(verifySliceBounds(*this, axis)))
      return failure();
  return success();
}

OperandMap SliceOp::getOperandMap(OpOperand &) {
  auto map = OperandMap::identity(getInput(), getResult(), AxisMap::Strided);
  for (auto [axis, offset, step] :
       llvm::zip_equal(map.axes, getOffsets(), getSteps())) {
    axis.offset = offset;
    axis.step = step;
  }
  return map;
}

/// Makes `shape` that of itself and `next` joined along `axis`. Gives false,
/// and changes nothing, if they do not agree on the other axes.
static bool appendShape(SmallVector<int64_t> &shape, ArrayRef<int64_t> next,
                        size_t axis) {
  if (axis >= shape.size() || next.size() != shape.size())
    return false;
  SmallVector<int64_t> joined = shape;
  for (auto [index, extent, other] : llvm::enumerate(joined, next)) {
    bool isStatic = ShapedType::isStatic(extent) && ShapedType::isStatic(other);
    if (index == axis)
      // The sum stops at a size that no tensor has, before it can overflow.
      extent = isStatic ? std::min<uint64_t>(uint64_t(extent) + other,
                                             maxTensorElements + 1)
                        : ShapedType::kDynamic;
    else if (!mayBeEqual(extent, other))
      return false;
    else if (ShapedType::isDynamic(extent))
      extent = other;
  }
  shape = joined;
  return true;
}

void ConcatOp::build(OpBuilder &builder, OperationState &state,
                     ValueRange inputs, int64_t axis) {
  RankedTensorType first = tensorTypeOf(inputs.front());
  SmallVector<int64_t> shape(first.getShape());
  // The verifier says what is wrong with an input that does not fit.
  for (Value input : inputs.drop_front())
    appendShape(shape, tensorTypeOf(input).getShape(), axis);
  build(builder, state, RankedTensorType::get(shape, first.getElementType()),
        inputs, axis);
}

LogicalResult ConcatOp::verify() {
  if (getInputs().empty())
    return emitOpError() << "expected at least one input, got none";
  Value first = getInputs().front();
  if (failed(verifyAxis(*this, getAxis(), first)))
    return failure();
  SmallVector<int64_t> shape(tensorTypeOf(first).getShape());
  for (Value input : getInputs().drop_front()) {
    if (failed(verifyElement(*this, "every input", input,
                             getElementTypeOrSelf(first))))
      return failure();
    ArrayRef<int64_t> next = tensorTypeOf(input).getShape();
    if (!appendShape(shape, next, getAxis()))
      return emitOpError() << "expected inputs that differ only on axis "
                           << getAxis() << ", got the shapes "
                           << describeShape(shape) << " and "
                           << describeShape(next);
  }
  return failure(failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(), shape)));
}

OperandMap ConcatOp::getOperandMap(OpOperand &operand) {
  OperandMap map = OperandMap::identity(operand.get(), getResult());
  map.axes[getAxis()].kind = AxisMap::Joined;
  return map;
}

std::optional<ExtentFormula> ConcatOp::getExtentFormula(Axis axis) {
  if (axis.index != getAxis())
    return std::nullopt;
  ExtentFormula sum{.need = "its parts to fill the result"};
  for (Value part : getInputs()) {
    sum.terms.push_back(getAffineSymbolExpr(sum.axes.size(), getContext()));
    sum.axes.push_back({part, axis.index});
  }
  return sum;
}

/// The shape of a gather, if its operands fit each other.
static std::optional<SmallVector<int64_t>>
findGatherShape(Value data, Value indices, size_t axis) {
  ArrayRef<int64_t> table = tensorTypeOf(data).getShape();
  SmallVector<int64_t> shape(tensorTypeOf(indices).getShape());
  if (shape.size() != table.size())
    return std::nullopt;
  for (auto [index, extent, other] : llvm::enumerate(shape, table)) {
    if (index == axis)
      continue;
    std::optional<int64_t> common = findBroadcastExtent(extent, other);
    if (!common)
      return std::nullopt;
    extent = *common;
  }
  return shape;
}

void GatherOp::build(OpBuilder &builder, OperationState &state, Value data,
                     Value indices, int64_t axis) {
  Type element = getElementTypeOrSelf(data);
  auto shape = findGatherShape(data, indices, axis);
  build(builder, state,
        shape ? RankedTensorType::get(*shape, element)
              : withElementType(indices, element),
        data, indices, axis);
}

LogicalResult GatherOp::verify() {
  if (failed(verifyAxis(*this, getAxis(), getData())) ||
      failed(verifyIntegers(*this, "the indices", getIndices())) ||
      failed(verifyKeepsElement(*this)))
    return failure();
  if (auto shape = findGatherShape(getData(), getIndices(), getAxis()))
    return verifyShape(*this, "the result", getResult(), *shape);
  return emitOpError() << "expected data and indices of one rank that "
                          "broadcast on every axis but "
                       << getAxis() << ", got the shapes "
                       << describeShape(getData().getType().getShape())
                       << " and "
                       << describeShape(getIndices().getType().getShape());
}

OperandMap GatherOp::getOperandMap(OpOperand &operand) {
  OperandMap map = OperandMap::broadcast(operand.get(), getResult());
  if (&operand == &getDataMutable())
    map.axes[getAxis()].kind = AxisMap::Picked;
  return map;
}

LogicalResult IotaOp::verify() {
  return failure(failed(verifyAxis(*this, getAxis(), getResult())) ||
                 failed(verifyIntegers(*this, "the result", getResult())) ||
                 failed(verifyExtents(*this, getExtents())));
}

SmallVector<Agreement> IotaOp::getAgreements() { return {}; }

} // namespace postfuse::graph
