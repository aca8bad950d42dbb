#include "Import/Product.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

/// One side of an inner product.
struct Factor {
  Value tensor;
  Value zeroPoint;
};

} // namespace

Values matchProduct(const LoopNest &nest, const Reduction &reduction) {
  const Combiner &combiner = reduction.combiner;
  // No inner product sums in f64.
  if (combiner.term.getType().isF64())
    return {};
  Values factors = {combiner.term, combiner.factor};
  if (!combiner.factor) {
    Operation *multiply = nest.findDefinition(combiner.term);
    if (combiner.kind != ReduceKind::Sum ||
        !isa_and_present<arith::MulFOp, arith::MulIOp>(multiply))
      return {};
    factors = multiply->getOperands();
  }
  Loops source = nest.loopsOf(factors[0]);
  Loops weights = nest.loopsOf(factors[1]);
  bool sumsBoth = llvm::any_of(reduction.reduced, [&](int64_t loop) {
    return source.contains(loop) && weights.contains(loop);
  });
  // A sum of products within each row, as in a variance, uses no element
  // twice. As a reduction it fuses with the ops on both sides. So does the sum
  // of all squares.
  const Loops &kept = nest.loopsOfOperand(reduction.output);
  bool isRowWise = !kept.empty() && llvm::all_of(kept, [&](int64_t loop) {
    return source.contains(loop) == weights.contains(loop);
  });
  return sumsBoth && !isRowWise && factors[0] != factors[1] ? factors
                                                            : Values();
}

/// Names the loops with the letters that people use for their roles.
static graph::ProductAxes nameAxes(const Loops &source, const Loops &weights,
                                   const Loops &result) {
  DenseMap<int64_t, char> letters;
  std::string taken;
  auto spell = [&](const Loops &loops) {
    std::string text;
    for (int64_t loop : loops) {
      if (!letters.contains(loop)) {
        std::string choices = !result.contains(loop)    ? "kl"
                              : !weights.contains(loop) ? "mi"
                              : !source.contains(loop)  ? "nj"
                                                        : "bc";
        choices += "pqrstuvwxyzadefghobcijklmn";
        size_t free = choices.find_first_not_of(taken);
        if (free == std::string::npos)
          fail("an inner product has more loops than there are letters");
        taken += letters[loop] = choices[free];
      }
      text += letters[loop];
    }
    return text;
  };
  return {spell(source), spell(weights), spell(result)};
}

/// The subtraction of a zero point that computes `factor`, or null.
static Operation *matchZeroPoint(const LoopNest &nest, Value factor,
                                 const Loops &summed) {
  Operation *subtract = nest.findDefinition(factor);
  if (!isa_and_present<arith::SubIOp>(subtract))
    return nullptr;
  Loops loops = nest.loopsOf(subtract->getOperand(1));
  bool variesInSum =
      llvm::any_of(loops, [&](int64_t loop) { return summed.contains(loop); });
  return variesInSum ? nullptr : subtract;
}

/// The value of `scalar`, in the type that it had before it was extended.
static Value evaluateNarrow(BodyEvaluators &evaluators, Value scalar,
                            const Loops &order) {
  BodyEvaluator &evaluator = evaluators[order];
  Operation *extend = evaluators.nest.findDefinition(scalar);
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(extend) ||
      extend->getOperand(0).getType().isInteger(1))
    return evaluator.evaluate(scalar);
  Value narrow = evaluator.evaluate(extend->getOperand(0));
  return isa<arith::ExtUIOp>(extend)
             ? evaluators.nest.builder.asUnsigned(narrow)
             : narrow;
}

/// i32(x) - z -> x, with the zero point z
///
/// A product that sums in `i64` does not wrap the difference. That takes a `z`
/// within 256 of the ends of `i32`, which no zero point is, and fails the call.
static std::optional<Factor> findCentredBytes(GraphBuilder &builder,
                                              Value tensor) {
  auto difference = tensor.getDefiningOp<graph::BinaryOp>();
  if (!difference || difference.getKind() != BinaryKind::Sub ||
      widthOf(tensor) != 32)
    return std::nullopt;
  auto widening = difference.getLhs().getDefiningOp<graph::CastOp>();
  Value zeroPoint = difference.getRhs();
  if (auto repeat = zeroPoint.getDefiningOp<graph::BroadcastOp>())
    zeroPoint = repeat.getInput();
  if (!widening || widening.getType() != tensor.getType() ||
      holdsFloats(widening.getInput()) || widthOf(widening.getInput()) != 8 ||
      rankOf(zeroPoint) != 0 || findInteger(zeroPoint))
    return std::nullopt;
  constexpr int64_t limit = INT32_MAX - UINT8_MAX;
  Value isAbove = builder.binary(BinaryKind::Ge, zeroPoint,
                                 builder.integer(zeroPoint, -limit));
  Value isBelow = builder.binary(BinaryKind::Le, zeroPoint,
                                 builder.integer(zeroPoint, limit));
  Value checked = builder.make<graph::CheckOp>(
      zeroPoint.getType(), zeroPoint,
      builder.binary(BinaryKind::And, isAbove, isBelow),
      "expected a zero point that can be subtracted in i32 without overflow");
  builder.guards.insert(checked.getDefiningOp());
  return Factor{widening.getInput(), checked};
}

