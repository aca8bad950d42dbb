#include "Graph/Constraints.h"

#include "Core/Support/Error.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace postfuse::graph {

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

bool mayBeEqual(int64_t extent, int64_t other) {
  return extent == other || ShapedType::isDynamic(extent) ||
         ShapedType::isDynamic(other);
}

std::optional<int64_t> findBroadcastExtent(int64_t extent, int64_t other) {
  if (extent == 1 || other == 1)
    return extent == 1 ? other : extent;
  if (!mayBeEqual(extent, other))
    return std::nullopt;
  return ShapedType::isDynamic(extent) ? other : extent;
}

std::string describeShape(ArrayRef<int64_t> shape) {
  auto describe = [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
  };
  return "[" + llvm::join(llvm::map_to_vector(shape, describe), ", ") + "]";
}

/// Dynamic and empty extents count as 1: the other axes still have strides.
static uint64_t atLeastOne(int64_t extent) {
  return std::max<int64_t>(extent, 1);
}

static LogicalResult verifySpan(ErrorEmitter emitError, uint64_t span,
                                ArrayRef<int64_t> shape) {
  if (span <= maxTensorElements)
    return success();
  return emitError() << "expected a tensor to span at most 2^"
                     << llvm::Log2_64(maxTensorElements)
                     << " elements, got more for the shape "
                     << describeShape(shape);
}

static LogicalResult verifyStrides(ErrorEmitter emitError,
                                   ArrayRef<int64_t> shape,
                                   ArrayRef<int64_t> strides) {
  if (strides.size() != shape.size())
    return emitError() << "expected one stride per axis (" << shape.size()
                       << "), got " << strides.size();
  uint64_t span = 1;
  for (auto [extent, stride] : llvm::zip(shape, strides)) {
    if (ShapedType::isDynamic(stride))
      continue;
    if (stride < 0)
      return emitError() << "expected strides of at least 0, got " << stride;
    span = llvm::SaturatingMultiplyAdd<uint64_t>(atLeastOne(extent) - 1, stride,
                                                 span);
  }
  return verifySpan(emitError, span, shape);
}

LogicalResult verifyLayout(ErrorEmitter emitError, ArrayRef<int64_t> shape,
                           Attribute layout) {
  if (std::ssize(shape) > maxTensorRank)
    return emitError() << "expected a rank of at most " << maxTensorRank
                       << ", got " << shape.size();

  Layout blocked;
  if (auto tag = dyn_cast_if_present<TagAttr>(layout)) {
    try {
      blocked = Layout::parse(tag.getTag(), shape.size());
    } catch (const Error &error) {
      return emitError() << std::string(error.what());
    }
  } else if (auto strides = dyn_cast_if_present<StridesAttr>(layout)) {
    if (failed(verifyStrides(emitError, shape, strides.getStrides())))
      return failure();
  } else if (layout) {
    return emitError() << "expected a tensor's encoding to be #postfuse.tag or "
                          "#postfuse.strides, got "
                       << layout;
  }

  uint64_t span = 1;
  for (auto [axis, extent] : llvm::enumerate(shape))
    span = llvm::SaturatingMultiply<uint64_t>(
        span, llvm::alignTo(atLeastOne(extent), blocked.blockExtent(axis)));
  return verifySpan(emitError, span, shape);
}

/// Each stride of `result` steps over all the axes with smaller strides.
static LogicalResult verifyNestedAxes(Operation *op, RankedTensorType result) {
  auto strides = dyn_cast_if_present<StridesAttr>(result.getEncoding());
  if (!strides || llvm::is_contained(result.getShape(), 0))
    return success();
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [stride, extent] :
       llvm::zip(strides.getStrides(), result.getShape()))
    if (extent > 1 && ShapedType::isStatic(stride))
      axes.emplace_back(stride, extent);
  llvm::sort(axes);
  int64_t span = 1;
  for (auto [stride, extent] : axes) {
    if (stride < span)
      return op->emitOpError()
             << "expected the elements of a result not to overlap, which needs "
                "a stride of at least "
             << span << ", got " << stride;
    span += stride * (extent - 1);
  }
  return success();
}

/// Whether `op` needs no formula, coefficient or kernel that is made for `f32`.
static bool takesDoubles(Operation *op) {
  if (auto eltwise = dyn_cast<EltwiseOp>(op)) {
    using enum Algorithm;
    return llvm::is_contained({Abs, Negate, Square, Sqrt, Rsqrt, Reciprocal,
                               Round, Floor, Ceil, Trunc},
                              eltwise.getAlgorithm());
  }
  if (auto binary = dyn_cast<BinaryOp>(op))
    return !llvm::is_contained(
        {BinaryKind::Pow, BinaryKind::Rem, BinaryKind::Atan2},
        binary.getKind());
  if (auto reorder = dyn_cast<ReorderOp>(op))
    return !reorder.hasParameters();
  return isa<BitcastOp, CastOp, ChainOp, CheckOp, ConcatOp, GatherOp,
             OffsetOpInterface, PadOp, ReduceOp, SelectOp, ViewOpInterface>(op);
}

static LogicalResult verifyDoubles(Operation *op) {
  auto holdsDoubles = [](Type type) {
    return getElementTypeOrSelf(type).isF64();
  };
  if ((llvm::none_of(op->getOperandTypes(), holdsDoubles) &&
       llvm::none_of(op->getResultTypes(), holdsDoubles)) ||
      takesDoubles(op))
    return success();
  return op->emitOpError() << "expected floats of at most 32 bits, got f64, "
                              "which has only arithmetic, comparisons, roots, "
                              "roundings, conversions and reductions";
}

