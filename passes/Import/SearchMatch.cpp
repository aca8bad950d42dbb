// Every exporter spells argmax differently, with its own ties and its own NaN.
// But each only compares and selects, so its body can tell apart just a few
// cases. Running it on one sample of each shows which search it is.

#include "Import/Search.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

using Tie = Search::Tie;
using NaN = Search::NaN;

/// A value with its position.
struct Entry {
  double value;
  double position;
};

/// One step of a scan.
struct Trial {
  Entry term;
  Entry best;
  Entry outcome;
};

/// A scalar of the body in a trial. Only those of one sort may be compared.
struct Sample {
  enum Sort { OfValue, OfPosition, OfTruth };
  Sort sort;
  double number;
};

} // namespace

static APInt asInteger(double number) {
  return {64, static_cast<uint64_t>(static_cast<int64_t>(number)), true};
}

/// Whether `a` beats `b`, as the greater for `Max` or the lesser for `Min`.
static bool beats(ReduceKind kind, bool isUnsigned, double a, double b) {
  if (kind == ReduceKind::Min)
    std::swap(a, b);
  return isUnsigned ? asInteger(a).ugt(asInteger(b)) : a > b;
}

/// Nothing, if `op` does more than compare and select.
static std::optional<Sample> evaluate(Operation &op, ArrayRef<Sample> in) {
  using enum ReduceKind;
  if (isa<arith::SelectOp>(op) && in[1].sort == in[2].sort)
    return in[0].number != 0 ? in[1] : in[2];
  if (op.getName().getStringRef() == "math.isnan")
    return Sample{Sample::OfTruth, std::isnan(in[0].number) ? 1.0 : 0.0};
  if (in.size() != 2 || in[0].sort != in[1].sort)
    return std::nullopt;

  double a = in[0].number;
  double b = in[1].number;
  bool isLogic = in[0].sort == Sample::OfTruth;
  auto truth = [](bool holds) {
    return Sample{Sample::OfTruth, holds ? 1.0 : 0.0};
  };
  auto pick = [&](ReduceKind kind) {
    bool isUnsigned = isa<arith::MaxUIOp, arith::MinUIOp>(op);
    bool takesNaN = isa<arith::MaximumFOp, arith::MinimumFOp>(op);
    return beats(kind, isUnsigned, a, b) || std::isnan(takesNaN ? a : b)
               ? in[0]
               : in[1];
  };
  TypeSwitch<Operation *, std::optional<Sample>> cases(&op);
  if (isLogic)
    return cases.Case([&](arith::AndIOp) { return truth(a * b != 0); })
        .Case([&](arith::OrIOp) { return truth(a + b != 0); })
        .Case([&](arith::XOrIOp) { return truth(a != b); })
        .Default(std::nullopt);
  return cases
      .Case([&](arith::CmpFOp compare) {
        return truth(
            applyCmpPredicate(compare.getPredicate(), APFloat(a), APFloat(b)));
      })
      .Case([&](arith::CmpIOp compare) {
        return truth(applyCmpPredicate(compare.getPredicate(), asInteger(a),
                                       asInteger(b)));
      })
      .Case<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp,
            arith::MaxUIOp>([&](auto) { return pick(Max); })
      .Case<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp,
            arith::MinUIOp>([&](auto) { return pick(Min); })
      .Default(std::nullopt);
}

