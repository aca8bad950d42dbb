#include "Import/Indexing.h"

#include "Import/Checks.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace postfuse::importer {

using enum BinaryKind;

/// Stands for the axis of the result where an axis of the data has none.
static constexpr int64_t noAxis = -1;

Window Window::covering(GraphBuilder &builder, ArrayRef<Extent> shape) {
  return {Shape(shape.size(), builder.extents.constant(0)),
          Shape(shape.size(), builder.extents.constant(1)), Shape(shape)};
}

Value stripExtension(Value index) {
  auto cast = index.getDefiningOp<graph::CastOp>();
  return cast && !holdsFloats(cast.getInput()) && widthOf(index) == 64 &&
                 widthOf(cast.getInput()) < 64
             ? cast.getInput()
             : index;
}

std::optional<int64_t> findCountedAxis(Value index) {
  auto iota = stripExtension(index).getDefiningOp<graph::IotaOp>();
  if (!iota)
    return std::nullopt;
  int64_t axis = iota.getAxis();
  ArrayRef<int64_t> shape = tensorTypeOf(iota).getShape();
  bool mayWrap = ShapedType::isDynamic(shape[axis])
                     ? widthOf(iota) < 64
                     : !llvm::isIntN(widthOf(iota), shape[axis]);
  bool repeats = llvm::count(shape, 1) + (shape[axis] != 1) < std::ssize(shape);
  return mayWrap || repeats ? std::nullopt : std::optional(axis);
}

Value linearize(GraphBuilder &builder, ValueRange indices,
                ArrayRef<Extent> shape) {
  Value position;
  for (auto [narrow, extent] : llvm::zip_equal(indices, shape)) {
    Value index = builder.cast(narrow, builder.getI64Type());
    if (position)
      index = builder.binary(
          Add, builder.binary(Mul, position, readExtent(builder, extent)),
          index);
    position = index;
  }
  return position;
}

namespace {

/// How `readAt` reaches each axis of its data.
struct Subscripts {
  /// What is read of the axes that take no gather.
  Window window;
  /// The axis of the result that each of them runs along, or noAxis.
  Integers targets;
  /// The axes from `begin` to `end` are merged and gathered from. Any between
  /// two that need it join them, so that the merging moves no element.
  int64_t begin = 0;
  int64_t end = 0;
};

} // namespace

static Subscripts classify(GraphBuilder &builder, Value data,
                           ValueRange indices, int64_t rank) {
  Shape shape = builder.extents.of(data);
  Subscripts subscripts{Window::covering(builder, shape),
                        Integers(shape.size(), noAxis)};
  auto &[window, targets, begin, end] = subscripts;
  for (auto [axis, index] : llvm::enumerate(indices)) {
    int64_t limit = getConstantIntValue(shape[axis]).value_or(INT64_MAX);
    std::optional<APInt> number = findInteger(index);
    std::optional<int64_t> counted = findCountedAxis(index);
    int64_t target = counted ? *counted + rank - rankOf(index) : noAxis;
    if (number && number->isNonNegative() && number->slt(limit)) {
      window.offsets[axis] = builder.extents.constant(number->getSExtValue());
      window.sizes[axis] = builder.extents.constant(1);
    } else if (counted && tensorTypeOf(index).getDimSize(*counted) <= limit &&
               !llvm::is_contained(targets, target)) {
      window.sizes[axis] = builder.extents.of(index, *counted);
      targets[axis] = target;
    } else {
      begin = end == 0 ? static_cast<int64_t>(axis) : begin;
      end = static_cast<int64_t>(axis) + 1;
    }
  }
  for (int64_t axis : llvm::seq(begin, end)) {
    window.offsets[axis] = builder.extents.constant(0);
    window.sizes[axis] = shape[axis];
    targets[axis] = noAxis;
  }
  return subscripts;
}

/// Moves each axis of `tensor` to its target among `rank` axes. Those without a
/// target have the extent 1.
static Value arrange(GraphBuilder &builder, Value tensor,
                     ArrayRef<int64_t> targets, int64_t rank) {
  Shape shape(rank, builder.extents.constant(1));
  for (auto [axis, target] : llvm::enumerate(targets))
    if (target != noAxis)
      shape[target] = builder.extents.of(tensor, axis);
  if (!llvm::is_sorted(llvm::filter_to_vector(
          targets, [](int64_t target) { return target != noAxis; }))) {
    Integers permutation = llvm::to_vector(llvm::seq(rankOf(tensor)));
    llvm::stable_sort(permutation, [&](int64_t lhs, int64_t rhs) {
      return targets[lhs] < targets[rhs];
    });
    tensor = builder.transpose(tensor, permutation);
  }
  return builder.reshape(tensor, shape);
}

