// The TOSA dialect, with the results of its lowering to linalg. No other file
// needs its headers.

#include "Import/AxisOps.h"
#include "Import/Broadcasts.h"
#include "Import/Search.h"
#include "Import/TosaOps.h"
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
  // The op's attributes say which side is unsigned, whatever the types say.
  auto read = [&](Value integers, bool isUnsigned) {
    return isUnsigned ? builder.asUnsigned(integers)
                      : builder.asSignless(integers);
  };
  auto applyZeroPoint = [&](BinaryKind kind, Value value, Value operand,
                            bool isUnsigned) {
    Value zeroPoint = readParameter(builder, operand);
    if (isZero(zeroPoint))
      return value;
    return builder.binary(kind, value,
                          builder.widen(read(zeroPoint, isUnsigned), i32));
  };

  Value value =
      read(readOperand(builder, op.getInput()), op.getInputUnsigned());
  if (widthOf(value) <= 32)
    value = builder.cast(value, i32);
  value = applyZeroPoint(Sub, value, op.getInputZp(), op.getInputUnsigned());
  Value multiplier =
      builder.widen(readParameter(builder, op.getMultiplier()), i32);
  value = multiplyFixedPoint(builder, value, multiplier,
                             readParameter(builder, op.getShift()),
                             op.getRoundingMode());
  value = applyZeroPoint(Add, value, op.getOutputZp(), op.getOutputUnsigned());

  Type element = resultElementOf(op);
  Type range = IntegerType::get(
      op.getContext(), element.getIntOrFloatBitWidth(),
      op.getOutputUnsigned() ? IntegerType::Unsigned : IntegerType::Signless);
  return builder.bitcast(builder.reorder(value, range), element);
}

