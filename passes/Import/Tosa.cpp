// The TOSA dialect, with the results of its lowering to linalg. No other file
// needs its headers.

#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {

using enum BinaryKind;

/// Stands in a TOSA shape for an extent that follows from the others.
static constexpr int64_t inferredExtent = -1;

static std::optional<Algorithm> findAlgorithm(Operation *op) {
  using enum Algorithm;
  return StringSwitch<std::optional<Algorithm>>(op->getName().stripDialect())
      .Case("abs", Abs)
      .Case("ceil", Ceil)
      .Case("clz", LeadingZeros)
      .Case("cos", Cos)
      .Case("erf", Erf)
      .Case("exp", Exp)
      .Case("floor", Floor)
      .Case("log", Log)
      .Case("reciprocal", Reciprocal)
      .Case("rsqrt", Rsqrt)
      .Case("sigmoid", Logistic)
      .Case("sin", Sin)
      .Case("tanh", Tanh)
      .Default(std::nullopt);
}

static std::optional<BinaryKind> findBinaryKind(Operation *op) {
  return StringSwitch<std::optional<BinaryKind>>(op->getName().stripDialect())
      .Case("add", Add)
      .Case("sub", Sub)
      .Case("intdiv", Div)
      .Case("pow", Pow)
      .Case("minimum", Min)
      .Case("maximum", Max)
      .Cases({"bitwise_and", "logical_and"}, And)
      .Cases({"bitwise_or", "logical_or"}, Or)
      .Cases({"bitwise_xor", "logical_xor"}, Xor)
      .Case("equal", Eq)
      .Case("greater", Gt)
      .Case("greater_equal", Ge)
      .Default(std::nullopt);
}

static std::optional<ReduceKind> findReduceKind(Operation *op) {
  return StringSwitch<std::optional<ReduceKind>>(op->getName().stripDialect())
      .Case("reduce_sum", ReduceKind::Sum)
      .Case("reduce_product", ReduceKind::Product)
      .Cases({"reduce_min", "reduce_all"}, ReduceKind::Min)
      .Cases({"reduce_max", "reduce_any"}, ReduceKind::Max)
      .Default(std::nullopt);
}

static bool ignoresNaN(Operation *op) {
  auto mode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  return mode && mode.getValue() == tosa::NanPropagationMode::IGNORE &&
         holdsFloats(op->getOperand(0));
}

static Type resultElementOf(Operation *op) {
  return getElementTypeOrSelf(op->getResult(0));
}

static Integers readShape(Value shape) {
  DenseIntElementsAttr numbers;
  if (!matchPattern(shape, m_Constant(&numbers)))
    fail("expected a shape operand to be a tosa.const_shape");
  return Integers(numbers.getValues<int64_t>());
}

/// A zero point, multiplier or shift: of rank 0 unless it is per channel.
static Value readParameter(GraphBuilder &builder, Value operand) {
  Value tensor = readOperand(builder, operand);
  if (TypedAttr splat = graph::findSplat(tensor))
    return builder.scalar(splat);
  bool isSingle = tensorTypeOf(tensor).getShape() == ArrayRef<int64_t>{1};
  return isSingle ? builder.reshape(tensor, {}) : tensor;
}

/// Extends a parameter to `element`. A constant stays a constant.
static Value widen(GraphBuilder &builder, Value parameter, Type element) {
  std::optional<APInt> bits = findInteger(parameter);
  if (!bits)
    return builder.cast(parameter, element);
  APSInt number(*bits, getElementTypeOrSelf(parameter).isUnsignedInteger());
  return builder.scalar(builder.getIntegerAttr(element, number.getExtValue()));
}

static Value multiplyFixedPoint(GraphBuilder &builder, Value input,
                                Value multiplier, Value shift,
                                tosa::RoundingMode mode) {
  if (widthOf(input) > 32 || widthOf(multiplier) > 32)
    fail("expected a value of at most 32 bits to scale, got ",
         debugString(input.getType()));
  Type i32 = builder.getI32Type();
  input = builder.cast(input, i32);
  multiplier = builder.cast(multiplier, i32);
  Integers shape(tensorTypeOf(input).getShape());
  for (Value other : {multiplier, shift})
    if (!OpTrait::util::getBroadcastedShape(
            Integers(shape), tensorTypeOf(other).getShape(), shape))
      fail("expected the operands of a scaling to broadcast");
  // Single rounding is also within what INEXACT_ROUND permits.
  auto rounding = mode == tosa::RoundingMode::DOUBLE_ROUND
                      ? graph::FixedPointRounding::Double
                      : graph::FixedPointRounding::Single;
  return builder.make<graph::FixedPointMultiplyOp>(
      RankedTensorType::get(shape, i32), input, multiplier, shift, rounding);
}

