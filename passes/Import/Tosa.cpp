// The TOSA dialect, with the results of its lowering to linalg. No other file
// needs its headers.

#include "Import/Indexing.h"
#include "Import/Search.h"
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

/// The zero point of an operand of a product, or null if it has none.
static Value readZeroPoint(GraphBuilder &builder, Value operand) {
  Value parameter = readParameter(builder, operand);
  return holdsFloats(parameter) || isZero(parameter) ? Value() : parameter;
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
  Value sourceZeroPoint = readZeroPoint(builder, op.getAZp());
  Value weightsZeroPoint = readZeroPoint(builder, op.getBZp());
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

/// Pads the axes from `first` on, by `amounts` before and after each.
static Value padInPairs(GraphBuilder &builder, Value input, Value value,
                        ArrayRef<int64_t> amounts, size_t first) {
  Shape low(rankOf(input), builder.extents.constant(0));
  Shape high = low;
  for (auto [position, amount] : llvm::enumerate(amounts))
    (position % 2 == 0 ? low : high)[first + position / 2] =
        builder.extents.constant(amount);
  return surround(builder, input, value, low, high);
}

/// The pixels of its input that a convolution reads. Fails unless its `kernel`
/// covers one at a time.
template <typename Op>
static Value readPixels(GraphBuilder &builder, Op op,
                        ArrayRef<int64_t> kernel) {
  if (!llvm::all_of(kernel, [](int64_t extent) { return extent == 1; }))
    fail("its kernel is not 1x1, so it slides a window");
  Extents &extents = builder.extents;
  Value input = readOperand(builder, op.getInput());
  Value zeroPoint = readZeroPoint(builder, op.getInputZp());
  if (!llvm::all_of(op.getPad(), [](int64_t amount) { return amount == 0; }))
    input =
        padInPairs(builder, input, zeroPoint ? zeroPoint : builder.zero(input),
                   op.getPad(), 1);
  Window window = Window::covering(builder, extents.of(input));
  for (auto [axis, stride] : llvm::enumerate(op.getStride())) {
    Extent &size = window.sizes[axis + 1];
    window.steps[axis + 1] = extents.constant(stride);
    size = extents.floorDivide(extents.add(size, extents.constant(stride - 1)),
                               extents.constant(stride));
  }
  return readWindow(builder, input, window);
}

template <typename Op>
static Value translateConvolution(GraphBuilder &builder, Op op) {
  Value weights = readOperand(builder, op.getWeight());
  ArrayRef<int64_t> kernel =
      tensorTypeOf(weights).getShape().drop_front().drop_back();
  Value source = readPixels(builder, op, kernel);
  Shape extents = builder.extents.of(weights);
  weights = builder.reshape(weights, {extents.front(), extents.back()});
  Integers shape(tensorTypeOf(source).getShape());
  shape.back() = tensorTypeOf(weights).getDimSize(0);
  Value bias = readOperand(builder, op.getBias());
  Value sourceZeroPoint = readZeroPoint(builder, op.getInputZp());
  Value weightsZeroPoint = readZeroPoint(builder, op.getWeightZp());
  return builder.make<graph::InnerProductOp>(
      RankedTensorType::get(shape, resultElementOf(op)), source, weights, bias,
      /*source_scale=*/Value(), sourceZeroPoint, /*weights_scale=*/Value(),
      weightsZeroPoint,
      builder.getStringAttr(kernel.size() == 2 ? "bhwk,nk->bhwn"
                                               : "bdhwk,nk->bdhwn"));
}

/// With a 1x1 kernel there is nothing to sum.
static Value translateDepthwise(GraphBuilder &builder,
                                tosa::DepthwiseConv2DOp op) {
  Extents &extents = builder.extents;
  Type element = resultElementOf(op);
  auto center = [&](Value tensor, Value operand) {
    tensor = builder.cast(tensor, element);
    Value zeroPoint = readZeroPoint(builder, operand);
    return zeroPoint
               ? builder.binary(Sub, tensor, widen(builder, zeroPoint, element))
               : tensor;
  };
  Value weights = readOperand(builder, op.getWeight());
  Value source =
      readPixels(builder, op, tensorTypeOf(weights).getShape().take_front(2));
  Shape shape = extents.of(source);
  shape.push_back(extents.constant(1));
  source = center(builder.reshape(source, shape), op.getInputZp());
  Value product =
      builder.binary(Mul, source, center(weights, op.getWeightZp()));
  shape.pop_back();
  shape.back() = extents.multiply(shape.back(), extents.of(weights, 3));
  product = builder.reshape(product, shape);
  return builder.binary(
      Add, product, builder.cast(readOperand(builder, op.getBias()), element));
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
  return padInPairs(builder, input, readParameter(builder, op.getPadConst()),
                    readShape(op.getPadding()), 0);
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
  Extents &extents = builder.extents;
  Window window = Window::covering(builder, extents.of(input));
  int64_t axis = op.getAxis();
  window.offsets[axis] =
      extents.subtract(window.sizes[axis], extents.constant(1));
  window.steps[axis] = extents.constant(-1);
  return readWindow(builder, input, window);
}

static Value translateGather(GraphBuilder &builder, tosa::GatherOp op) {
  Value data = readOperand(builder, op.getValues());
  Value indices = readOperand(builder, op.getIndices());
  Shape shape = builder.extents.of(indices);
  shape.push_back(builder.extents.constant(1));
  return builder.make<graph::GatherOp>(data, builder.reshape(indices, shape),
                                       1);
}

static Value translateTable(GraphBuilder &builder, tosa::TableOp op) {
  Type i32 = builder.getI32Type();
  Value input = readOperand(builder, op.getInput1());
  Value table = readOperand(builder, op.getTable());
  unsigned width = widthOf(input);
  if (width != 8 && width != 16)
    fail("expected a table's input to have 8 or 16 bits, got ", width);
  Value wide = builder.cast(input, i32);
  auto number = [&](int64_t value) { return builder.integer(wide, value); };
  auto lookUp = [&](Value index) {
    return builder.broadcast(readAt(builder, table, index),
                             builder.extents.of(input));
  };
  Value position = builder.binary(Add, wide, number(1 << (width - 1)));
  if (width == 8)
    return lookUp(position);

  // The low bits interpolate between two entries.
  constexpr int64_t fractionBits = 7;
  Value index = builder.shift(ShiftKind::Right, position, number(fractionBits));
  Value fraction =
      builder.binary(And, position, number((1 << fractionBits) - 1));
  Value base = builder.cast(lookUp(index), i32);
  Value next = builder.cast(lookUp(builder.binary(Add, index, number(1))), i32);
  Value rise = builder.binary(Mul, builder.binary(Sub, next, base), fraction);
  return builder.binary(
      Add, builder.shift(ShiftKind::Left, base, number(fractionBits)), rise);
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
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>(
          [&](auto op) { return translateConvolution(builder, op); })
      .Case([&](tosa::DepthwiseConv2DOp op) {
        return translateDepthwise(builder, op);
      })
      .Case([&](tosa::ArgMaxOp op) { return translateArgMax(builder, op); })
      .Case([&](tosa::GatherOp op) { return translateGather(builder, op); })
      .Case([&](tosa::TableOp op) { return translateTable(builder, op); })
      .Case([&](tosa::ReshapeOp op) { return translateReshape(builder, op); })
      .Case([&](tosa::SliceOp op) { return translateSlice(builder, op); })
      .Case([&](tosa::PadOp op) { return translatePad(builder, op); })
      .Case([&](tosa::TileOp op) { return translateTile(builder, op); })
      .Case([&](tosa::ReverseOp op) { return translateReverse(builder, op); })
      .Case([&](tosa::TransposeOp transpose) {
        return builder.transpose(all()[0], Integers(transpose.getPerms()));
      })
      .Case([&](tosa::ConcatOp concat) {
        return builder.concat(all(), concat.getAxis());
      })
      .Default([&](Operation *) -> Value { failUnknown(op); });
}

} // namespace postfuse::importer
