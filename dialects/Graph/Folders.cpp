// Folds that keep every bit. None makes a constant other than a splat, so none
// makes one larger. An op is only dropped if its layout stays the same too.

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;

namespace postfuse::graph {

/// `replacement`, if it has the type of the result of `op`.
static OpFoldResult ifSameType(Operation *op, Value replacement) {
  if (replacement.getType() != op->getResult(0).getType())
    return {};
  return replacement;
}

/// Whether the input and the result of `op` have only static extents.
static bool isStatic(Operation *op) {
  return tensorTypeOf(op->getOperand(0)).hasStaticShape() &&
         tensorTypeOf(op->getResult(0)).hasStaticShape();
}

/// Whether a constant can stand for a result of `type`.
static bool canBeConstant(RankedTensorType type) {
  return type.hasStaticShape() && !type.getEncoding();
}

/// reorder(x) -> x, if it has nothing to convert, clamp or move.
OpFoldResult ReorderOp::fold(FoldAdaptor) {
  bool clamps = getSaturate() && isFloat(elementTypeOf(getResult()));
  if (hasParameters() || clamps)
    return {};
  return ifSameType(*this, getInput());
}

static bool isSigned(Type type) {
  return isSignedInteger(*findElementType(type));
}

static Attribute castToFloat(TypedAttr value, FloatType type) {
  constexpr auto toEven = APFloat::rmNearestTiesToEven;
  APFloat result(type.getFloatSemantics());
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    result.convertFromAPInt(integer.getValue(), isSigned(value.getType()),
                            toEven);
  } else {
    bool losesInformation = false;
    result = cast<FloatAttr>(value).getValue();
    result.convert(type.getFloatSemantics(), toEven, &losesInformation);
  }
  return FloatAttr::get(type, result);
}

static Attribute castToInteger(TypedAttr value, IntegerType type) {
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    APSInt source(integer.getValue(), !isSigned(value.getType()));
    return IntegerAttr::get(type, source.extOrTrunc(type.getWidth()));
  }
  bool isExact = false;
  APSInt result(type.getWidth(), !isSigned(type));
  cast<FloatAttr>(value).getValue().convertToInteger(
      result, APFloat::rmTowardZero, &isExact);
  return IntegerAttr::get(type, result);
}

/// cast(x) -> x, to the same type
/// cast(splat) -> splat
OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (OpFoldResult same = ifSameType(*this, getInput()))
    return same;
  auto splat = dyn_cast_if_present<SplatElementsAttr>(adaptor.getInput());
  if (!splat || splat.empty() || !canBeConstant(getType()))
    return {};
  auto value = cast<TypedAttr>(splat.getSplatValue<Attribute>());
  Type element = getType().getElementType();
  return DenseElementsAttr::get(
      getType(), isa<FloatType>(element)
                     ? castToFloat(value, cast<FloatType>(element))
                     : castToInteger(value, cast<IntegerType>(element)));
}

/// bitcast(x) -> x, to the same type
/// bitcast(bitcast(x)) -> bitcast(x)
/// bitcast(splat) -> splat
OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  if (OpFoldResult same = ifSameType(*this, getInput()))
    return same;
  if (auto inner = getInput().getDefiningOp<BitcastOp>()) {
    if (OpFoldResult same = ifSameType(*this, inner.getInput()))
      return same;
    if (failed(verifyCompatibleShape(inner.getInput().getType(), getType())))
      return {};
    getInputMutable().assign(inner.getInput());
    return getResult();
  }
  auto splat = dyn_cast_if_present<SplatElementsAttr>(adaptor.getInput());
  if (!splat || splat.empty() || !canBeConstant(getType()))
    return {};
  // The constant may have a layout, which the result has not.
  return splat.bitcast(getType().getElementType()).resizeSplat(getType());
}

/// Whether `outer` puts back each element that `inner` moved.
static bool undoes(ShuffleOp outer, ShuffleOp inner) {
  if (outer.getAxis() != inner.getAxis())
    return false;
  if (outer.getInverse() != inner.getInverse())
    return outer.getGroups() == inner.getGroups();
  int64_t extent = outer.getType().getDimSize(outer.getAxis());
  return ShapedType::isStatic(extent) &&
         extent / outer.getGroups() == inner.getGroups();
}

/// shuffle(x) -> x, with one group or with groups of one
/// shuffle(shuffle(x)) -> x, if one is the inverse of the other
OpFoldResult ShuffleOp::fold(FoldAdaptor) {
  int64_t groups = getGroupsAttr().getInt();
  if (groups == 1 || groups == getType().getDimSize(getAxis()))
    return ifSameType(*this, getInput());
  auto inner = getInput().getDefiningOp<ShuffleOp>();
  if (inner && undoes(*this, inner))
    return ifSameType(*this, inner.getInput());
  return {};
}

