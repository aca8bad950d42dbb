#include "Import/GraphBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace postfuse::importer {

void requireSupported(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor && !type.isIntOrIndexOrFloat())
    fail("expected a ranked tensor or a scalar, got ", debugString(type));
  Type element = getElementTypeOrSelf(type);
  if (!type.isIndex() &&
      (element.isSignedInteger() || !graph::findElementType(element)))
    fail("the element type ", debugString(element), " is not supported");
  if (tensor && tensor.getEncoding() &&
      !isa<graph::TagAttr, graph::StridesAttr>(tensor.getEncoding()))
    fail("the encoding of ", debugString(type), " is not a layout");
}

std::optional<APInt> findInteger(Value tensor) {
  if (auto splat = dyn_cast_if_present<IntegerAttr>(graph::findSplat(tensor)))
    return splat.getValue();
  return std::nullopt;
}

std::optional<APFloat> findFloat(Value tensor) {
  if (auto splat = dyn_cast_if_present<FloatAttr>(graph::findSplat(tensor)))
    return splat.getValue();
  return std::nullopt;
}

bool isZero(Value tensor) {
  std::optional<APInt> integer = findInteger(tensor);
  std::optional<APFloat> real = findFloat(tensor);
  return (integer && integer->isZero()) || (real && real->isZero());
}

bool mayBeNaN(Value tensor) {
  std::optional<APFloat> real = findFloat(tensor);
  return holdsFloats(tensor) && (!real || real->isNaN());
}

/// Whether `operand` is known to broadcast to the shape of `target`.
static bool fitsWithin(Value operand, Value target) {
  return rankOf(operand) <= rankOf(target) &&
         llvm::all_of(llvm::zip(llvm::reverse(tensorTypeOf(operand).getShape()),
                                llvm::reverse(tensorTypeOf(target).getShape())),
                      [](auto extents) {
                        auto [from, to] = extents;
                        return from == 1 || from == to;
                      });
}

Value GraphBuilder::verified(Operation *op) {
  std::string problem;
  ScopedDiagnosticHandler handler(
      getContext(), [&](Diagnostic &found) { problem = found.str(); });
  if (succeeded(op->getName().verifyInvariants(op)))
    return op->getResult(0);
  op->erase();
  fail(problem);
}

Value GraphBuilder::scalar(TypedAttr value) {
  requireSupported(value.getType());
  return graph::createScalar(*this, getLoc(), value);
}

Value GraphBuilder::integer(Value like, const APInt &bits) {
  return scalar(getIntegerAttr(getElementTypeOrSelf(like), bits));
}

Value GraphBuilder::integer(Value like, int64_t number) {
  return integer(like, APInt(64, number, true).trunc(widthOf(like)));
}

Value GraphBuilder::real(Value like, double number) {
  return scalar(getFloatAttr(getElementTypeOrSelf(like), number));
}

Value GraphBuilder::zero(Value like) {
  return scalar(getZeroAttr(getElementTypeOrSelf(like)));
}

Value GraphBuilder::eltwise(Algorithm algorithm, Value input) {
  return make<graph::EltwiseOp>(algorithm, input);
}

Value GraphBuilder::binary(BinaryKind kind, Value lhs, Value rhs) {
  return make<graph::BinaryOp>(kind, lhs, rhs);
}

// select(not c, a, b) -> select(c, b, a)
//
// An unordered comparison has no op of its own, and arrives as such a `not`.
Value GraphBuilder::select(Value condition, Value onTrue, Value onFalse) {
  auto flip = condition.getDefiningOp<graph::BinaryOp>();
  if (flip && flip.getKind() == BinaryKind::Xor && rankOf(flip.getRhs()) == 0 &&
      findInteger(flip.getRhs()) == APInt::getAllOnes(1))
    return make<graph::SelectOp>(flip.getLhs(), onFalse, onTrue);
  return make<graph::SelectOp>(condition, onTrue, onFalse);
}

Value GraphBuilder::shift(ShiftKind kind, Value input, Value amounts,
                          graph::Rounding rounding) {
  std::optional<APInt> amount = findInteger(amounts);
  if (!amount || !fitsWithin(amounts, input))
    return make<graph::ShiftOp>(kind, input, amounts, rounding);
  // Upstream leaves the result open when the amount is out of range. Clamping
  // does what would happen had it arrived at run time.
  int64_t clamped =
      std::clamp<int64_t>(amount->getSExtValue(), 0, widthOf(input) - 1);
  return make<graph::ShiftOp>(kind, input, clamped, rounding);
}

Value GraphBuilder::complement(Value bits) {
  return binary(BinaryKind::Xor, bits, integer(bits, -1));
}

Value GraphBuilder::isNaN(Value input) {
  return binary(BinaryKind::Ne, input, input);
}

Value GraphBuilder::isFinite(Value input) {
  return compareMagnitude(BinaryKind::Le, input, APFloat::getLargest);
}

