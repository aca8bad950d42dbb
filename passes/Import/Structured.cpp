// Each result of a linalg op is elementwise, an inner product, a reduction or
// a search.

#include "Import/Product.h"
#include "Import/Search.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

/// Translates the results of one op, sharing the scalars they have in common.
class StructuredTranslator {
public:
  explicit StructuredTranslator(const LoopNest &nest)
      : nest(nest), builder(nest.builder), evaluators(nest) {}

  void check(cf::AssertOp assertion);
  Value translate(int64_t result);

private:
  std::pair<Loops, Integers> layOut(Value term, const Loops &reduced) const;
  bool readsAccumulator(Value scalar) const;

  std::optional<Reduction> matchReduction(int64_t result) const;
  bool onlyAdds(int64_t result) const;
  std::optional<Search::Choice> matchChoice(int64_t result) const;

  Value translateReduction(const Reduction &reduction);
  Value translateIncrements(int64_t result);
  std::optional<Search::Candidates>
  translateSearch(int64_t best, std::optional<int64_t> position);
  Value translateSearched(int64_t result);

  const LoopNest &nest;
  GraphBuilder &builder;
  BodyEvaluators evaluators;
};

} // namespace

/// An order of all loops that suits `term`, and the axes of `reduced` in it,
/// from that of the outermost loop inward.
std::pair<Loops, Integers>
StructuredTranslator::layOut(Value term, const Loops &reduced) const {
  Loops order = nest.loopsOf(term);
  order.insert_range(llvm::seq(nest.loopCount()));
  Integers axes;
  for (int64_t loop : reduced)
    axes.push_back(llvm::find(order, loop) - order.begin());
  return {order, axes};
}

/// Whether `scalar` depends on an output that changes between iterations.
bool StructuredTranslator::readsAccumulator(Value scalar) const {
  DenseSet<Value> sources = nest.sourcesOf(scalar);
  return llvm::any_of(llvm::seq(nest.resultCount()), [&](int64_t result) {
    int64_t output = nest.outputOf(result);
    return sources.contains(nest.argumentOf(output)) &&
           nest.iterates(nest.reducedLoopsOf(output));
  });
}

std::optional<Reduction>
StructuredTranslator::matchReduction(int64_t result) const {
  int64_t output = nest.outputOf(result);
  Loops reduced = nest.reducedLoopsOf(output);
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

Value StructuredTranslator::translateReduction(const Reduction &reduction) {
  auto [order, axes] = layOut(reduction.combiner.term, reduction.reduced);
  Value terms = evaluators[order].evaluateFully(reduction.combiner.term);
  if (Value factor = reduction.combiner.factor)
    terms = builder.binary(BinaryKind::Mul, terms,
                           evaluators[order].evaluate(factor));
  Value start = nest.startOf(reduction.output, order);
  return nest.store(reduction.combiner.reduce(builder, terms, axes, start),
                    order, reduction.output);
}

/// A result that `onlyAdds`: the amount is what the body makes of a zero.
Value StructuredTranslator::translateIncrements(int64_t result) {
  int64_t output = nest.outputOf(result);
  Combiner sum{ReduceKind::Sum, Combiner::Plain, nest.yielded()[result]};
  auto [order, axes] = layOut(sum.term, nest.reducedLoopsOf(output));
  Value start = nest.startOf(output, order);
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
  Loops reduced = nest.reducedLoopsOf(output);
  std::optional<Search::Choice> value = matchChoice(best);
  std::optional<Search::Choice> where =
      position ? matchChoice(*position) : Search::Choice();
  if (!value || !where || reduced.empty() ||
      (position && nest.reducedLoopsOf(nest.outputOf(*position)) != reduced))
    return std::nullopt;
  std::optional<Search> search =
      Search::match(nest.getBody(), *value, *where, nest.getOperand(output));
  if (!search)
    return std::nullopt;

  auto [order, axes] = layOut(value->term, reduced);
  Search::Candidates terms, start;
  terms.values = evaluators[order].evaluateFully(value->term);
  start.values = nest.startOf(output, order);
  if (position) {
    terms.positions = evaluators[order].evaluate(where->term);
    start.positions = nest.startOf(nest.outputOf(*position), order);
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

void StructuredTranslator::check(cf::AssertOp assertion) {
  if (readsAccumulator(assertion.getArg()))
    fail("a cf.assert tests a reduction that is not complete");
  // This is the order in which the first result will be evaluated.
  Loops order = nest.loopsOfOperand(nest.outputOf(0));
  if (std::optional<Reduction> reduction = matchReduction(0))
    order = layOut(reduction->combiner.term, reduction->reduced).first;
  order.insert_range(nest.loopsOf(assertion.getArg()));
  evaluators[order].check(assertion);
}

Value StructuredTranslator::translate(int64_t result) {
  if (std::optional<Reduction> reduction = matchReduction(result)) {
    Values factors = matchProduct(nest, *reduction);
    return factors.empty() ? translateReduction(*reduction)
                           : translateProduct(evaluators, *reduction, factors);
  }
  int64_t output = nest.outputOf(result);
  Value scalar = nest.yielded()[result];
  if (nest.iterates(nest.reducedLoopsOf(output)) && onlyAdds(result))
    return translateIncrements(result);
  if (nest.iterates(nest.reducedLoopsOf(output)) || readsAccumulator(scalar))
    return translateSearched(result);
  const Loops &order = nest.loopsOfOperand(output);
  return nest.store(evaluators[order].evaluateFully(scalar), order, output);
}

Values translateStructured(GraphBuilder &builder, StructuredOp op) {
  LoopNest nest(builder, std::move(op));
  StructuredTranslator translator(nest);
  for (cf::AssertOp assertion : nest.getBody().getOps<cf::AssertOp>())
    translator.check(assertion);
  Values results;
  for (int64_t result : llvm::seq(nest.resultCount()))
    results.push_back(translator.translate(result));
  return results;
}

} // namespace postfuse::importer
