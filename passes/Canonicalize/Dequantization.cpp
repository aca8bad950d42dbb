#include "Canonicalize/Dequantization.h"

#include "Canonicalize/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// Wider integers gain nothing from staying integers until they are loaded.
constexpr unsigned widestQuantizedBits = 16;

bool isQuantized(Value tensor) {
  return !holdsFloats(tensor) && !scalarTypeOf(tensor).isInteger(1) &&
         scalarTypeOf(tensor).getIntOrFloatBitWidth() <= widestQuantizedBits;
}

Parameter asParameter(Value tensor) {
  if (!tensor)
    return {};
  return {stripWidenings(tensor), llvm::to_vector(shapeOf(tensor))};
}

/// The shape of `parameter` once the axes of `from` are merged into `to`.
/// Within each run of merged axes, equal values have to stay next to each
/// other.
std::optional<SmallVector<int64_t>> regroup(ArrayRef<int64_t> parameter,
                                            ArrayRef<int64_t> from,
                                            ArrayRef<int64_t> to) {
  SmallVector<int64_t> extents(from.size() - parameter.size(), 1);
  llvm::append_range(extents, parameter);
  SmallVector<int64_t> merged;
  size_t axis = 0;
  for (int64_t target : to) {
    int64_t covered = 1;
    int64_t groups = 1;
    for (; covered < target && axis < from.size(); ++axis) {
      if (groups != covered && extents[axis] != 1)
        return std::nullopt;
      covered *= from[axis];
      groups *= extents[axis];
    }
    if (covered != target)
      return std::nullopt;
    merged.push_back(groups);
  }
  return merged;
}

/// Each method reads a tensor as one more step of the formula.
struct Finder {
  /// `stored`, converted to types that hold it exactly.
  static std::optional<Dequantization> widened(Value tensor) {
    while (Value input = findWidened(tensor))
      tensor = input;
    if (!isQuantized(tensor))
      return std::nullopt;
    return Dequantization{tensor};
  }

  /// The integers that the zero point `tensor` holds, if they are known to be.
  std::optional<std::pair<Parameter, Interval>> zeroPoint(Value tensor) const {
    Value value = stripWidenings(tensor);
    if (!holdsFloats(value))
      return {{asParameter(value), ranges.of(value)}};
    if (std::optional<double> number = findNumber(value);
        number && *number == std::trunc(*number) &&
        std::abs(*number) <= std::numeric_limits<int32_t>::max())
      return {{Parameter{value, {}}, Interval::exactly(toInteger(*number))}};
    Value integers = findConverted(value);
    if (!integers || holdsFloats(integers) ||
        !(scalarTypeOf(value).isF32() ||
          Interval::exactIn(scalarTypeOf(value)).contains(ranges.of(integers))))
      return std::nullopt;
    return {{asParameter(integers), ranges.of(integers)}};
  }

  /// Whether subtracting in `type` is what a product's zero point does.
  bool subtractsAlike(Type type, const Interval &values,
                      const Interval &zeroPoints) const {
    if (type.isF32() || (modulo32 && type.isInteger(32)))
      return true;
    Interval all = zeroPoints.join(values - zeroPoints);
    return Interval::exactIn(type).contains(values - zeroPoints) &&
           Interval::exactIn(Float32Type::get(type.getContext())).contains(all);
  }

  /// `stored - zeroPoint`, or `stored`.
  std::optional<Dequantization> difference(Value tensor) const {
    BinaryOp op = findBinary(tensor, BinaryKind::Sub);
    if (op && findWidened(op.getLhs()) &&
        shapeOf(op.getLhs()) == shapeOf(tensor))
      if (std::optional<Dequantization> found = widened(op.getLhs()))
        if (auto subtrahend = zeroPoint(op.getRhs());
            subtrahend &&
            subtractsAlike(scalarTypeOf(tensor), ranges.of(found->stored),
                           subtrahend->second)) {
          found->zeroPoint = subtrahend->first;
          return found;
        }
    return widened(tensor);
  }

