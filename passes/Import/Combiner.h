// The ways in which the body of a reduction folds a term into its accumulator.

#ifndef POSTFUSE_IMPORT_COMBINER_H
#define POSTFUSE_IMPORT_COMBINER_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

struct Combiner {
  /// How the elements are read.
  enum Reading { Plain, Unsigned, IgnoringNaN };

  ReduceKind kind;
  Reading reading;
  /// The scalar that is folded in.
  mlir::Value term;
  /// What `term` is multiplied by first, in a `math.fma`; otherwise null.
  mlir::Value factor = {};

  /// Recognises `op` as the next value of `accumulator`, which begins as the
  /// tensor `start`.
  static std::optional<Combiner>
  match(mlir::Operation *op, mlir::Value accumulator, mlir::Value start);

  /// Folds `terms` along `axes`, which keep the extent 1, into `start`.
  mlir::Value reduce(GraphBuilder &builder, mlir::Value terms,
                     llvm::ArrayRef<int64_t> axes, mlir::Value start) const;
};

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_COMBINER_H