Value readAt(GraphBuilder &builder, Value data, ValueRange indices,
             StringRef reader) {
  Extents &extents = builder.extents;
  int64_t rank = 0;
  for (Value index : indices)
    rank = std::max(rank, rankOf(index));
  auto [window, targets, begin, end] = classify(builder, data, indices, rank);
  data = readWindow(builder, data, window);
  if (begin == end)
    return arrange(builder, data, targets, rank);

  Shape shape = window.sizes;
  ArrayRef<Extent> merged = ArrayRef(window.sizes).slice(begin, end - begin);
  Values picked;
  for (int64_t axis : llvm::seq(begin, end))
    picked.push_back(reader.empty() ? indices[axis]
                                    : checkIndex(builder, reader, data, axis,
                                                 indices[axis]));
  Value position = stripExtension(linearize(builder, picked, merged));
  shape[begin] = extents.product(merged);
  shape.erase(shape.begin() + begin + 1, shape.begin() + end);
  targets.erase(targets.begin() + begin + 1, targets.begin() + end);
  data = builder.reshape(data, shape);

  // The gathered axis keeps its place among the others, which spares a
  // transposition. If that place is taken, it gets an axis for a moment.
  int64_t axis =
      *llvm::max_element(ArrayRef(targets).take_front(begin + 1)) + 1;
  bool isExtra = axis == rank || llvm::is_contained(targets, axis);
  Shape positions(rank - rankOf(position), extents.constant(1));
  positions.append(extents.of(position));
  if (isExtra) {
    positions.insert(positions.begin() + axis, extents.constant(1));
    for (int64_t &target : targets)
      target += target >= axis;
  }
  targets[begin] = axis;
  data = arrange(builder, data, targets, std::ssize(positions));
  Value result = builder.make<graph::GatherOp>(
      data, builder.reshape(position, positions), axis);
  if (!isExtra)
    return result;
  shape = extents.of(result);
  shape.erase(shape.begin() + axis);
  return builder.reshape(result, shape);
}

/// Whether `extent` can be a size of the plan, and need not be computed by a
/// kernel.
static bool isKnownAtCall(GraphBuilder &builder, Extent extent) {
  return isa<Attribute>(extent) ||
         builder.callValues.contains(cast<Value>(extent));
}

Value readWindow(GraphBuilder &builder, Value data, const Window &window) {
  // A slice serves the axes whose offset and step are constant.
  Integers offsets(rankOf(data), 0);
  Integers steps(rankOf(data), 1);
  Shape sizes = window.sizes;
  Integers moving;
  for (int64_t axis : llvm::seq(rankOf(data))) {
    std::optional<int64_t> offset = getConstantIntValue(window.offsets[axis]);
    std::optional<int64_t> step = getConstantIntValue(window.steps[axis]);
    if (offset && step) {
      offsets[axis] = *offset;
      steps[axis] = *step;
    } else if (step > 0 && isKnownAtCall(builder, window.offsets[axis])) {
      Extents &extents = builder.extents;
      steps[axis] = *step;
      // The step after the last element may leave the axis.
      Extent span =
          extents.add(extents.multiply(sizes[axis], window.steps[axis]),
                      extents.constant(1 - *step));
      if (*step > 1)
        span = extents.maximum(span, extents.constant(0));
      data = builder.dynamicSlice(data, axis, window.offsets[axis], span);
    } else {
      sizes[axis] = builder.extents.of(data, axis);
      moving.push_back(axis);
    }
  }
  data = builder.slice(data, offsets, steps, sizes);
  if (moving.empty())
    return data;

  Values indices = builder.counters(window.sizes);
  for (int64_t axis : moving) {
    Value &index = indices[axis];
    if (!isOneInteger(window.steps[axis]))
      index =
          builder.binary(Mul, index, readExtent(builder, window.steps[axis]));
    index =
        builder.binary(Add, index, readExtent(builder, window.offsets[axis]));
  }
  return builder.broadcast(
      readAt(builder, data, indices, "tensor.extract_slice"), window.sizes);
}

/// The one element that `tensor` repeats, as a tensor of rank 0, or null.
static Value findRepeatedElement(GraphBuilder &builder, Value tensor) {
  if (TypedAttr splat = graph::findSplat(tensor))
    return builder.scalar(splat);
  auto broadcast = tensor.getDefiningOp<graph::BroadcastOp>();
  return broadcast && rankOf(broadcast.getInput()) == 0 ? broadcast.getInput()
                                                        : Value();
}