/// transpose(x) -> x, by the identity
/// transpose(transpose(x)) -> transpose(x)
OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (isIdentityPermutation(getPermutation()))
    return ifSameType(*this, getInput());
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  SmallVector<int64_t> composed =
      applyPermutation(inner.getPermutation(), getPermutation());
  if (isIdentityPermutation(composed))
    if (OpFoldResult same = ifSameType(*this, inner.getInput()))
      return same;
  ArrayRef<int64_t> shape = inner.getInput().getType().getShape();
  if (failed(verifyCompatibleShape(applyPermutation(shape, composed),
                                   getType().getShape())))
    return {};
  getInputMutable().assign(inner.getInput());
  setPermutation(composed);
  return getResult();
}

/// Whether two tensors of `type` with as many elements have the same shape.
static bool countFixesShape(RankedTensorType type) {
  size_t dynamic = type.getNumDynamicDims();
  return dynamic == 0 ||
         (dynamic == 1 && !llvm::is_contained(type.getShape(), 0));
}

/// reshape(x) -> x, to the same shape
/// reshape(reshape(x)) -> reshape(x)
OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  RankedTensorType type = getType();
  if (getInput().getType() == type && countFixesShape(type))
    return getInput();
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return {};
  RankedTensorType source = inner.getInput().getType();
  if (source == type && countFixesShape(type))
    return inner.getInput();
  if (source.hasStaticShape() && type.hasStaticShape() &&
      source.getNumElements() != type.getNumElements())
    return {};
  getInputMutable().assign(inner.getInput());
  return getResult();
}

/// broadcast(x) -> x, to the same shape
OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return ifSameType(*this, getInput());
}

/// pad(x) -> x, to the same static shape
OpFoldResult PadOp::fold(FoldAdaptor) {
  return isStatic(*this) ? ifSameType(*this, getInput()) : OpFoldResult();
}

/// slice(x) -> x, of all of it, in order
OpFoldResult SliceOp::fold(FoldAdaptor) {
  bool isInOrder =
      llvm::all_of(getSteps(), [](int64_t step) { return step > 0; });
  return isStatic(*this) && isInOrder ? ifSameType(*this, getInput())
                                      : OpFoldResult();
}

/// concat(x) -> x
/// concat(x, empty, y) -> concat(x, y)
OpFoldResult ConcatOp::fold(FoldAdaptor) {
  // An input with a dynamic extent is still compared with the others.
  auto kept = llvm::filter_to_vector(getInputs(), [&](Value input) {
    RankedTensorType type = tensorTypeOf(input);
    return !type.hasStaticShape() || type.getDimSize(getAxis()) != 0;
  });
  if (kept.empty())
    kept.push_back(getInputs().front());
  if (kept.size() == 1)
    if (OpFoldResult same = ifSameType(*this, kept.front()))
      return same;
  if (kept.size() == getInputs().size())
    return {};
  getInputsMutable().assign(kept);
  return getResult();
}

/// Whether `indices` counts from 0 along `axis`, without wrapping.
static bool countsAlong(Value indices, uint64_t axis) {
  auto iota = indices.getDefiningOp<IotaOp>();
  if (!iota || iota.getAxis() != axis)
    return false;
  Type element = iota.getType().getElementType();
  uint64_t largest =
      llvm::maxUIntN(element.getIntOrFloatBitWidth() - isSigned(element));
  return uint64_t(iota.getType().getDimSize(axis) - 1) <= largest;
}

/// gather(x, iota) -> x, if that takes all of it, in order
/// gather(splat, indices) -> splat
OpFoldResult GatherOp::fold(FoldAdaptor adaptor) {
  if (!isStatic(*this) || !getIndices().getType().hasStaticShape())
    return {};
  if (countsAlong(getIndices(), getAxis()))
    if (OpFoldResult same = ifSameType(*this, getData()))
      return same;
  auto splat = dyn_cast_if_present<SplatElementsAttr>(adaptor.getData());
  if (!splat || splat.empty() || !canBeConstant(getType()))
    return {};
  return splat.resizeSplat(getType());
}

/// iota -> 0, along an axis of one element
OpFoldResult IotaOp::fold(FoldAdaptor) {
  if (getType().getDimSize(getAxis()) != 1 || !canBeConstant(getType()))
    return {};
  return Builder(getContext()).getZeroAttr(getType());
}

} // namespace postfuse::graph
