// The driver of the rewrites: one sweep over the graph ops, producers first.
//
// A rule is rooted at the last op of its idiom, so it finds the parts already
// rewritten: SiLU only has to know `logistic`, not each way to spell it. Unlike
// the greedy driver, the sweep visits an op once, so that a declined rewrite is
// one remark, and it neither folds nor moves the ops of other dialects.

#ifndef POSTFUSE_CANONICALIZE_REWRITER_H
#define POSTFUSE_CANONICALIZE_REWRITER_H

#include "Canonicalize/RangeAnalysis.h"

#include "mlir/IR/Builders.h"

#include <functional>
#include <string>
#include <vector>

namespace postfuse::canonicalize {

/// Builds ops in front of the op that is being rewritten, at its location.
class Rewriter : public mlir::ImplicitLocOpBuilder {
public:
  Rewriter(mlir::Operation *op, Listener *listener, RangeAnalysis &ranges)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener), ranges(ranges) {}

  /// Remarks on a rewrite, and returns `replacement`.
  mlir::Value made(llvm::StringRef name, const llvm::Twine &reason,
                   mlir::Value replacement);
  /// Notes why a rewrite that looks possible is not, and returns null.
  mlir::Value declined(llvm::StringRef name, const llvm::Twine &reason);
  /// Remarks on the declined rewrites, once it is known that the op stays.
  void reportDeclined();

  RangeAnalysis &ranges;

private:
  struct Decision {
    llvm::StringRef name;
    std::string reason;
  };
  llvm::SmallVector<Decision, 1> declinedRewrites;
};

/// Rules, in the order in which they are tried.
///
/// A rule returns the value that replaces the op's result, which has its shape
/// and element type, in any layout. It returns the op's own result if it
/// changed the op in place, and null, having built nothing, if it does not
/// apply.
class RuleSet {
public:
  template <typename Op> void add(mlir::Value (*rule)(Op, Rewriter &)) {
    add<Op, decltype(rule)>(rule);
  }

  /// Adds a rule that is tried on every op.
  void add(mlir::Value (*rule)(mlir::Operation *, Rewriter &)) {
    rules.emplace_back(rule);
  }

  template <typename Op, typename Rule> void add(Rule rule) {
    rules.emplace_back(
        [rule = std::move(rule)](mlir::Operation *op, Rewriter &rewriter) {
          auto root = llvm::dyn_cast<Op>(op);
          return root ? rule(root, rewriter) : mlir::Value();
        });
  }

  /// Rewrites the graph ops under `root` that are not yet in a chain, and
  /// erases those that nothing uses.
  void applyTo(mlir::Operation *root) const;

private:
  std::vector<std::function<mlir::Value(mlir::Operation *, Rewriter &)>> rules;
};

/// Keeps the first of each set of equal graph ops or constants in a block.
void mergeEqualOps(mlir::Operation *root);

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_REWRITER_H
