// postfuse's rewrites as MLIR patterns, for a host that mixes them with its
// own:
//
//   RewriteListener listener;
//   RewritePatternSet patterns(context);
//   populateRaisingPatterns(patterns, listener);
//   patterns.add<MyPattern>(context);
//   applyPatternsGreedily(function, std::move(patterns),
//       GreedyRewriteConfig().setUseTopDownTraversal().setListener(&listener));
//
// The sets are declared in the order in which our passes run them. Each takes
// apart what an earlier one matches, so give each a run of the driver. Go from
// the top down, since a pattern expects its operands in their final form.
//
// The debug name of a pattern is the name of its remarks, by which a
// FrozenRewritePatternSet can disable it. No pattern changes a finished chain.

#ifndef POSTFUSE_PATTERNS_H
#define POSTFUSE_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

#include <functional>
#include <memory>

namespace postfuse {

/// Listens to the greedy driver. It turns the reasons that our patterns give to
/// `notifyMatchFailure` into remarks, each once, and keeps the analyses that
/// steer them in step with the IR.
///
/// A listener serves one run of the driver, on one thread. It reports its last
/// remarks when it is destroyed.
class RewriteListener : public mlir::RewriterBase::Listener {
public:
  RewriteListener();
  ~RewriteListener() override;

  /// Fails if a pattern has emitted an error, which a driver cannot tell.
  mlir::LogicalResult status() const;

  /// What our patterns share.
  struct State;
  State &state() { return *shared; }

  void notifyPatternBegin(const mlir::Pattern &pattern,
                          mlir::Operation *op) override;
  void notifyPatternEnd(const mlir::Pattern &pattern,
                        mlir::LogicalResult status) override;
  void notifyMatchFailure(
      mlir::Location location,
      llvm::function_ref<void(mlir::Diagnostic &)> explain) override;
  void notifyOperationModified(mlir::Operation *op) override;
  void notifyOperationErased(mlir::Operation *op) override;

private:
  std::unique_ptr<State> shared;
};

/// `--postfuse-simplify`, but for the merging of equal ops. These may join the
/// next two sets.
void populateSimplificationPatterns(mlir::RewritePatternSet &patterns);

/// `--postfuse-raise`.
void populateRaisingPatterns(mlir::RewritePatternSet &patterns,
                             RewriteListener &listener);

/// `--postfuse-fold-into-products`.
void populateFoldIntoProductPatterns(mlir::RewritePatternSet &patterns,
                                     RewriteListener &listener);

/// `--postfuse-shift-to-linear`. `force` waives the proof of the input's range.
void populateShiftToLinearPatterns(mlir::RewritePatternSet &patterns,
                                   RewriteListener &listener,
                                   bool force = false);

/// `--postfuse-fold-linears`.
void populateFoldLinearPatterns(mlir::RewritePatternSet &patterns,
                                bool fastMath = false);

/// The first half of `--postfuse-fuse`, which takes apart the ops that no one
/// kernel can express.
void populateDecompositionPatterns(mlir::RewritePatternSet &patterns);

/// Tells whether the op that has `operand` may share a kernel with the op that
/// defines it. Both are graph ops. If not, the value goes through memory, even
/// if a later stage fuses again.
using FusionControl = std::function<bool(mlir::OpOperand *operand)>;

/// The second half of `--postfuse-fuse`, which forms the chains of a function
/// when the driver reaches its end. Other patterns in the set have thus been
/// applied, and what they built is fused too. The driver must have `listener`.
void populateFusionPatterns(mlir::RewritePatternSet &patterns,
                            RewriteListener &listener,
                            FusionControl control = {},
                            bool foldConstants = true);

} // namespace postfuse

#endif // POSTFUSE_PATTERNS_H