Value GraphBuilder::compareMagnitude(
    BinaryKind kind, Value input,
    APFloat (*limit)(const llvm::fltSemantics &, bool)) {
  auto type = mlir::cast<FloatType>(getElementTypeOrSelf(input));
  Value magnitude = eltwise(Algorithm::Abs, input);
  return binary(
      kind, magnitude,
      scalar(FloatAttr::get(type, limit(type.getFloatSemantics(), false))));
}

Value GraphBuilder::binaryIgnoringNaN(BinaryKind kind, Value lhs, Value rhs) {
  Value result = binary(kind, lhs, rhs);
  if (mayBeNaN(lhs))
    result = select(isNaN(lhs), rhs, result);
  if (mayBeNaN(rhs))
    result = select(isNaN(rhs), lhs, result);
  return result;
}

template <typename Op> Value GraphBuilder::retype(Value input, Type element) {
  if (getElementTypeOrSelf(input) == element)
    return input;
  Type type = RankedTensorType::get(tensorTypeOf(input).getShape(), element);
  return make<Op>(type, input);
}

// cast(iota) -> iota, to narrower integers, since both wrap
Value GraphBuilder::cast(Value input, Type element) {
  auto iota = input.getDefiningOp<graph::IotaOp>();
  if (iota && element.isInteger() && !element.isInteger(1) &&
      element.getIntOrFloatBitWidth() < widthOf(input))
    return make<graph::IotaOp>(graph::withElementType(input, element),
                               iota.getAxis(), iota.getExtents());
  return retype<graph::CastOp>(input, element);
}

Value GraphBuilder::widen(Value integers, Type element) {
  std::optional<APInt> bits = findInteger(integers);
  if (!bits)
    return cast(integers, element);
  APSInt number(*bits, getElementTypeOrSelf(integers).isUnsignedInteger());
  return scalar(getIntegerAttr(element, number.getExtValue()));
}

Value GraphBuilder::reorder(Value input, Type element) {
  return retype<graph::ReorderOp>(input, element);
}

Value GraphBuilder::bitcast(Value input, Type element) {
  if (auto earlier = input.getDefiningOp<graph::BitcastOp>())
    input = earlier.getInput();
  return retype<graph::BitcastOp>(input, element);
}

Value GraphBuilder::asUnsigned(Value integers) {
  unsigned width = widthOf(integers);
  if (width == 1)
    return integers;
  Type type = getIntegerType(width, /*isSigned=*/false);
  if (std::optional<APInt> bits = findInteger(integers);
      bits && rankOf(integers) == 0)
    return scalar(getIntegerAttr(type, *bits));
  return bitcast(integers, type);
}

Value GraphBuilder::asSignless(Value integers) {
  return bitcast(integers, getIntegerType(widthOf(integers)));
}

/// The extents of a type with `shape`; `dynamic` receives the other ones.
static Integers splitShape(ArrayRef<Extent> shape, Values &dynamic) {
  Integers result;
  for (Extent extent : shape) {
    std::optional<int64_t> number = getConstantIntValue(extent);
    if (number && *number < 0)
      fail("expected an extent of at least 0, got ", *number);
    result.push_back(number.value_or(ShapedType::kDynamic));
    if (!number)
      dynamic.push_back(mlir::cast<Value>(extent));
  }
  return result;
}

Value GraphBuilder::counter(ArrayRef<Extent> shape, int64_t axis) {
  Shape own(shape.size(), extents.constant(1));
  own[axis] = shape[axis];
  Values dynamic;
  Type type = RankedTensorType::get(splitShape(own, dynamic), getI64Type());
  return make<graph::IotaOp>(type, axis, dynamic);
}

Values GraphBuilder::counters(ArrayRef<Extent> shape) {
  Values all;
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    all.push_back(counter(shape, axis));
  return all;
}

bool GraphBuilder::hasShape(Value tensor, ArrayRef<Extent> shape) {
  Values dynamic;
  return tensorTypeOf(tensor).getShape() ==
             ArrayRef(splitShape(shape, dynamic)) &&
         (dynamic.empty() ||
          isEqualConstantIntOrValueArray(extents.of(tensor), shape));
}

template <typename Op, typename... Arguments>
Value GraphBuilder::resize(ArrayRef<Extent> shape, Value input,
                           const Arguments &...arguments) {
  Values dynamic;
  Type type = RankedTensorType::get(splitShape(shape, dynamic),
                                    getElementTypeOrSelf(input));
  return make<Op>(type, input, arguments..., dynamic);
}

Value GraphBuilder::reshape(Value input, ArrayRef<Extent> shape) {
  if (hasShape(input, shape))
    return input;
  if (auto earlier = input.getDefiningOp<graph::ReshapeOp>())
    input = earlier.getInput();
  return hasShape(input, shape) ? input
                                : resize<graph::ReshapeOp>(shape, input);
}

