// Which elements of its operands a graph op reads for one of its result.

#ifndef POSTFUSE_TOLINALG_VIEWS_H
#define POSTFUSE_TOLINALG_VIEWS_H

#include "Graph/Ops.h"
#include "ToLinalg/Storage.h"

namespace postfuse::structured {

struct Element {
  mlir::Value tensor;
  Position position;
};

/// Follows operand maps (see Graph/OperandMap.h) with the scalar arithmetic of
/// a body, which unlike an index map can express any of them.
struct Views {
  /// The element of the operand of `map` for `position` in the whole. `given`
  /// is the index on an axis that is picked, or where a joined one begins.
  Element follow(const graph::OperandMap &map, const Position &position,
                 std::optional<Scalar> given = {}) const;
  /// The element of each tensor operand of `op` for its result at `position`.
  llvm::SmallVector<Element> pull(mlir::Operation *op,
                                  const Position &position) const;

  Loops &loops;
  Storage &storage;
};

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_VIEWS_H