/// Runs `body` on the entries of `trial`, and fills in its outcome. Returns
/// whether they decide it.
static bool observe(Block &body, const Search::Choice &best,
                    const Search::Choice &position, Trial &trial) {
  DenseMap<Value, Sample> samples = {
      {best.term, {Sample::OfValue, trial.term.value}},
      {best.accumulator, {Sample::OfValue, trial.best.value}},
      {position.term, {Sample::OfPosition, trial.term.position}},
      {position.accumulator, {Sample::OfPosition, trial.best.position}}};
  for (Operation &op : body.without_terminator()) {
    SmallVector<Sample> operands;
    for (Value operand : op.getOperands()) {
      if (auto known = samples.find(operand); known != samples.end())
        operands.push_back(known->second);
      else if (BoolAttr truth; matchPattern(operand, m_Constant(&truth)))
        operands.push_back({Sample::OfTruth, truth.getValue() ? 1.0 : 0.0});
    }
    if (operands.size() == op.getNumOperands())
      if (std::optional<Sample> result = evaluate(op, operands))
        samples.try_emplace(op.getResult(0), *result);
  }
  if (!samples.contains(best.next) || !samples.contains(position.next))
    return false;
  trial.outcome = {samples.at(best.next).number,
                   samples.at(position.next).number};
  return true;
}

/// Each order of two values and of two positions, read as signed or not.
static SmallVector<Trial> listTrials(bool hasNaN) {
  SmallVector<double> values = {-1, 1, 2};
  if (hasNaN)
    values.push_back(NAN);
  SmallVector<Trial> trials;
  for (double term : values)
    for (double best : values)
      for (double position : {-1, 0, 1, 2})
        trials.push_back({{term, position}, {best, 1}, {}});
  return trials;
}

/// What `search` keeps of the two.
static Entry step(const Search &search, Entry term, Entry best) {
  auto breakTie = [&](Tie tie) {
    bool takes = tie == Tie::Last ||
                 (tie == Tie::Lowest && term.position < best.position) ||
                 (tie == Tie::Highest && term.position > best.position);
    return takes ? term : best;
  };
  if (std::isnan(best.value))
    return search.nan == NaN::Wins && std::isnan(term.value)
               ? breakTie(search.nanTie)
               : best;
  if (std::isnan(term.value))
    return {search.nan == NaN::Loses ? best.value : term.value,
            search.nan == NaN::Wins ? term.position : best.position};
  if (term.value == best.value)
    return breakTie(search.tie);
  return beats(search.kind, search.isUnsigned, term.value, best.value) ? term
                                                                       : best;
}

/// Every search, with the simplest of those that do the same first.
static SmallVector<Search> listSearches(bool onFloats) {
  constexpr std::array ties = {Tie::First, Tie::Last, Tie::Lowest,
                               Tie::Highest};
  SmallVector<Search> searches;
  for (ReduceKind kind : {ReduceKind::Max, ReduceKind::Min})
    for (Tie tie : ties) {
      for (NaN nan : {NaN::Wins, NaN::Loses, NaN::Ends})
        searches.push_back({kind, false, tie, nan, tie});
      for (Tie nanTie : ties)
        searches.push_back({kind, !onFloats, tie, NaN::Wins, nanTie});
    }
  return searches;
}

std::optional<Search> Search::match(Block &body, const Choice &best,
                                    const Choice &position, Value start) {
  bool isPosition = !position.term || (!holdsFloats(position.term) &&
                                       !position.term.getType().isInteger(1));
  if (widthOf(start) == 1 || !isPosition || best.term == position.term)
    return std::nullopt;
  SmallVector<Trial> trials = listTrials(holdsFloats(start));
  for (Trial &trial : trials)
    if (!observe(body, best, position, trial))
      return std::nullopt;

  for (const Search &search : listSearches(holdsFloats(start))) {
    bool bestMayBeNaN = search.nan != NaN::Loses || mayBeNaN(start);
    auto explains = [&](const Trial &trial) {
      if (std::isnan(trial.best.value) && !bestMayBeNaN)
        return true;
      auto [value, where] = step(search, trial.term, trial.best);
      return (value == trial.outcome.value ||
              (std::isnan(value) && std::isnan(trial.outcome.value))) &&
             (!position.term || where == trial.outcome.position);
    };
    if (llvm::all_of(trials, explains))
      return search;
  }
  return std::nullopt;
}

} // namespace postfuse::importer
