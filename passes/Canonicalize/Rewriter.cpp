#include "Canonicalize/Rewriter.h"

#include "Graph/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace postfuse::canonicalize {
namespace {

remark::RemarkOpts remarkNamed(StringRef name) {
  return remark::RemarkOpts::name(name).category("postfuse");
}

bool isRewritable(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<RankedTensorType>(constant.getType());
  return isa_and_present<graph::GraphDialect>(op->getDialect());
}

/// Whether `op` may go once a rewrite has taken its last use. An extent goes
/// too, because it would keep the tensor that it measures alive.
bool isErasable(Operation *op) {
  return isa<tensor::DimOp>(op) ||
         (isRewritable(op) && !isa<graph::ChainOp>(op));
}

SmallVector<Operation *> collectRewritableOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<graph::ChainOp>(op))
      return WalkResult::skip();
    if (isRewritable(op))
      ops.push_back(op);
    return WalkResult::advance();
  });
  return ops;
}

/// The ops that are still to be visited, and the edits that change them.
class Sweep : public OpBuilder::Listener {
public:
  explicit Sweep(Operation *root) : built(collectRewritableOps(root)) {}

  /// The next op that is in use, or null. New ops come before all others.
  Operation *next() {
    pending.insert_range(built);
    llvm::append_range(stack, llvm::reverse(built));
    built.clear();
    while (!stack.empty()) {
      Operation *op = stack.pop_back_val();
      if (!pending.erase(op))
        continue;
      if (!op->use_empty())
        return op;
      eraseUnused(op);
    }
    return nullptr;
  }

  /// Carries out what a rule returned for `op`, which had `oldOperands`.
  void commit(Operation *op, ArrayRef<Value> oldOperands, Value replacement,
              Rewriter &rewriter) {
    Value result = op->getResult(0);
    if (replacement == result) {
      built.push_back(op);
      llvm::SmallSetVector<Operation *, 4> producers;
      for (Value operand : oldOperands)
        if (Operation *producer = operand.getDefiningOp())
          producers.insert(producer);
      eraseUnused(std::move(producers));
      return;
    }
    if (replacement.getType() != result.getType())
      replacement = restoreLayout(replacement, result.getType(), rewriter);
    result.replaceAllUsesWith(replacement);
    eraseUnused(op);
  }

  RangeAnalysis ranges;

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    built.push_back(op);
  }

  Value restoreLayout(Value value, Type type, Rewriter &rewriter) {
    Operation *producer = value.getDefiningOp();
    if (!llvm::is_contained(built, producer) ||
        isa<arith::ConstantOp>(producer))
      return graph::ReorderOp::create(rewriter, type, value);
    value.setType(type);
    return value;
  }

  void eraseUnused(Operation *op) {
    llvm::SmallSetVector<Operation *, 4> candidates;
    candidates.insert(op);
    eraseUnused(std::move(candidates));
  }

  /// Erases the unused candidates, and then the ops that only they used.
  void eraseUnused(llvm::SmallSetVector<Operation *, 4> candidates) {
    while (!candidates.empty()) {
      Operation *op = candidates.pop_back_val();
      if (!op->use_empty() || !isErasable(op))
        continue;
      for (Value operand : op->getOperands())
        if (Operation *producer = operand.getDefiningOp())
          candidates.insert(producer);
      ranges.forget(op);
      pending.erase(op);
      llvm::erase(built, op);
      op->erase();
    }
  }

  SmallVector<Operation *> built;
  SmallVector<Operation *> stack;
  /// The ops on the stack that have not been erased.
  DenseSet<Operation *> pending;
};

/// Compares ops by what they compute and by their block.
struct EqualOps : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    return llvm::hash_combine(op->getBlock(),
                              OperationEquivalence::computeHash(
                                  op, OperationEquivalence::directHashValue,
                                  OperationEquivalence::ignoreHashValue,
                                  OperationEquivalence::IgnoreLocations));
  }

  static bool isEqual(Operation *lhs, Operation *rhs) {
    for (Operation *marker : {getEmptyKey(), getTombstoneKey()})
      if (lhs == marker || rhs == marker)
        return lhs == rhs;
    return lhs->getBlock() == rhs->getBlock() &&
           OperationEquivalence::isEquivalentTo(
               lhs, rhs, OperationEquivalence::IgnoreLocations);
  }
};

} // namespace

Value Rewriter::made(StringRef name, const Twine &reason, Value replacement) {
  if (auto passed = remark::passed(getLoc(), remarkNamed(name)))
    passed << remark::reason("{0}", reason.str());
  return replacement;
}

Value Rewriter::declined(StringRef name, const Twine &reason) {
  declinedRewrites.push_back({name, reason.str()});
  return {};
}

void Rewriter::reportDeclined() {
  for (const auto &[name, reason] : declinedRewrites)
    remark::missed(getLoc(), remarkNamed(name))
        << remark::reason("{0}", reason);
}

void RuleSet::applyTo(Operation *root) const {
  Sweep sweep(root);
  while (Operation *op = sweep.next()) {
    Rewriter rewriter(op, &sweep, sweep.ranges);
    SmallVector<Value> operands(op->getOperands());
    Value replacement;
    for (const auto &rule : rules) {
      replacement = rule(op, rewriter);
      if (replacement)
        break;
    }
    if (replacement)
      sweep.commit(op, operands, replacement, rewriter);
    else
      rewriter.reportDeclined();
  }
}

void mergeEqualOps(Operation *root) {
  DenseSet<Operation *, EqualOps> known;
  for (Operation *op : collectRewritableOps(root)) {
    auto [first, isNew] = known.insert(op);
    if (isNew)
      continue;
    op->replaceAllUsesWith(*first);
    op->erase();
  }
}

} // namespace postfuse::canonicalize