static Value translateMul(GraphBuilder &builder, tosa::MulOp op) {
  Type element = resultElementOf(op);
  Values in = broadcastAtRunTime(
      builder, op, readOperands(builder, {op.getInput1(), op.getInput2()}));
  Value lhs = builder.cast(in[0], element);
  Value rhs = builder.cast(in[1], element);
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
      result = builder.binary(Add, result, builder.widen(zeroPoint, wide));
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

/// The operands that all products have, whatever the op calls them.
static tosa_ops::Product readProduct(GraphBuilder &builder, Operation *op) {
  auto readZeroPoint = [&](Value operand) {
    Value parameter = readParameter(builder, operand);
    return holdsFloats(parameter) || isZero(parameter) ? Value() : parameter;
  };
  ValueRange zeroPoints = op->getOperands().take_back(2);
  return {readOperand(builder, op->getOperand(0)),
          readOperand(builder, op->getOperand(1)), readZeroPoint(zeroPoints[0]),
          readZeroPoint(zeroPoints[1]), resultElementOf(op)};
}

template <typename Op>
static tosa_ops::Convolution readConvolution(GraphBuilder &builder, Op op) {
  return {readProduct(builder, op),
          {op.getPad(), op.getStride(), op.getDilation()},
          readOperand(builder, op.getBias())};
}

/// Where the lowering starts a maximum or a minimum: at the last finite number,
/// not at infinity.
static Value startOfFloats(GraphBuilder &builder, Value input, bool isMax) {
  auto type = cast<FloatType>(getElementTypeOrSelf(input));
  return builder.scalar(FloatAttr::get(
      type, APFloat::getLargest(type.getFloatSemantics(), /*Negative=*/isMax)));
}

static Value translateArgMax(GraphBuilder &builder, tosa::ArgMaxOp op) {
  Value input = readOperand(builder, op.getInput());
  int64_t axis = op.getAxis();
  Shape shape = builder.extents.of(input);
  Value positions =
      builder.cast(builder.counter(shape, axis), resultElementOf(op));
  Value least = builder.zero(input);
  if (holdsFloats(input))
    least = startOfFloats(builder, input, /*isMax=*/true);
  else if (isSignedInteger(graph::elementTypeOf(input)))
    least = builder.integer(input, APInt::getSignedMinValue(widthOf(input)));
  Search search{.nan = ignoresNaN(op) ? Search::NaN::Loses : Search::NaN::Wins};
  Search::Candidates found = search.run(builder, {input, positions}, axis,
                                        {least, builder.zero(positions)});
  shape.erase(shape.begin() + axis);
  return builder.reshape(found.positions, shape);
}

static Value translateReduce(GraphBuilder &builder, Operation *op,
                             ReduceKind kind) {
  Value input = readOperand(builder, op->getOperand(0));
  int64_t axis = op->getAttrOfType<IntegerAttr>("axis").getInt();
  // Upstream folds this away, so an infinity survives.
  if (tensorTypeOf(input).getDimSize(axis) == 1)
    return input;
  bool isMax = kind == ReduceKind::Max;
  if (!holdsFloats(input) || (!isMax && kind != ReduceKind::Min))
    return builder.reduce(kind, input, axis);

  Value result = ignoresNaN(op)
                     ? builder.reduceIgnoringNaN(kind, input, axis,
                                                 builder.real(input, NAN))
                     : builder.reduce(kind, input, axis);
  return builder.binary(isMax ? Max : Min, result,
                        startOfFloats(builder, input, isMax));
}

template <typename Op> static tosa_ops::Pooling readPooling(Op op) {
  return {{op.getPad(), op.getStride()}, op.getKernel()};
}

static Value translateMaxPool(GraphBuilder &builder, tosa::MaxPool2dOp op) {
  Value input = readOperand(builder, op.getInput());
  Value least = holdsFloats(input)
                    ? startOfFloats(builder, input, /*isMax=*/true)
                    : Value();
  if (least && ignoresNaN(op))
    input = builder.select(builder.isNaN(input), least, input);
  Value maxima =
      tosa_ops::pool(builder, graph::PoolKind::Max, input, readPooling(op));
  return least ? builder.binary(Max, maxima, least) : maxima;
}

static Value translateAveragePool(GraphBuilder &builder, tosa::AvgPool2dOp op) {
  Value input = readOperand(builder, op.getInput());
  if (holdsFloats(input))
    return tosa_ops::pool(builder, graph::PoolKind::Average, input,
                          readPooling(op));
  return tosa_ops::averageIntegers(
      builder, input, readParameter(builder, op.getInputZp()),
      readParameter(builder, op.getOutputZp()), readPooling(op));
}

Value translateTosa(GraphBuilder &builder, Operation *op) {
  auto input = [&] { return readOperand(builder, op->getOperand(0)); };
  auto all = [&] { return readOperands(builder, op->getOperands()); };
  auto broadcast = [&] { return broadcastAtRunTime(builder, op, all()); };
  auto shift = [&](ShiftKind kind, bool rounds) {
    Values in = broadcast();
    return builder.shift(kind, in[0], in[1],
                         rounds ? graph::Rounding::HalfUp
                                : graph::Rounding::Floor);
  };
  if (std::optional<Algorithm> algorithm = findAlgorithm(op))
    return builder.eltwise(*algorithm, input());
  if (std::optional<BinaryKind> kind = findBinaryKind(op)) {
    Values in = broadcast();
    return ignoresNaN(op) ? builder.binaryIgnoringNaN(*kind, in[0], in[1])
                          : builder.binary(*kind, in[0], in[1]);
  }
  if (std::optional<ReduceKind> kind = findReduceKind(op))
    return translateReduce(builder, op, *kind);

  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::ConstOp constant) {
        // The values of a quantized constant are signless.
        return builder.bitcast(builder.make<arith::ConstantOp>(
                                   cast<TypedAttr>(constant.getValues())),
                               resultElementOf(op));
      })
      .Case([&](tosa::IdentityOp) { return input(); })
      .Case<tosa::BitwiseNotOp, tosa::LogicalNotOp>(
          [&](auto) { return builder.complement(input()); })
      .Case([&](tosa::SelectOp) {
        Values in = broadcast();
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
      .Case([&](tosa::ArgMaxOp op) { return translateArgMax(builder, op); })
      .Case([&](tosa::MatMulOp) {
        return tosa_ops::matMul(builder, readProduct(builder, op));
      })
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>([&](auto op) {
        return tosa_ops::convolve(builder, readConvolution(builder, op));
      })
      .Case([&](tosa::DepthwiseConv2DOp op) {
        return tosa_ops::convolveDepthwise(builder,
                                           readConvolution(builder, op));
      })
      .Case([&](tosa::TransposeConv2DOp op) {
        return tosa_ops::convolveTransposed(
            builder, {readProduct(builder, op),
                      {op.getOutPad(), op.getStride()},
                      readOperand(builder, op.getBias())});
      })
      .Case([&](tosa::MaxPool2dOp op) { return translateMaxPool(builder, op); })
      .Case([&](tosa::AvgPool2dOp op) {
        return translateAveragePool(builder, op);
      })
      .Case([&](tosa::GatherOp) {
        Values in = all();
        return tosa_ops::gather(builder, in[0], in[1]);
      })
      .Case([&](tosa::ScatterOp) {
        Values in = all();
        return translateTosaScatter(builder, in[0], in[1], in[2]);
      })
      .Case([&](tosa::TableOp) {
        Values in = all();
        return tosa_ops::lookUp(builder, in[0], in[1]);
      })
      .Case([&](tosa::ReshapeOp op) {
        return tosa_ops::reshape(builder, input(), readShape(op.getShape()));
      })
      .Case([&](tosa::SliceOp op) {
        return tosa_ops::slice(builder, input(), readShape(op.getStart()),
                               readShape(op.getSize()));
      })
      .Case([&](tosa::PadOp op) {
        Value padded = input();
        return tosa_ops::pad(builder, padded,
                             readParameter(builder, op.getPadConst()),
                             readShape(op.getPadding()), /*firstAxis=*/0);
      })
      .Case([&](tosa::ResizeOp op) {
        return tosa_ops::resize(
            builder, input(),
            {readShape(op.getScale()), readShape(op.getOffset()),
             readShape(op.getBorder()),
             op.getMode() == tosa::ResizeMode::BILINEAR, resultElementOf(op)});
      })
      .Case([&](tosa::TileOp op) {
        return tosa_ops::tile(builder, input(), readShape(op.getMultiples()));
      })
      .Case([&](tosa::ReverseOp op) {
        return tosa_ops::reverse(builder, input(), op.getAxis());
      })
      .Case([&](tosa::TransposeOp transpose) {
        return builder.transpose(input(), Integers(transpose.getPerms()));
      })
      .Case([&](tosa::ConcatOp concat) {
        return builder.concat(all(), concat.getAxis());
      })
      .Default([&](Operation *) -> Value { failUnknown(op); });
}

} // namespace postfuse::importer
