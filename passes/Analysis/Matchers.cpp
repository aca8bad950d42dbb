#include "Analysis/Matchers.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse {

SmallVector<int64_t> alignedShapeOf(Value tensor, size_t rank) {
  SmallVector<int64_t> shape(rank - shapeOf(tensor).size(), 1);
  llvm::append_range(shape, shapeOf(tensor));
  return shape;
}

bool isWidening(Type from, Type to) {
  auto toFloat = dyn_cast<FloatType>(to);
  if (auto fromFloat = dyn_cast<FloatType>(from))
    return toFloat && APFloat::isRepresentableBy(fromFloat.getFloatSemantics(),
                                                 toFloat.getFloatSemantics());
  auto magnitudeBits = [](Type type) -> int {
    return type.getIntOrFloatBitWidth() - (isUnsigned(type) ? 0 : 1);
  };
  if (toFloat)
    return magnitudeBits(from) <= precisionOf(to);
  return magnitudeBits(from) <= magnitudeBits(to) &&
         (isUnsigned(from) || !isUnsigned(to));
}

std::optional<double> findNumber(Value tensor) {
  TypedAttr splat = findSplat(tensor);
  if (!splat)
    return std::nullopt;
  if (auto number = dyn_cast<FloatAttr>(splat))
    return number.getValueAsDouble();
  APFloat number(APFloat::IEEEdouble());
  if (number.convertFromAPInt(cast<IntegerAttr>(splat).getValue(),
                              !isUnsigned(scalarTypeOf(tensor)),
                              APFloat::rmNearestTiesToEven) != APFloat::opOK)
    return std::nullopt;
  return number.convertToDouble();
}

DenseIntElementsAttr findIntegerLiteral(Value tensor) {
  auto bitcast = tensor.getDefiningOp<BitcastOp>();
  DenseIntElementsAttr literal;
  if (holdsFloats(tensor) ||
      !matchPattern(bitcast ? bitcast.getInput() : tensor,
                    m_Constant(&literal)))
    return {};
  return cast<DenseIntElementsAttr>(literal.bitcast(scalarTypeOf(tensor)));
}

std::optional<int64_t> findShiftAmount(ShiftOp op) {
  if (!op.getAmounts())
    return op.getAmountAttr().getInt();
  std::optional<double> amount = findNumber(stripWidenings(op.getAmounts()));
  if (!amount || shapeOf(op.getInput()) != shapeOf(op))
    return std::nullopt;
  double largest = scalarTypeOf(op).getIntOrFloatBitWidth() - 1;
  return static_cast<int64_t>(std::clamp(*amount, 0.0, largest));
}

BinaryOp findBinary(Value value, BinaryKind kind) {
  auto op = value.getDefiningOp<BinaryOp>();
  return op && op.getKind() == kind ? op : nullptr;
}

EltwiseOp findEltwise(Value value, Algorithm algorithm) {
  auto op = value.getDefiningOp<EltwiseOp>();
  return op && op.getAlgorithm() == algorithm ? op : nullptr;
}

Value findConverted(Value value) {
  if (auto op = value.getDefiningOp<CastOp>())
    return op.getInput();
  auto op = value.getDefiningOp<ReorderOp>();
  return op && !op.hasParameters() && !op.getSaturate() ? op.getInput()
                                                        : Value();
}

Value findWidened(Value value) {
  Value input = findConverted(value);
  return input && isWidening(scalarTypeOf(input), scalarTypeOf(value))
             ? input
             : Value();
}

Value findViewed(Value value) {
  auto view = value.getDefiningOp<ViewOpInterface>();
  return view ? view->getOperand(0) : Value();
}

Value stripWidenings(Value value) {
  while (Value input = findWidened(value)) {
    if (holdsFloats(input) != holdsFloats(value) ||
        shapeOf(input) != shapeOf(value))
      break;
    value = input;
  }
  return value;
}

std::array<std::pair<Value, Value>, 2> bothOrders(BinaryOp op) {
  return {{{op.getLhs(), op.getRhs()}, {op.getRhs(), op.getLhs()}}};
}

std::optional<SplatOperation> findSplatOperation(BinaryOp op) {
  if (!op)
    return std::nullopt;
  for (auto [input, other] : bothOrders(op))
    if (std::optional<double> number = findNumber(other);
        number && shapeOf(input) == shapeOf(op))
      return SplatOperation{input, *number, other != op.getRhs()};
  return std::nullopt;
}

std::optional<Clamp> findBound(Value value) {
  if (auto relu = findEltwise(value, Algorithm::Relu);
      relu && relu.getAlpha().isZero())
    return Clamp{.input = relu.getInput(), .low = 0};

  std::optional<Clamp> bound;
  if (auto max = findSplatOperation(findBinary(value, BinaryKind::Max)))
    bound = Clamp{.input = max->input, .low = max->number};
  if (auto min = findSplatOperation(findBinary(value, BinaryKind::Min)))
    bound = Clamp{.input = min->input, .high = min->number};
  // The bounds of a clip are `f32`, which a narrower result may have to round.
  if (auto clip = findEltwise(value, Algorithm::Clip);
      clip && holdsFloats(value)) {
    auto rounded = [&](const APFloat &number) {
      return FloatAttr::get(scalarTypeOf(value), number.convertToDouble())
          .getValueAsDouble();
    };
    bound = Clamp{clip.getInput(), rounded(clip.getAlpha()),
                  rounded(clip.getBeta())};
  }
  // This also leaves out a bound that is NaN.
  return bound && bound->low <= bound->high ? bound : std::nullopt;
}

Clamp findClamp(Value value) {
  std::optional<Clamp> outer = findBound(value);
  if (!outer)
    return {value};
  std::optional<Clamp> inner = findBound(outer->input);
  if (!inner)
    return *outer;
  // Equal bounds could be zeros of two signs, and then their order matters.
  if (outer->low == -Clamp::none && inner->high == Clamp::none &&
      inner->low < outer->high)
    return {inner->input, inner->low, outer->high};
  if (outer->high == Clamp::none && inner->low == -Clamp::none &&
      outer->low < inner->high)
    return {inner->input, outer->low, inner->high};
  return *outer;
}

} // namespace postfuse
