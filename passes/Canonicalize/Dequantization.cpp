#include "Canonicalize/Dequantization.h"

#include "Analysis/Matchers.h"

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

bool holdsFloat8(Value tensor) {
  return holdsFloats(tensor) &&
         scalarTypeOf(tensor).getIntOrFloatBitWidth() == 8;
}

/// The input of a reshape between static shapes, or null.
Value findReshaped(Value tensor) {
  auto op = tensor.getDefiningOp<ReshapeOp>();
  return op && op.getType().hasStaticShape() &&
                 tensorTypeOf(op.getInput()).hasStaticShape()
             ? op.getInput()
             : Value();
}

/// The tensor that `tensor` is made from by widenings and reshapes alone.
Value findStored(Value tensor) {
  for (Value input = tensor; input;) {
    tensor = input;
    input = findWidened(tensor);
    if (!input)
      input = findReshaped(tensor);
  }
  return tensor;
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

/// `tensor`, or the groups that a broadcast and a reshape repeat to make it.
Parameter asParameter(Value tensor) {
  if (!tensor)
    return {};
  Value value = stripWidenings(tensor);
  if (Value split = findReshaped(value))
    if (auto repeat = stripWidenings(split).getDefiningOp<BroadcastOp>();
        repeat && tensorTypeOf(repeat.getInput()).hasStaticShape())
      if (auto shape = regroup(shapeOf(repeat.getInput()), shapeOf(split),
                               shapeOf(value)))
        return {stripWidenings(repeat.getInput()), *shape};
  return {value, llvm::to_vector(shapeOf(value))};
}

/// Each method reads a tensor as one more step of the formula.
struct Finder {
  /// `stored`, converted to types that hold it exactly.
  static std::optional<Dequantization> widened(Value tensor) {
    Value stored = findStored(tensor);
    if (!isQuantized(stored))
      return std::nullopt;
    return Dequantization{stored};
  }

  /// The integers that the zero point `given` holds, if they are known to be.
  std::optional<std::pair<Parameter, Interval>>
  asIntegers(const Parameter &given) const {
    Value value = given.tensor;
    if (!holdsFloats(value))
      return {{given, ranges.of(value)}};
    if (std::optional<double> number = findWholeNumber(value))
      return {{Parameter{value, {}}, Interval::exactly(toInteger(*number))}};
    Value integers = findConverted(value);
    if (!integers || holdsFloats(integers) ||
        !(scalarTypeOf(value).isF32() ||
          Interval::exactIn(scalarTypeOf(value)).contains(ranges.of(integers))))
      return std::nullopt;
    if (shapeOf(value) == ArrayRef(given.shape))
      return {{asParameter(integers), ranges.of(integers)}};
    return {{Parameter{stripWidenings(integers), given.shape},
             ranges.of(integers)}};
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

  /// What `op` subtracts from `stored`, if a product's zero point can.
  Parameter zeroPoint(BinaryOp op, Value stored) const {
    Parameter given = asParameter(op.getRhs());
    auto integers = asIntegers(given);
    if (!integers)
      return scalarTypeOf(op).isF32() ? given : Parameter();
    return subtractsAlike(scalarTypeOf(op), ranges.of(stored), integers->second)
               ? integers->first
               : Parameter();
  }

  /// `stored - zeroPoint`, or `stored`.
  std::optional<Dequantization> difference(Value tensor) const {
    BinaryOp op = findBinary(tensor, BinaryKind::Sub);
    if (!op || shapeOf(op.getLhs()) != shapeOf(tensor))
      return widened(tensor);
    std::optional<Dequantization> found = widened(op.getLhs());
    if (!found || scalarTypeOf(found->stored) == scalarTypeOf(tensor))
      return widened(tensor);
    found->zeroPoint = zeroPoint(op, found->stored);
    if (found->zeroPoint)
      return found;
    if (isQuantized(tensor))
      return Dequantization{tensor};
    found->obstacle = "subtracting its zero point could round or wrap";
    return found;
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
      if (!holdsFloats(op) || op.getSaturate() ||
          !(isQuantized(op.getInput()) || holdsFloat8(op.getInput())) ||
          op.getOutputScale() || op.getOutputZeroPoint() || op.getPrevious())
        return std::nullopt;
      return Dequantization{op.getInput(), asParameter(op.getInputZeroPoint()),
                            asParameter(op.getInputScale()), isRounded};
    }
    BinaryOp multiply = findBinary(tensor, BinaryKind::Mul);
    if (!multiply || !holdsFloats(tensor))
      return offset(tensor);
    for (auto [values, scale] : bothOrders(multiply)) {
      if (shapeOf(values) != shapeOf(tensor))
        continue;
      std::optional<Dequantization> found = offset(values);
      if (Value stored = findStored(values); !found && holdsFloat8(stored))
        found = Dequantization{stored};
      if (!found)
        continue;
      found->scale = asParameter(scale);
      found->isRounded = isRounded;
      if (ArrayRef(found->scale.shape) == shapeOf(tensor) && !findSplat(scale))
        found->obstacle = "it has a scale for each element";
      return found;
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
    std::optional<Dequantization> found = rounded(input);
    if (!found)
      return std::nullopt;
    if (!findReshaped(tensor)) {
      found->obstacle = "it is reshaped with a dynamic extent";
      return found;
    }
    for (Parameter *parameter : {&found->zeroPoint, &found->scale}) {
      if (llvm::all_of(parameter->shape,
                       [](int64_t extent) { return extent == 1; })) {
        parameter->shape.clear();
        continue;
      }
      if (ShapedType::isDynamicShape(parameter->shape))
        return std::nullopt;
      auto shape = regroup(parameter->shape, shapeOf(input), shapeOf(tensor));
      if (shape)
        parameter->shape = *shape;
      else
        found->obstacle = "the reshape does not leave its parameters in groups";
    }
    return found;
  }

  bool modulo32;
  RangeAnalysis &ranges;
};

} // namespace

std::optional<double> findWholeNumber(Value tensor) {
  std::optional<double> number = findNumber(tensor);
  if (number && *number == std::trunc(*number) &&
      std::abs(*number) <= std::numeric_limits<int32_t>::max())
    return number;
  return std::nullopt;
}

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
