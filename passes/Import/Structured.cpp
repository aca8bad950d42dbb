// Each result of a linalg op is elementwise, an inner product, a reduction or
// a search.

#include "Import/Combiner.h"
#include "Import/LoopNest.h"
#include "Import/Search.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>

using namespace mlir;

namespace postfuse::importer {
namespace {

/// A result that folds terms into the operand `output` over the loops
/// `reduced`.
struct Reduction {
  Combiner combiner;
  int64_t output;
  Loops reduced;
};

/// One side of an inner product.
struct Factor {
  Value tensor;
  Value zeroPoint;
};

/// Translates the results of one op, sharing the scalars they have in common.
class StructuredTranslator {
public:
  explicit StructuredTranslator(const LoopNest &nest)
      : nest(nest), builder(nest.builder) {}

  Value translate(int64_t result);

private:
  BodyEvaluator &evaluatorFor(const Loops &order);
  Loops reducedLoopsOf(int64_t output) const;
  std::pair<Loops, Integers> layOut(Value term, const Loops &reduced) const;
  bool iterates(const Loops &loops) const;
  bool readsAccumulator(Value scalar) const;

  std::optional<Reduction> matchReduction(int64_t result) const;
  bool onlyAdds(int64_t result) const;
  Values matchProduct(const Reduction &reduction) const;
  std::optional<Search::Choice> matchChoice(int64_t result) const;
  Operation *matchZeroPoint(Value factor, const Loops &summed) const;

  Value evaluateNarrow(Value scalar, const Loops &order);
  Factor translateFactor(Value scalar, const Loops &order, const Loops &summed);
  Value translateProduct(const Reduction &reduction, ValueRange factors);
  Value translateReduction(const Reduction &reduction);
  Value translateIncrements(int64_t result);
  std::optional<Search::Candidates>
  translateSearch(int64_t best, std::optional<int64_t> position);
  Value translateSearched(int64_t result);