Value translateApplyScale(GraphBuilder &builder, Operation *op,
                          ValueRange operands) {
  auto scale = dyn_cast<tosa::ApplyScaleOp>(op);
  if (!scale)
    return {};
  return multiplyFixedPoint(builder, operands[0], operands[1], operands[2],
                            scale.getRoundingMode());
}

static Value translateRescale(GraphBuilder &builder, tosa::RescaleOp op) {
  Type i32 = builder.getI32Type();
  auto applyZeroPoint = [&](BinaryKind kind, Value value, Value operand,
                            bool isUnsigned) {
    Value zeroPoint = readParameter(builder, operand);
    if (isZero(zeroPoint))
      return value;
    if (isUnsigned)
      zeroPoint = builder.asUnsigned(zeroPoint);
    return builder.binary(kind, value, widen(builder, zeroPoint, i32));
  };

  Value value = readOperand(builder, op.getInput());
  if (op.getInputUnsigned())
    value = builder.asUnsigned(value);
  if (widthOf(value) <= 32)
    value = builder.cast(value, i32);
  value = applyZeroPoint(Sub, value, op.getInputZp(), op.getInputUnsigned());
  Value multiplier =
      widen(builder, readParameter(builder, op.getMultiplier()), i32);
  value = multiplyFixedPoint(builder, value, multiplier,
                             readParameter(builder, op.getShift()),
                             op.getRoundingMode());
  value = applyZeroPoint(Add, value, op.getOutputZp(), op.getOutputUnsigned());

  Type element = resultElementOf(op);
  Type range = op.getOutputUnsigned()
                   ? builder.getIntegerType(element.getIntOrFloatBitWidth(),
                                            /*isSigned=*/false)
                   : element;
  return builder.bitcast(builder.reorder(value, range), element);
}

static Value translateMul(GraphBuilder &builder, tosa::MulOp op) {
  Type element = resultElementOf(op);
  Value lhs = builder.cast(readOperand(builder, op.getInput1()), element);
  Value rhs = builder.cast(readOperand(builder, op.getInput2()), element);
  Value shift = readParameter(builder, op.getShift());
  if (holdsFloats(lhs) || isZero(shift))
    return builder.binary(Mul, lhs, rhs);
  return builder.cast(multiplyFixedPoint(builder, lhs, rhs, shift,
                                         tosa::RoundingMode::SINGLE_ROUND),
                      element);
}

static Value translateNegate(GraphBuilder &builder, tosa::NegateOp op) {
  Value input = readOperand(builder, op.getInput1());
  if (holdsFloats(input))
    return builder.eltwise(Algorithm::Negate, input);
  // The result saturates, so the difference needs room.
  Type wide = builder.getIntegerType(widthOf(input) < 32 ? 32 : 64);
  Value result = builder.eltwise(Algorithm::Negate, builder.cast(input, wide));
  for (Value operand : {op.getInput1Zp(), op.getOutputZp()})
    if (Value zeroPoint = readParameter(builder, operand); !isZero(zeroPoint))
      result = builder.binary(Add, result, widen(builder, zeroPoint, wide));
  return builder.reorder(result, resultElementOf(op));
}

static Value translateClamp(GraphBuilder &builder, tosa::ClampOp op) {
  Value input = readOperand(builder, op.getInput());
  Value low = builder.scalar(cast<TypedAttr>(op.getMinVal()));
  Value high = builder.scalar(cast<TypedAttr>(op.getMaxVal()));
  Value result = builder.binary(Min, builder.binary(Max, input, low), high);
  return ignoresNaN(op) ? builder.select(builder.isNaN(input), low, result)
                        : result;
}