static Factor translateFactor(BodyEvaluators &evaluators, Value scalar,
                              const Loops &order, const Loops &summed) {
  const LoopNest &nest = evaluators.nest;
  Value zeroPoint;
  if (Operation *subtract = matchZeroPoint(nest, scalar, summed)) {
    scalar = subtract->getOperand(0);
    zeroPoint = evaluateNarrow(evaluators, subtract->getOperand(1), order);
  }
  Value tensor =
      nest.builder.broadcast(evaluateNarrow(evaluators, scalar, order),
                             nest.shapeOf(order.getArrayRef()));
  if (!zeroPoint && scalar.getType().isInteger(64))
    if (std::optional<Factor> centred = findCentredBytes(nest.builder, tensor))
      return *centred;
  return {tensor, zeroPoint && !isZero(zeroPoint) ? zeroPoint : Value()};
}

namespace {

/// The loops of a product by their roles in a convolution.
struct ConvolutionLoops {
  Loops batch, spatial, groups, inputs, outputs, taps;
  graph::WindowAxes windows;
};

} // namespace

/// The roles, if a convolution can multiply the operand `source` by weights
/// that depend on the loops `weights`.
static std::optional<ConvolutionLoops> matchConvolution(const LoopNest &nest,
                                                        int64_t source,
                                                        const Loops &weights,
                                                        const Loops &kept) {
  ConvolutionLoops roles;
  SmallVector<LoopNest::Sliding> slidings = nest.slidingsOf(source);
  for (const auto &[window, tap, axis] : slidings) {
    if (!kept.contains(window) || weights.contains(window) ||
        kept.contains(tap) || !weights.contains(tap))
      return std::nullopt;
    roles.taps.insert(tap);
  }
  const Loops &own = nest.loopsOfOperand(source);
  for (int64_t loop : own) {
    auto *sliding = llvm::find_if(
        slidings, [&](auto &each) { return each.window == loop; });
    if (roles.taps.contains(loop))
      continue;
    if (weights.contains(loop)) {
      (kept.contains(loop) ? roles.groups : roles.inputs).insert(loop);
    } else if (sliding == slidings.end() && roles.batch.empty() &&
               roles.spatial.empty()) {
      roles.batch.insert(loop);
    } else {
      roles.spatial.insert(loop);
      roles.windows.push_back(sliding == slidings.end() ? graph::WindowAxis()
                                                        : sliding->axis);
    }
  }
  for (int64_t loop : llvm::seq(nest.loopCount())) {
    if (kept.contains(loop) && weights.contains(loop) && !own.contains(loop))
      roles.outputs.insert(loop);
    else if (own.contains(loop) + weights.contains(loop) + kept.contains(loop) <
                 2 &&
             !nest.isUnit(loop))
      return std::nullopt;
  }
  bool isStatic =
      llvm::all_of(nest.shapeOf(weights.getArrayRef()), [](Extent extent) {
        return getConstantIntValue(extent).value_or(0) > 0;
      });
  bool keepsRows =
      llvm::all_of(llvm::concat<const int64_t>(roles.batch, roles.spatial),
                   [&](int64_t loop) { return kept.contains(loop); });
  return !slidings.empty() && isStatic && keepsRows && roles.spatial.size() <= 3
             ? std::optional(roles)
             : std::nullopt;
}

static Loops joinLoops(std::initializer_list<Loops> parts) {
  Loops all;
  for (const Loops &part : parts)
    all.insert_range(part);
  return all;
}