  /// The same, also if it is taken on integers and then converted exactly.
  std::optional<Dequantization> offset(Value tensor) const {
    Value value = stripWidenings(tensor);
    Value integers = findConverted(value);
    if (integers && holdsFloats(value) && !holdsFloats(integers) &&
        Interval::exactIn(scalarTypeOf(value)).contains(ranges.of(integers)))
      value = stripWidenings(integers);
    return difference(value);
  }

  /// The whole formula, as a reorder or as a multiply.
  std::optional<Dequantization> scaled(Value tensor) const {
    bool isRounded = !scalarTypeOf(tensor).isF32();
    if (auto op = tensor.getDefiningOp<ReorderOp>(); op && op.hasParameters()) {
      if (!holdsFloats(op) || !isQuantized(op.getInput()) || op.getSaturate() ||
          op.getOutputScale() || op.getOutputZeroPoint() || op.getPrevious())
        return std::nullopt;
      return Dequantization{op.getInput(), asParameter(op.getInputZeroPoint()),
                            asParameter(op.getInputScale()), isRounded};
    }
    BinaryOp multiply = findBinary(tensor, BinaryKind::Mul);
    if (!multiply || !holdsFloats(tensor))
      return offset(tensor);
    for (auto [integers, scale] : bothOrders(multiply)) {
      bool isPerElement =
          shapeOf(scale) == shapeOf(tensor) && !findSplat(scale);
      if (isPerElement || shapeOf(integers) != shapeOf(tensor))
        continue;
      if (std::optional<Dequantization> found = offset(integers)) {
        found->scale = asParameter(scale);
        found->isRounded = isRounded;
        return found;
      }
    }
    return std::nullopt;
  }

  /// The formula, and perhaps a rounding of it from `f32`.
  std::optional<Dequantization> rounded(Value tensor) const {
    if (std::optional<Dequantization> found = scaled(tensor))
      return found;
    Value input = findConverted(tensor);
    if (!input || !holdsFloats(tensor) || !scalarTypeOf(input).isF32())
      return std::nullopt;
    std::optional<Dequantization> found = scaled(input);
    if (found)
      found->isRounded = true;
    return found;
  }

  /// The same, behind a reshape that merges axes.
  std::optional<Dequantization> reshaped(Value tensor) const {
    auto reshape = tensor.getDefiningOp<ReshapeOp>();
    if (!reshape)
      return rounded(tensor);
    Value input = reshape.getInput();
    if (!reshape.getType().hasStaticShape() ||
        !tensorTypeOf(input).hasStaticShape())
      return std::nullopt;
    std::optional<Dequantization> found = rounded(input);
    if (!found)
      return std::nullopt;
    for (Parameter *parameter : {&found->zeroPoint, &found->scale}) {
      if (llvm::all_of(parameter->shape,
                       [](int64_t extent) { return extent == 1; })) {
        parameter->shape.clear();
        continue;
      }
      if (ShapedType::isDynamicShape(parameter->shape))
        return std::nullopt;
      auto shape = regroup(parameter->shape, shapeOf(input), shapeOf(tensor));
      if (!shape)
        return std::nullopt;
      parameter->shape = *shape;
    }
    return found;
  }

  bool modulo32;
  RangeAnalysis &ranges;
};

} // namespace

std::optional<Dequantization> findDequantization(Value tensor, bool modulo32,
                                                 RangeAnalysis &ranges) {
  // A change of layout alone is left for fusion to take into the loads.
  if (Value narrow = stripWidenings(tensor);
      scalarTypeOf(narrow) != scalarTypeOf(tensor) &&
      !scalarTypeOf(narrow).isInteger(1))
    return Dequantization{narrow};
  std::optional<Dequantization> found =
      Finder{modulo32, ranges}.reshaped(tensor);
  if (found && !found->zeroPoint && !found->scale &&
      scalarTypeOf(found->stored) == scalarTypeOf(tensor))
    return std::nullopt;
  return found;
}

} // namespace postfuse::canonicalize