  const LoopNest &nest;
  GraphBuilder &builder;
  std::map<Integers, BodyEvaluator> evaluators;
};

} // namespace

/// `tensor` before any broadcast, for a consumer that broadcasts by itself.
static Value stripBroadcast(Value tensor) {
  auto broadcast = tensor.getDefiningOp<graph::BroadcastOp>();
  return broadcast ? broadcast.getInput() : tensor;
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

BodyEvaluator &StructuredTranslator::evaluatorFor(const Loops &order) {
  return evaluators.try_emplace(Integers(order.getArrayRef()), nest, order)
      .first->second;
}

Loops StructuredTranslator::reducedLoopsOf(int64_t output) const {
  Loops reduced;
  reduced.insert_range(llvm::seq(nest.loopCount()));
  reduced.set_subtract(nest.loopsOfOperand(output));
  return reduced;
}

/// An order of all loops that suits `term`, and the axes of `reduced` in it.
std::pair<Loops, Integers>
StructuredTranslator::layOut(Value term, const Loops &reduced) const {
  Loops order = nest.loopsOf(term);
  order.insert_range(llvm::seq(nest.loopCount()));
  Integers axes;
  for (auto [axis, loop] : llvm::enumerate(order))
    if (reduced.contains(loop))
      axes.push_back(axis);
  return {order, axes};
}

/// Whether `loops` may run other than exactly once.
bool StructuredTranslator::iterates(const Loops &loops) const {
  return llvm::any_of(loops, [&](int64_t loop) { return !nest.isUnit(loop); });
}

/// Whether `scalar` depends on an output that changes between iterations.
bool StructuredTranslator::readsAccumulator(Value scalar) const {
  DenseSet<Value> sources = nest.sourcesOf(scalar);
  return llvm::any_of(llvm::seq(nest.resultCount()), [&](int64_t result) {
    int64_t output = nest.outputOf(result);
    return sources.contains(nest.argumentOf(output)) &&
           iterates(reducedLoopsOf(output));
  });
}

std::optional<Reduction>
StructuredTranslator::matchReduction(int64_t result) const {
  int64_t output = nest.outputOf(result);
  Loops reduced = reducedLoopsOf(output);
  Operation *last = nest.findDefinition(nest.yielded()[result]);
  if (reduced.empty() || !last)
    return std::nullopt;
  std::optional<Combiner> combiner =
      Combiner::match(last, nest.argumentOf(output), nest.getOperand(output));
  if (!combiner || readsAccumulator(combiner->term) ||
      (combiner->factor && readsAccumulator(combiner->factor)))
    return std::nullopt;
  return Reduction{*combiner, output, reduced};
}

/// Whether each iteration adds to the accumulator of `result` an amount that no
/// accumulator has a say in, as `select(mask, sum - x, sum)` does.
bool StructuredTranslator::onlyAdds(int64_t result) const {
  Value accumulator = nest.argumentOf(nest.outputOf(result));
  if (!accumulator || accumulator.getType().isInteger(1))
    return false;
  llvm::SmallSetVector<Value, 8> sums;
  sums.insert(nest.yielded()[result]);
  for (size_t next = 0; next < sums.size(); ++next) {
    if (sums[next] == accumulator)
      continue;
    Operation *op = nest.findDefinition(sums[next]);
    auto isFree = [&](unsigned operand) {
      return !readsAccumulator(op->getOperand(operand));
    };
    bool adds = isa_and_present<arith::AddFOp, arith::AddIOp>(op);
    bool subtracts = isa_and_present<arith::SubFOp, arith::SubIOp>(op);
    if ((adds || subtracts) && isFree(1))
      sums.insert(op->getOperand(0));
    else if ((adds || isa_and_present<arith::SelectOp>(op)) && isFree(0))
      sums.insert_range(op->getOperands().drop_front());
    else
      return false;
  }
  return true;
}

/// The two factors that make `reduction` an inner product, or none.
Values StructuredTranslator::matchProduct(const Reduction &reduction) const {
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

/// How `result` chooses between its accumulator and one term, if it may.
std::optional<Search::Choice>
StructuredTranslator::matchChoice(int64_t result) const {
  Search::Choice choice{
      {}, nest.argumentOf(nest.outputOf(result)), nest.yielded()[result]};
  llvm::SmallSetVector<Value, 8> options;
  options.insert(choice.next);
  for (size_t next = 0; next < options.size(); ++next) {
    Value option = options[next];
    Operation *op = nest.findDefinition(option);
    if (!readsAccumulator(option) && !choice.term)
      choice.term = option;
    else if (op && readsAccumulator(option))
      options.insert_range(
          op->getOperands().drop_front(isa<arith::SelectOp>(op)));
  }
  return choice.term && choice.accumulator ? std::optional(choice)
                                           : std::nullopt;
}

/// The subtraction of a zero point that computes `factor`, or null.
Operation *StructuredTranslator::matchZeroPoint(Value factor,
                                                const Loops &summed) const {
  Operation *subtract = nest.findDefinition(factor);
  if (!isa_and_present<arith::SubIOp>(subtract))
    return nullptr;
  Loops loops = nest.loopsOf(subtract->getOperand(1));
  bool variesInSum =
      llvm::any_of(loops, [&](int64_t loop) { return summed.contains(loop); });
  return variesInSum ? nullptr : subtract;
}

/// The value of `scalar`, in the type that it had before it was extended.
Value StructuredTranslator::evaluateNarrow(Value scalar, const Loops &order) {
  BodyEvaluator &evaluator = evaluatorFor(order);
  Operation *extend = nest.findDefinition(scalar);
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(extend) ||
      extend->getOperand(0).getType().isInteger(1))
    return evaluator.evaluate(scalar);
  Value narrow = evaluator.evaluate(extend->getOperand(0));
  return isa<arith::ExtUIOp>(extend) ? builder.asUnsigned(narrow) : narrow;
}

Factor StructuredTranslator::translateFactor(Value scalar, const Loops &order,
                                             const Loops &summed) {
  Value zeroPoint;
  if (Operation *subtract = matchZeroPoint(scalar, summed)) {
    scalar = subtract->getOperand(0);
    zeroPoint = evaluateNarrow(subtract->getOperand(1), order);
  }
  Value tensor = builder.broadcast(evaluateNarrow(scalar, order),
                                   nest.shapeOf(order.getArrayRef()));
  return {tensor, zeroPoint && !isZero(zeroPoint) ? zeroPoint : Value()};
}

Value StructuredTranslator::translateProduct(const Reduction &reduction,
                                             ValueRange factors) {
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
  if (iterates(reduction.reduced))
    for (Loops *loops : {&sourceLoops, &weightsLoops})
      loops->remove_if([&](int64_t loop) {
        return nest.isUnit(loop) && !kept.contains(loop);
      });
  Factor source = translateFactor(factors[0], sourceLoops, reduction.reduced);
  Factor weights = translateFactor(factors[1], weightsLoops, reduction.reduced);
  Value start = nest.view(reduction.output, kept);

  // A narrow integer sum wraps, where the inner product would saturate.
  Type element = getElementTypeOrSelf(start);
  bool wraps = !holdsFloats(start) && widthOf(start) < 32;
  auto type = RankedTensorType::get(
      decomposeMixedValues(nest.shapeOf(kept.getArrayRef())).first,
      wraps ? builder.getI32Type() : element);
  Value product = builder.make<graph::InnerProductOp>(
      type, source.tensor, weights.tensor,
      isZero(start) ? Value() : stripBroadcast(start),
      /*source_scale=*/Value(), source.zeroPoint,
      /*weights_scale=*/Value(), weights.zeroPoint,
      builder.getStringAttr(nameAxes(sourceLoops, weightsLoops, kept).str()));
  return nest.store(builder.cast(product, element), kept, reduction.output);
}

Value StructuredTranslator::translateReduction(const Reduction &reduction) {
  auto [order, axes] = layOut(reduction.combiner.term, reduction.reduced);
  Value terms = evaluatorFor(order).evaluateFully(reduction.combiner.term);
  if (Value factor = reduction.combiner.factor)
    terms = builder.binary(BinaryKind::Mul, terms,
                           evaluatorFor(order).evaluate(factor));
  Value start = stripBroadcast(nest.view(reduction.output, order));
  return nest.store(reduction.combiner.reduce(builder, terms, axes, start),
                    order, reduction.output);
}

/// A result that `onlyAdds`: the amount is what the body makes of a zero.
Value StructuredTranslator::translateIncrements(int64_t result) {
  int64_t output = nest.outputOf(result);
  Combiner sum{ReduceKind::Sum, Combiner::Plain, nest.yielded()[result]};
  auto [order, axes] = layOut(sum.term, reducedLoopsOf(output));
  Value start = stripBroadcast(nest.view(output, order));
  BodyEvaluator evaluator(nest, order);
  evaluator.assume(nest.argumentOf(output), builder.zero(start));
  return nest.store(
      sum.reduce(builder, evaluator.evaluateFully(sum.term), axes, start),
      order, output);
}

/// The results `best` and `position`, if together they are a search.
std::optional<Search::Candidates>
StructuredTranslator::translateSearch(int64_t best,
                                      std::optional<int64_t> position) {
  int64_t output = nest.outputOf(best);
  Loops reduced = reducedLoopsOf(output);
  std::optional<Search::Choice> value = matchChoice(best);
  std::optional<Search::Choice> where =
      position ? matchChoice(*position) : Search::Choice();
  if (!value || !where || reduced.empty() ||
      (position && reducedLoopsOf(nest.outputOf(*position)) != reduced))
    return std::nullopt;
  std::optional<Search> search =
      Search::match(nest.getBody(), *value, *where, nest.getOperand(output));
  if (!search)
    return std::nullopt;

  auto [order, axes] = layOut(value->term, reduced);
  Search::Candidates terms, start;
  terms.values = evaluatorFor(order).evaluateFully(value->term);
  start.values = stripBroadcast(nest.view(output, order));
  if (position) {
    terms.positions = evaluatorFor(order).evaluate(where->term);
    start.positions =
        stripBroadcast(nest.view(nest.outputOf(*position), order));
  }
  Search::Candidates found = search->run(builder, terms, axes, start);
  found.values = nest.store(found.values, order, output);
  if (position)
    found.positions =
        nest.store(found.positions, order, nest.outputOf(*position));
  return found;
}

/// Fails unless `result` is the value or the position that a search finds.
Value StructuredTranslator::translateSearched(int64_t result) {
  if (auto found = translateSearch(result, std::nullopt))
    return found->values;
  for (int64_t other : llvm::seq(nest.resultCount())) {
    if (other == result)
      continue;
    if (auto found = translateSearch(result, other))
      return found->values;
    if (auto found = translateSearch(other, result))
      return found->positions;
  }
  fail("expected a reduction to be a sum, a product, a minimum, a maximum or "
       "the position of one, of terms that do not read it");
}

Value StructuredTranslator::translate(int64_t result) {
  if (std::optional<Reduction> reduction = matchReduction(result)) {
    Values factors = matchProduct(*reduction);
    return factors.empty() ? translateReduction(*reduction)
                           : translateProduct(*reduction, factors);
  }
  int64_t output = nest.outputOf(result);
  Value scalar = nest.yielded()[result];
  if (iterates(reducedLoopsOf(output)) && onlyAdds(result))
    return translateIncrements(result);
  if (iterates(reducedLoopsOf(output)) || readsAccumulator(scalar))
    return translateSearched(result);
  const Loops &order = nest.loopsOfOperand(output);
  return nest.store(evaluatorFor(order).evaluateFully(scalar), order, output);
}

Values translateStructured(GraphBuilder &builder, StructuredOp op) {
  LoopNest nest(builder, std::move(op));
  StructuredTranslator translator(nest);
  Values results;
  for (int64_t result : llvm::seq(nest.resultCount()))
    results.push_back(translator.translate(result));
  return results;
}

} // namespace postfuse::importer
