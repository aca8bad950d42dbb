#ifndef POSTFUSE_REWRITE_LISTENER_H
#define POSTFUSE_REWRITE_LISTENER_H

#include "Analysis/RangeAnalysis.h"
#include "postfuse/Patterns.h"

#include "llvm/ADT/StringSet.h"

namespace postfuse {

/// The debug label of our patterns. The failures of others are no remarks.
constexpr llvm::StringLiteral patternLabel = "postfuse";

struct RewriteListener::State {
  /// The ranges, for a pattern that is being tried on `op`. If the driver has
  /// no listener, the IR may have changed unseen, so nothing is remembered.
  RangeAnalysis &rangesAt(mlir::Operation *op);
  /// Remarks on `declined`, now that no pattern has rewritten `root`.
  void reportDeclined();

  /// The pattern that the driver tried last, and the op that it tried it on.
  const mlir::Pattern *pattern = nullptr;
  mlir::Operation *root = nullptr;
  /// The name, the place and the reason of each refusal to rewrite `root`.
  llvm::SmallVector<std::tuple<llvm::StringRef, mlir::Location, std::string>, 1>
      declined;
  /// The reasons that have been reported. The driver may visit an op again.
  llvm::DenseMap<mlir::Operation *, llvm::StringSet<>> reported;
  bool hasFailed = false;

  RangeAnalysis ranges;
  /// The functions that fusion has grouped.
  llvm::DenseSet<mlir::Operation *> groupedFunctions;
  /// For each op that is still to go into a chain, the number of its group.
  llvm::DenseMap<mlir::Operation *, unsigned> groups;
  unsigned groupCount = 0;
};

} // namespace postfuse

#endif // POSTFUSE_REWRITE_LISTENER_H
