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

struct Views {
  /// The element of `part` that is broadcast to `position`.
  Element broadcast(mlir::Value part, const Position &position) const;
  /// The element of `parameter` for `position` in the tensor that it describes.
  Element group(mlir::Value parameter, mlir::Value described,
                const Position &position) const;

  /// The element of each tensor operand of `op` for its result at `position`.
  /// `op` combines no elements, and is no gather.
  llvm::SmallVector<Element> pull(mlir::Operation *op,
                                  const Position &position) const;

  /// The element of the data of `op` that the carrier `index` picks.
  Element gather(graph::GatherOp op, Scalar index,
                 const Position &position) const;

  Loops &loops;
  Storage &storage;
};

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_VIEWS_H