LogicalResult verifyAddressableTensors(Operation *op) {
  auto isAddressable = [op](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return !tensor ||
           succeeded(verifyLayout([op] { return op->emitOpError(); },
                                  tensor.getShape(), tensor.getEncoding()));
  };
  auto isWritable = [op](Type type) {
    return succeeded(verifyNestedAxes(op, cast<RankedTensorType>(type)));
  };
  return success(llvm::all_of(op->getOperandTypes(), isAddressable) &&
                 llvm::all_of(op->getResultTypes(), isAddressable) &&
                 llvm::all_of(op->getResultTypes(), isWritable) &&
                 succeeded(verifyDoubles(op)));
}

LogicalResult verifyElement(Operation *op, StringRef name, Value tensor,
                            Type expected) {
  if (!tensor || getElementTypeOrSelf(tensor) == expected)
    return success();
  return op->emitOpError() << "expected " << name << " to hold " << expected
                           << ", got " << getElementTypeOrSelf(tensor);
}

LogicalResult verifyIntegers(Operation *op, StringRef name, Value tensor) {
  if (!tensor || !isFloat(elementTypeOf(tensor)))
    return success();
  return op->emitOpError() << "expected " << name << " to hold integers, got "
                           << getElementTypeOrSelf(tensor);
}

LogicalResult verifyFloats(Operation *op, StringRef name, Value tensor) {
  if (!tensor || isFloat(elementTypeOf(tensor)))
    return success();
  return op->emitOpError() << "expected " << name << " to hold floats, got "
                           << getElementTypeOrSelf(tensor);
}

LogicalResult verifyKeepsElement(Operation *op) {
  return verifyElement(op, "the result", op->getResult(0),
                       getElementTypeOrSelf(op->getOperand(0)));
}

LogicalResult verifyShape(Operation *op, StringRef name, Value tensor,
                          ArrayRef<int64_t> expected) {
  if (!tensor)
    return success();
  ArrayRef<int64_t> shape = tensorTypeOf(tensor).getShape();
  if (succeeded(verifyCompatibleShape(shape, expected)))
    return success();
  return op->emitOpError() << "expected " << name << " to have the shape "
                           << describeShape(expected) << ", got "
                           << describeShape(shape);
}

LogicalResult verifyExtents(Operation *op, ValueRange extents) {
  size_t dynamic = tensorTypeOf(op->getResult(0)).getNumDynamicDims();
  if (extents.size() == dynamic)
    return success();
  return op->emitOpError()
         << "expected one value per dynamic extent of the result (" << dynamic
         << "), got " << extents.size();
}

LogicalResult verifyAxis(Operation *op, int64_t axis, Value tensor) {
  int64_t rank = tensorTypeOf(tensor).getRank();
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitOpError() << "expected an axis below the rank (" << rank
                           << "), got " << axis;
}

LogicalResult verifyBroadcastOperands(Operation *op) {
  if (auto shape = findBroadcastShape(op->getOperands()))
    return verifyShape(op, "the result", op->getResult(0), *shape);
  auto shapes = llvm::map_to_vector(op->getOperands(), [](Value operand) {
    return describeShape(tensorTypeOf(operand).getShape());
  });
  return op->emitOpError()
         << "expected operands that broadcast, got the shapes "
         << llvm::join(shapes, " and ");
}

/// Whether `shape`, aligned with the end of `whole`, `fits` it on each axis.
static bool fitsAligned(ArrayRef<int64_t> shape, ArrayRef<int64_t> whole,
                        function_ref<bool(int64_t, int64_t)> fits) {
  return shape.size() <= whole.size() &&
         llvm::all_of_zip(shape, whole.take_back(shape.size()), fits);
}

LogicalResult verifyBroadcastsToResult(Operation *op, StringRef name,
                                       Value tensor) {
  if (!tensor)
    return success();
  ArrayRef<int64_t> shape = tensorTypeOf(tensor).getShape();
  ArrayRef<int64_t> whole = tensorTypeOf(op->getResult(0)).getShape();
  auto repeats = [](int64_t extent, int64_t full) {
    return extent == 1 || mayBeEqual(extent, full);
  };
  if (fitsAligned(shape, whole, repeats))
    return success();
  return op->emitOpError() << "expected " << name << " to broadcast to "
                           << describeShape(whole) << ", got "
                           << describeShape(shape);
}

LogicalResult verifyParameter(Operation *op, StringRef name, Value parameter,
                              Value described) {
  if (!parameter)
    return success();
  ArrayRef<int64_t> shape = tensorTypeOf(parameter).getShape();
  ArrayRef<int64_t> whole = tensorTypeOf(described).getShape();
  auto divides = [](int64_t extent, int64_t full) {
    return mayBeEqual(extent, full) || (extent != 0 && full % extent == 0);
  };
  if (fitsAligned(shape, whole, divides))
    return success();
  return op->emitOpError() << "expected the extents of " << name
                           << " to divide " << describeShape(whole) << ", got "
                           << describeShape(shape);
}

LogicalResult verifyScale(Operation *op, StringRef name, Value scale,
                          Value described) {
  return success(succeeded(verifyFloats(op, name, scale)) &&
                 succeeded(verifyParameter(op, name, scale, described)));
}

} // namespace postfuse::graph
