#ifndef POSTFUSE_ONEDNN_EXPORTPOSTOPS_H
#define POSTFUSE_ONEDNN_EXPORTPOSTOPS_H

#include "Analysis/RangeAnalysis.h"
#include "Graph/Ops.h"

#include <set>
#include <string>
#include <vector>

namespace postfuse::onednn {

/// What follows the inner product of a chain, or all of a chain without one.
struct PostOpList {
  struct Entry {
    /// As in benchdnn's `--attr-post-ops`.
    std::string text;
    /// The tensor that it reads besides the running value, if any.
    mlir::Value operand;
  };

  /// The value that the first entry works on.
  mlir::Value input;
  std::vector<Entry> entries;
  /// When oneDNN's result may differ from the chain's.
  std::set<std::string> caveats;

  /// The entries, joined by `+`.
  std::string str() const;
};

/// Throws Error with the op that oneDNN cannot express, and why.
PostOpList exportPostOps(graph::ChainOp chain, RangeAnalysis &ranges);

/// Such as `eltwise relu`.
std::string describeOp(mlir::Operation *op);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_EXPORTPOSTOPS_H
