#include "ToLinalg/Schedule.h"

#include "Analysis/GraphOps.h"
#include "Expand/Elementwise.h"
#include "ToLinalg/Sums.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace postfuse::structured {

using namespace graph;

/// A layer norm computes its input for the mean, the variance and the result.
/// Without some bound, a body could grow exponentially with a chain of views.
constexpr size_t mostCopies = 4;

namespace {

/// Names one nest, and one way through views from it. An op is computed once
/// for each reader that it has.
using Reader = unsigned;
using Readers = llvm::SmallSetVector<Reader, mostCopies + 1>;

/// A contraction, which reads each element of its operands many times.
constexpr Reader contraction = 0;
constexpr Reader results = 1;

/// What has to reach memory.
struct Stores {
  DenseSet<Operation *> sums;
  DenseSet<Value> tensors;
};

/// Follows readers from the outputs back to the inputs.
class ReaderAnalysis {
public:
  Stores run(ArrayRef<Operation *> ops, ValueRange outputs) && {
    for (Value output : outputs)
      readers[output].insert(results);
    for (Operation *op : llvm::reverse(ops))
      for (Value result : op->getResults())
        if (readers.contains(result))
          visit(result);
    return std::move(stores);
  }

private:
  void visit(Value result);
  void addReaders(Value tensor, const Readers &added);

  DenseMap<Value, Readers> readers;
  Reader nextReader = results + 1;
  Stores stores;
};

} // namespace

/// Why `op` is not computed for each of its `readers`, if it is not.
static std::optional<StringRef> findReasonToStore(Operation *op,
                                                  const Readers &readers) {
  if (readers.contains(contraction) && !isCheapToRedo(op) &&
      !isa<ConcatOp, GatherOp>(op))
    return "a contraction would compute each element many times";
  if (readers.size() > mostCopies)
    return "it would be computed again in too many places";
  return std::nullopt;
}

static bool appendsBytes(Operation *op) {
  auto quantize = dyn_cast<QuantizeWeightsOp>(op);
  return quantize && quantize.getAppended();
}

void ReaderAnalysis::addReaders(Value tensor, const Readers &added) {
  Readers &own = readers[tensor];
  for (Reader reader : added)
    if (own.size() <= mostCopies)
      own.insert(reader);
}

void ReaderAnalysis::visit(Value result) {
  Operation *op = result.getDefiningOp();
  Readers own = readers.lookup(result);
  std::optional<StringRef> reason = findReasonToStore(op, own);
  if (reason)
    remarkDeclined(op, "to-linalg", describe(op) + " is stored: " + *reason);
  if (reason || appendsBytes(op) || isa<AxisOpInterface>(op)) {
    stores.tensors.insert(result);
    own.clear();
    own.insert(nextReader++);
  }

  Readers passed;
  if (takesSums(result))
    stores.sums.insert(op);
  if (takesSums(result) && isa<ReduceOp>(op))
    passed.insert(nextReader++);
  else
    for (Reader reader : own)
      passed.insert(isElementwise(op) || reader == contraction ? reader
                                                               : nextReader++);
  for (Value operand : op->getOperands())
    addReaders(operand, passed);
  if (auto product = dyn_cast<InnerProductOp>(op))
    for (Value factor : {product.getSource(), product.getWeights()})
      readers[factor].insert(contraction);
}

std::vector<Stage> schedule(ArrayRef<Operation *> ops, ValueRange outputs) {
  Stores stores = ReaderAnalysis().run(ops, outputs);
  std::vector<Stage> stages;
  auto takeStage = [&](size_t &next) -> Stage & {
    stages.resize(std::max(stages.size(), next + 1));
    return stages[next++];
  };
  // The first stage that can read each tensor.
  DenseMap<Value, size_t> firstStages;
  for (Operation *op : ops) {
    size_t next = 0;
    for (Value operand : op->getOperands())
      next = std::max(next, firstStages.lookup(operand));
    if (stores.sums.contains(op))
      takeStage(next).sums.push_back(op);
    for (Value result : op->getResults()) {
      if (stores.tensors.contains(result))
        takeStage(next).tensors.push_back(result);
      firstStages[result] = next;
    }
  }
  return stages;
}

} // namespace postfuse::structured
