// A search becomes two reductions: one finds the best value, and the other the
// least or greatest position among the terms that equal it.

#include "Import/Search.h"

#include "Import/Indexing.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

using enum BinaryKind;
using Tie = Search::Tie;

/// Finds positions along the axes of one search.
class Locator {
public:
  Locator(GraphBuilder &builder, Search::Candidates terms,
          ArrayRef<int64_t> axes);

  /// Whether each term is scanned before the first one where `mask` holds.
  Value precedes(Value mask) {
    return builder.binary(Lt, turns, extreme(ReduceKind::Min, mask, turns));
  }
  /// The position that `tie` picks among the terms where `isBest` holds, and
  /// `start` where `startIsBest` does.
  Value pick(Tie tie, Value isBest, Value startIsBest, Value start);

private:
  Value extreme(ReduceKind kind, Value mask, Value integers);

  GraphBuilder &builder;
  ArrayRef<int64_t> axes;
  Value positions;
  /// When each term is scanned.
  Value turns;
};

} // namespace

static BinaryKind binaryKindOf(ReduceKind kind) {
  return kind == ReduceKind::Max ? Max : Min;
}

Locator::Locator(GraphBuilder &builder, Search::Candidates terms,
                 ArrayRef<int64_t> axes)
    : builder(builder), axes(axes), positions(terms.positions),
      turns(terms.positions) {
  if (axes.size() == 1 && rankOf(positions) == rankOf(terms.values) &&
      findCountedAxis(positions) == axes.front())
    return;
  Shape shape = builder.extents.of(terms.values);
  Values counters = builder.counters(shape);
  Values indices;
  Shape extents;
  for (int64_t axis : axes) {
    indices.push_back(counters[axis]);
    extents.push_back(shape[axis]);
  }
  turns = linearize(builder, indices, extents);
}

Value Locator::extreme(ReduceKind kind, Value mask, Value integers) {
  unsigned width = widthOf(integers);
  Value identity = builder.integer(
      integers, kind == ReduceKind::Min ? APInt::getSignedMaxValue(width)
                                        : APInt::getSignedMinValue(width));
  return builder.reduce(kind, builder.select(mask, integers, identity), axes);
}

Value Locator::pick(Tie tie, Value isBest, Value startIsBest, Value start) {
  ReduceKind kind = tie == Tie::First || tie == Tie::Lowest ? ReduceKind::Min
                                                            : ReduceKind::Max;
  if (tie == Tie::Lowest || tie == Tie::Highest) {
    Value found = extreme(kind, isBest, positions);
    return builder.select(
        startIsBest, builder.binary(binaryKindOf(kind), found, start), found);
  }
  Value found = extreme(kind, isBest, turns);
  if (turns != positions) {
    Value isFound =
        builder.binary(And, isBest, builder.binary(Eq, turns, found));
    found = extreme(kind, isFound, positions);
  }
  if (tie == Tie::First)
    return builder.select(startIsBest, start, found);
  return builder.select(builder.reduce(ReduceKind::Max, isBest, axes), found,
                        start);
}

Search::Candidates Search::run(GraphBuilder &builder, Candidates terms,
                               ArrayRef<int64_t> axes, Candidates start) const {
  auto bestOf = [&](Value values) {
    auto read = [&](Value tensor) {
      return isUnsigned ? builder.asUnsigned(tensor) : tensor;
    };
    Value best = builder.reduce(kind, read(values), axes);
    best = builder.binary(binaryKindOf(kind), best, read(start.values));
    return builder.bitcast(best, getElementTypeOrSelf(values));
  };
  Value isNaN =
      holdsFloats(terms.values) ? builder.isNaN(terms.values) : Value();
  Value best = bestOf(isNaN && nan == NaN::Loses
                          ? builder.select(isNaN, start.values, terms.values)
                          : terms.values);
  if (!terms.positions)
    return {best, {}};

  Locator locator(builder, terms, axes);
  Value counts = isNaN && nan == NaN::Ends ? locator.precedes(isNaN) : Value();
  Value wanted =
      counts ? bestOf(builder.select(counts, terms.values, start.values))
             : best;
  Value isBest = builder.binary(Eq, terms.values, wanted);
  Value startIsBest = builder.binary(Eq, start.values, wanted);
  if (!isNaN)
    return {best, locator.pick(tie, isBest, startIsBest, start.positions)};

  Value startIsNaN = builder.isNaN(start.values);
  startIsBest = builder.binary(Or, startIsBest, startIsNaN);
  if (counts)
    isBest = builder.binary(And, isBest, counts);
  if (nan == NaN::Wins && nanTie == tie)
    isBest = builder.binary(Or, isBest, isNaN);
  Value position = locator.pick(tie, isBest, startIsBest, start.positions);
  if (nan == NaN::Wins && nanTie != tie) {
    Value ofNaN = locator.pick(nanTie, isNaN, startIsNaN, start.positions);
    position = builder.select(builder.isNaN(best), ofNaN, position);
  }
  return {best, position};
}

} // namespace postfuse::importer