Value GraphBuilder::broadcast(Value input, ArrayRef<Extent> shape) {
  // Only a missing axis or a static 1 repeats. Any other extent is the one in
  // `shape` already, even if another value states it.
  Integers own(shape.size() - rankOf(input), 1);
  llvm::append_range(own, tensorTypeOf(input).getShape());
  bool repeats = llvm::any_of(llvm::zip(own, shape), [](auto extents) {
    return std::get<0>(extents) == 1 && !isOneInteger(std::get<1>(extents));
  });
  if (!repeats && rankOf(input) == std::ssize(shape))
    return input;
  return repeats ? resize<graph::BroadcastOp>(shape, input)
                 : reshape(input, shape);
}

Value GraphBuilder::transpose(Value input, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return input;
  return make<graph::TransposeOp>(input, permutation);
}

static bool allEqual(ArrayRef<int64_t> numbers, int64_t wanted) {
  return llvm::count(numbers, wanted) == std::ssize(numbers);
}

Value GraphBuilder::slice(Value input, ArrayRef<int64_t> offsets,
                          ArrayRef<int64_t> steps, ArrayRef<Extent> shape) {
  if (allEqual(offsets, 0) && allEqual(steps, 1) && hasShape(input, shape))
    return input;
  return resize<graph::SliceOp>(shape, input, offsets, steps);
}

Value GraphBuilder::dynamicSlice(Value whole, int64_t axis, Extent offset,
                                 Extent size) {
  Shape shape = extents.of(whole);
  shape[axis] = size;
  return resize<graph::DynamicSliceOp>(shape, whole, axis,
                                       extents.materialize(offset));
}

Value GraphBuilder::update(Value part, Value whole, int64_t axis,
                           Extent offset) {
  return make<graph::UpdateOp>(whole.getType(), part, whole, axis,
                               extents.materialize(offset));
}

Value GraphBuilder::pad(Value input, Value value, ArrayRef<int64_t> low,
                        ArrayRef<Extent> shape) {
  if (allEqual(low, 0) && hasShape(input, shape))
    return input;
  return resize<graph::PadOp>(shape, input, value, low);
}

Value GraphBuilder::concat(ValueRange parts, int64_t axis) {
  if (parts.size() == 1)
    return parts.front();
  Value joined = make<graph::ConcatOp>(parts, axis);
  if (tensorTypeOf(joined).isDynamicDim(axis)) {
    Extent total = extents.constant(0);
    for (Value part : parts)
      total = extents.add(total, extents.of(part, axis));
    extents.record(joined, axis, total);
  }
  return joined;
}

Value GraphBuilder::conform(Value input, Type type) {
  auto declared = mlir::cast<RankedTensorType>(type);
  if (tensorTypeOf(input).getShape() != declared.getShape()) {
    if (rankOf(input) != declared.getRank())
      fail("expected the result to be a ", debugString(type), ", got a ",
           debugString(input.getType()));
    Values dynamic;
    for (int64_t axis : llvm::seq(declared.getRank()))
      if (declared.isDynamicDim(axis))
        dynamic.push_back(extents.materialize(extents.of(input, axis)));
    input = make<graph::ReshapeOp>(declared.dropEncoding(), input, dynamic);
  }
  return input.getType() == type ? input : make<graph::ReorderOp>(type, input);
}

Value GraphBuilder::reduce(ReduceKind kind, Value input,
                           ArrayRef<int64_t> axes) {
  Integers shape(tensorTypeOf(input).getShape());
  for (int64_t axis : axes)
    shape[axis] = 1;
  Type type = RankedTensorType::get(shape, getElementTypeOrSelf(input));
  Integers increasing(axes);
  llvm::sort(increasing);
  return make<graph::ReduceOp>(type, kind, input, increasing);
}

Value GraphBuilder::reduceIgnoringNaN(ReduceKind kind, Value input,
                                      ArrayRef<int64_t> axes, Value start) {
  bool isMax = kind == ReduceKind::Max;
  // An 8-bit float may have no infinity, but the order is kept in f32.
  Value wide = widthOf(input) == 8 ? cast(input, getF32Type()) : input;
  double infinity = std::numeric_limits<double>::infinity();
  Value identity = real(wide, isMax ? -infinity : infinity);
  Value missing = isNaN(input);
  Value numbers = reduce(kind, select(missing, identity, wide), axes);
  Value first = cast(start, getElementTypeOrSelf(wide));
  BinaryKind pick = isMax ? BinaryKind::Max : BinaryKind::Min;
  Value result = binary(pick, numbers, first);
  if (mayBeNaN(start)) {
    Value allMissing = reduce(ReduceKind::Min, missing, axes);
    result = select(allMissing, first, select(isNaN(start), numbers, result));
  }
  return cast(result, getElementTypeOrSelf(input));
}

} // namespace postfuse::importer
