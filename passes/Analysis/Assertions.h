// Exporters assert that dynamic extents agree. In a module, such an assertion
// is a requirement on the call.

#ifndef POSTFUSE_ANALYSIS_ASSERTIONS_H
#define POSTFUSE_ANALYSIS_ASSERTIONS_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace postfuse {

/// A `cf.assert` that compares two indices.
struct Assertion {
  enum Relation { Equal, AtMost, Below };

  /// Nothing unless `op` is one, and is reached in each call of its function.
  static std::optional<Assertion> match(mlir::Operation *op);

  mlir::Value left;
  Relation relation;
  mlir::Value right;
  llvm::StringRef message;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_ASSERTIONS_H