static Value translateCast(GraphBuilder &builder, tosa::CastOp op) {
  Value input = readOperand(builder, op.getInput());
  Type element = resultElementOf(op);
  bool rounds = holdsFloats(input) && element.isInteger();
  return rounds || element.isInteger(1) ? builder.reorder(input, element)
                                        : builder.cast(input, element);
}

static Value translateMatMul(GraphBuilder &builder, tosa::MatMulOp op) {
  Value source = readOperand(builder, op.getA());
  Value weights = readOperand(builder, op.getB());
  auto zeroPoint = [&](Value operand) {
    Value parameter = readParameter(builder, operand);
    return holdsFloats(parameter) || isZero(parameter) ? Value() : parameter;
  };
  Value sourceZeroPoint = zeroPoint(op.getAZp());
  Value weightsZeroPoint = zeroPoint(op.getBZp());
  ArrayRef<int64_t> left = tensorTypeOf(source).getShape();
  ArrayRef<int64_t> right = tensorTypeOf(weights).getShape();
  int64_t batch =
      ShapedType::isDynamic(left[0]) && right[0] != 1 ? right[0] : left[0];
  Type element = resultElementOf(op);
  bool wraps = element.isInteger() && element.getIntOrFloatBitWidth() < 32;
  Value product = builder.make<graph::InnerProductOp>(
      RankedTensorType::get({batch, left[1], right[2]},
                            wraps ? builder.getI32Type() : element),
      source, weights, /*bias=*/Value(), /*source_scale=*/Value(),
      sourceZeroPoint, /*weights_scale=*/Value(), weightsZeroPoint,
      builder.getStringAttr("bmk,bkn->bmn"));
  return builder.cast(product, element);
}

static Value translateReduce(GraphBuilder &builder, Operation *op,
                             ReduceKind kind) {
  Value input = readOperand(builder, op->getOperand(0));
  int64_t axis = op->getAttrOfType<IntegerAttr>("axis").getInt();
  bool isMax = kind == ReduceKind::Max;
  if (!holdsFloats(input) || (!isMax && kind != ReduceKind::Min))
    return builder.reduce(kind, input, axis);

  Value result = ignoresNaN(op)
                     ? builder.reduceIgnoringNaN(kind, input, axis,
                                                 builder.real(input, NAN))
                     : builder.reduce(kind, input, axis);
  // The lowering starts from the last finite number, not from infinity.
  auto type = cast<FloatType>(resultElementOf(op));
  Value start = builder.scalar(FloatAttr::get(
      type, APFloat::getLargest(type.getFloatSemantics(), /*Negative=*/isMax)));
  return builder.binary(isMax ? Max : Min, result, start);
}

static Value translateReshape(GraphBuilder &builder, tosa::ReshapeOp op) {
  Extents &extents = builder.extents;
  Value input = readOperand(builder, op.getInput1());
  Integers numbers = readShape(op.getShape());
  Shape shape = getAsIndexOpFoldResult(op.getContext(), numbers);
  if (auto *found = llvm::find(numbers, inferredExtent);
      found != numbers.end()) {
    Extent &inferred = shape[found - numbers.begin()];
    inferred = extents.constant(1);
    Extent others = extents.product(shape);
    inferred = extents.floorDivide(extents.product(extents.of(input)), others);
  }
  return builder.reshape(input, shape);
}

static Value translateSlice(GraphBuilder &builder, tosa::SliceOp op) {
  Extents &extents = builder.extents;
  Value input = readOperand(builder, op.getInput1());
  Integers offsets = readShape(op.getStart());
  Shape shape = extents.of(input);
  for (auto [extent, offset, size] :
       llvm::zip(shape, offsets, readShape(op.getSize())))
    extent = size == inferredExtent
                 ? extents.subtract(extent, extents.constant(offset))
                 : extents.constant(size);
  return builder.slice(input, offsets, Integers(shape.size(), 1), shape);
}

static Value translatePad(GraphBuilder &builder, tosa::PadOp op) {
  Value input = readOperand(builder, op.getInput1());
  Shape low, high;
  for (auto [position, amount] : llvm::enumerate(readShape(op.getPadding())))
    (position % 2 == 0 ? low : high)
        .push_back(builder.extents.constant(amount));
  return surround(builder, input, readParameter(builder, op.getPadConst()), low,
                  high);
}