/// The result of `reduction` as a convolution. Null unless the factor `source`
/// slides windows over an operand, which it may extend and centre.
static Value translateConvolution(BodyEvaluators &evaluators,
                                  const Reduction &reduction, Value source,
                                  Value weights) {
  const LoopNest &nest = evaluators.nest;
  GraphBuilder &builder = nest.builder;
  std::array<Value, 2> zeroPoints;
  for (auto [factor, zeroPoint] :
       llvm::zip(std::array{&source, &weights}, zeroPoints))
    if (Operation *subtract =
            matchZeroPoint(nest, *factor, reduction.reduced)) {
      *factor = subtract->getOperand(0);
      zeroPoint = subtract->getOperand(1);
      if (!nest.loopsOf(zeroPoint).empty())
        return {};
    }
  Operation *extend = nest.findDefinition(source);
  if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(extend))
    source = extend->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(source);
  if (!argument || argument.getOwner() != &nest.getBody() ||
      source.getType().isInteger(1))
    return {};
  int64_t operand = argument.getArgNumber();
  const Loops &kept = nest.loopsOfOperand(reduction.output);
  std::optional<ConvolutionLoops> roles =
      matchConvolution(nest, operand, nest.loopsOf(weights), kept);
  if (!roles)
    return {};
  auto [batch, spatial, groups, inputs, outputs, taps, windows] = *roles;
  auto count = [&](std::initializer_list<Loops> parts) {
    return builder.extents.product(
        nest.shapeOf(joinLoops(parts).getArrayRef()));
  };

  Loops spanned = nest.loopsOfOperand(operand);
  spanned.set_subtract(taps);
  Loops order = joinLoops({batch, groups, inputs, spatial});
  Value image =
      nest.align(nest.selectSpans(operand), spanned, order, std::ssize(order));
  Shape shape = builder.extents.of(image);
  shape.erase(shape.begin(), shape.end() - spatial.size());
  shape.insert(shape.begin(), {count({batch}), count({groups, inputs})});
  image = builder.reshape(image, shape);
  if (isa_and_present<arith::ExtUIOp>(extend))
    image = builder.asUnsigned(image);

  shape = {count({groups, outputs}), count({inputs})};
  for (const graph::WindowAxis &window : windows)
    shape.push_back(builder.extents.constant(window.size));
  Value filters = builder.reshape(
      evaluateNarrow(evaluators, weights,
                     joinLoops({groups, outputs, inputs, taps})),
      shape);

  for (Value &zeroPoint : zeroPoints)
    if (zeroPoint)
      zeroPoint =
          builder.reshape(evaluateNarrow(evaluators, zeroPoint, {}), {});
  order = joinLoops({batch, groups, outputs, spatial});
  order.insert_range(kept);
  Value start = nest.startOf(reduction.output, order);
  Type wide = holdsFloats(start)
                  ? Type(builder.getF32Type())
                  : builder.getIntegerType(std::max(widthOf(start), 32U));
  auto op = graph::ConvolutionOp::create(builder, wide, image, filters, windows,
                                         *getConstantIntValue(count({groups})));
  if (zeroPoints[0] && !isZero(zeroPoints[0]))
    op.getSourceZeroPointMutable().assign(zeroPoints[0]);
  if (zeroPoints[1] && !isZero(zeroPoints[1]))
    op.getWeightsZeroPointMutable().assign(zeroPoints[1]);
  Value sums =
      builder.reshape(builder.verified(op), nest.shapeOf(order.getArrayRef()));
  if (!isZero(start))
    sums = builder.binary(BinaryKind::Add, sums, builder.cast(start, wide));
  return nest.store(builder.cast(sums, getElementTypeOrSelf(start)), order,
                    reduction.output);
}

Value translateProduct(BodyEvaluators &evaluators, const Reduction &reduction,
                       ValueRange factors) {
  for (int source : {0, 1})
    if (Value result = translateConvolution(
            evaluators, reduction, factors[source], factors[1 - source]))
      return result;
  const LoopNest &nest = evaluators.nest;
  GraphBuilder &builder = nest.builder;
  const Loops &kept = nest.loopsOfOperand(reduction.output);
  Loops sourceLoops = nest.loopsOf(factors[0]);
  Loops weightsLoops = nest.loopsOf(factors[1]);
  // Both sides need each summed loop, and one of them each kept loop.
  sourceLoops.insert_range(reduction.reduced);
  weightsLoops.insert_range(reduction.reduced);
  for (int64_t loop : kept)
    if (!weightsLoops.contains(loop))
      sourceLoops.insert(loop);
  // A summed loop of extent 1, as in a 1x1 convolution, needs no axis.
  if (nest.iterates(reduction.reduced))
    for (Loops *loops : {&sourceLoops, &weightsLoops})
      loops->remove_if([&](int64_t loop) {
        return nest.isUnit(loop) && !kept.contains(loop);
      });
  Factor source =
      translateFactor(evaluators, factors[0], sourceLoops, reduction.reduced);
  Factor weights =
      translateFactor(evaluators, factors[1], weightsLoops, reduction.reduced);
  Value start = nest.startOf(reduction.output, kept);

  // A narrow integer sum wraps, where the inner product would saturate.
  Type element = getElementTypeOrSelf(start);
  Type sumType = !holdsFloats(start) && widthOf(start) < 32
                     ? builder.getI32Type()
                     : factors[0].getType();
  auto type = RankedTensorType::get(
      decomposeMixedValues(nest.shapeOf(kept.getArrayRef())).first, sumType);
  Value product = builder.make<graph::InnerProductOp>(
      type, source.tensor, weights.tensor, isZero(start) ? Value() : start,
      /*source_scale=*/Value(), source.zeroPoint,
      /*weights_scale=*/Value(), weights.zeroPoint,
      builder.getStringAttr(nameAxes(sourceLoops, weightsLoops, kept).str()));
  return nest.store(builder.cast(product, element), kept, reduction.output);
}

} // namespace postfuse::importer