// write(part, broadcast(x)) -> pad(part, x)
// write(part, whole)        -> select(pad(true, false), pad(part, 0), whole)
static Value writeBlock(GraphBuilder &builder, Value part, Value whole,
                        ArrayRef<int64_t> offsets) {
  Shape inner = builder.extents.of(part);
  Shape outer = builder.extents.of(whole);
  if (Value element = findRepeatedElement(builder, whole))
    return builder.pad(part, element, offsets, outer);
  Value placed = builder.pad(part, builder.zero(part), offsets, outer);
  if (placed == part)
    return part;
  // The mask need not vary along an axis that the part fills.
  for (auto [partExtent, wholeExtent] : llvm::zip_equal(inner, outer))
    if (isEqualConstantIntOrValue(partExtent, wholeExtent))
      partExtent = wholeExtent = builder.extents.constant(1);
  Value ones =
      builder.broadcast(builder.scalar(builder.getBoolAttr(true)), inner);
  return builder.select(builder.pad(ones, builder.zero(ones), offsets, outer),
                        placed, whole);
}

// With k = (i - offset) / step:
// write(part, whole)[i] -> k is a whole index of part ? part[k] : whole[i]
static Value writeAnywhere(GraphBuilder &builder, Value part, Value whole,
                           const Window &window, bool mayLeave) {
  Shape shape = builder.extents.of(whole);
  Values indices = builder.counters(shape);
  Value inside;
  auto require = [&](Value condition) {
    inside = inside ? builder.binary(And, inside, condition) : condition;
  };
  for (auto [axis, index, extent, offset, step, size] : llvm::enumerate(
           indices, shape, window.offsets, window.steps, window.sizes)) {
    if (isZeroInteger(offset) && isOneInteger(step) &&
        isEqualConstantIntOrValue(size, extent))
      continue;
    Value zero = builder.zero(index);
    index = builder.binary(
        Sub, index,
        mayLeave ? checkOffset(builder, axis, extent, offset, step, size)
                 : readExtent(builder, offset));
    if (!isOneInteger(step)) {
      Value divisor = readExtent(builder, step);
      require(builder.binary(Eq, builder.binary(Rem, index, divisor), zero));
      index = builder.binary(Div, index, divisor);
    }
    require(builder.binary(Ge, index, zero));
    require(builder.binary(Lt, index, readExtent(builder, size)));
    if (isOneInteger(size))
      index = zero;
  }
  return builder.select(inside, readAt(builder, part, indices), whole);
}

// write(part, whole) -> update(write(part, dynamic_slice(whole)), whole)
//
// The slice is on the axis of the first dynamic offset. A part that fills all
// other axes needs none.
static Value writeAtOffset(GraphBuilder &builder, Value part, Value whole,
                           Window window) {
  int64_t axis =
      llvm::find_if_not(window.offsets,
                        [](Extent offset) {
                          return getConstantIntValue(offset).has_value();
                        }) -
      window.offsets.begin();
  Extent offset =
      std::exchange(window.offsets[axis], builder.extents.constant(0));
  Value slab = builder.dynamicSlice(whole, axis, offset, window.sizes[axis]);
  return builder.update(writeWindow(builder, part, slab, window), whole, axis,
                        offset);
}

Value writeWindow(GraphBuilder &builder, Value part, Value whole,
                  const Window &window) {
  if (llvm::any_of(window.sizes, isZeroInteger))
    return whole;
  if (llvm::all_of(window.steps, isOneInteger)) {
    if (std::optional<Integers> offsets = getConstantIntValues(window.offsets))
      return writeBlock(builder, part, whole, *offsets);
    if (llvm::all_of(window.offsets, [&](Extent offset) {
          return isKnownAtCall(builder, offset);
        }))
      return writeAtOffset(builder, part, whole, window);
  }
  return writeAnywhere(builder, part, whole, window, /*mayLeave=*/true);
}

Value surround(GraphBuilder &builder, Value input, Value value,
               ArrayRef<Extent> low, ArrayRef<Extent> high) {
  Shape shape = builder.extents.of(input);
  for (auto [extent, before, after] : llvm::zip_equal(shape, low, high))
    extent = builder.extents.add(extent, builder.extents.add(before, after));
  if (std::optional<Integers> numbers = getConstantIntValues(low))
    return builder.pad(input, value, *numbers, shape);
  Window window = Window::covering(builder, builder.extents.of(input));
  window.offsets = Shape(low);
  return writeAnywhere(builder, input, builder.broadcast(value, shape), window,
                       /*mayLeave=*/false);
}

} // namespace postfuse::importer