/// Gives each axis a neighbour of extent 1 to broadcast along.
static Value translateTile(GraphBuilder &builder, tosa::TileOp op) {
  Extents &extents = builder.extents;
  Value input = readOperand(builder, op.getInput1());
  Shape single, repeated, merged;
  for (auto [extent, multiple] :
       llvm::zip(extents.of(input), readShape(op.getMultiples()))) {
    Extent copies = extents.constant(multiple);
    single.append({extents.constant(1), extent});
    repeated.append({copies, extent});
    merged.push_back(extents.multiply(copies, extent));
  }
  return builder.reshape(
      builder.broadcast(builder.reshape(input, single), repeated), merged);
}

static Value translateReverse(GraphBuilder &builder, tosa::ReverseOp op) {
  Value input = readOperand(builder, op.getInput1());
  Shape shape = builder.extents.of(input);
  Integers offsets(shape.size(), 0);
  Integers steps(shape.size(), 1);
  int64_t axis = op.getAxis();
  offsets[axis] = requireConstants(shape[axis], "a reversed extent")[0] - 1;
  steps[axis] = -1;
  return builder.slice(input, offsets, steps, shape);
}

Value translateTosa(GraphBuilder &builder, Operation *op) {
  auto all = [&] { return readOperands(builder, op->getOperands()); };
  auto shift = [&](ShiftKind kind, bool rounds) {
    Values in = all();
    return builder.shift(kind, in[0], in[1],
                         rounds ? graph::Rounding::HalfUp
                                : graph::Rounding::Floor);
  };
  if (std::optional<Algorithm> algorithm = findAlgorithm(op))
    return builder.eltwise(*algorithm, all()[0]);
  if (std::optional<BinaryKind> kind = findBinaryKind(op)) {
    Values in = all();
    return ignoresNaN(op) ? builder.binaryIgnoringNaN(*kind, in[0], in[1])
                          : builder.binary(*kind, in[0], in[1]);
  }
  if (std::optional<ReduceKind> kind = findReduceKind(op))
    return translateReduce(builder, op, *kind);

  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::ConstOp constant) {
        return builder.make<arith::ConstantOp>(
            cast<TypedAttr>(constant.getValues()));
      })
      .Case([&](tosa::IdentityOp) { return all()[0]; })
      .Case<tosa::BitwiseNotOp, tosa::LogicalNotOp>(
          [&](auto) { return builder.complement(all()[0]); })
      .Case([&](tosa::SelectOp) {
        Values in = all();
        return builder.select(in[0], in[1], in[2]);
      })
      .Case([&](tosa::LogicalLeftShiftOp) {
        return shift(ShiftKind::Left, /*rounds=*/false);
      })
      .Case([&](tosa::LogicalRightShiftOp) {
        return shift(ShiftKind::LogicalRight, /*rounds=*/false);
      })
      .Case([&](tosa::ArithmeticRightShiftOp right) {
        return shift(ShiftKind::Right, right.getRound());
      })
      .Case([&](tosa::ApplyScaleOp) {
        return translateArithmetic(builder, op, all()).front();
      })
      .Case([&](tosa::RescaleOp op) { return translateRescale(builder, op); })
      .Case([&](tosa::MulOp op) { return translateMul(builder, op); })
      .Case([&](tosa::NegateOp op) { return translateNegate(builder, op); })
      .Case([&](tosa::ClampOp op) { return translateClamp(builder, op); })
      .Case([&](tosa::CastOp op) { return translateCast(builder, op); })
      .Case([&](tosa::MatMulOp op) { return translateMatMul(builder, op); })
      .Case([&](tosa::ReshapeOp op) { return translateReshape(builder, op); })
      .Case([&](tosa::SliceOp op) { return translateSlice(builder, op); })
      .Case([&](tosa::PadOp op) { return translatePad(builder, op); })
      .Case([&](tosa::TileOp op) { return translateTile(builder, op); })
      .Case([&](tosa::ReverseOp op) { return translateReverse(builder, op); })
      .Case([&](tosa::TransposeOp transpose) {
        return builder.transpose(all()[0], Integers(transpose.getPerms()));
      })
      .Case([&](tosa::ConcatOp concat) {
        return concatenate(builder, all(), concat.getAxis());
      })
      .Default([&](Operation *) -> Value { failUnknown(op); });
}

} // namespace postfuse::importer
