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
  return {tensor, zeroPoint && !isZero(zeroPoint) ? zeroPoint : Value()};
}

Value translateProduct(BodyEvaluators &evaluators, const Reduction &reduction,
                       ValueRange factors) {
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
  bool wraps = !holdsFloats(start) && widthOf(start) < 32;
  auto type = RankedTensorType::get(
      decomposeMixedValues(nest.shapeOf(kept.getArrayRef())).first,
      wraps ? builder.getI32Type() : element);
  Value product = builder.make<graph::InnerProductOp>(
      type, source.tensor, weights.tensor, isZero(start) ? Value() : start,
      /*source_scale=*/Value(), source.zeroPoint,
      /*weights_scale=*/Value(), weights.zeroPoint,
      builder.getStringAttr(nameAxes(sourceLoops, weightsLoops, kept).str()));
  return nest.store(builder.cast(product, element), kept, reduction.output);
}

} // namespace postfuse::importer
