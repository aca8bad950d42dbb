// The loops and branches that a module runs by itself. Each is an `scf` op that
// is marked `postfuse.group`, and becomes a group of steps:
//
//   %y = scf.for %i = %c0 to %n step %c1 iter_args(%all = %zeros) -> !all {
//     %row = tensor.extract_slice %x[%i, 0] [1, 8] [1, 1] {postfuse.group} ...
//     %new = postfuse.eltwise exp %row : tensor<1x8xf32>
//     %more = tensor.insert_slice %new into %all[%i, 0] [1, 8] [1, 1] ...
//     scf.yield %more : !all
//   } {postfuse.group}
//
// What it carries or yields are row-major tensors, whose extents are the same
// in each iteration and in both arms. A condition is a tensor of rank 0, and an
// `scf.while` does nothing before its test. The index of an `scf.for` serves
// only to take or replace whole rows, which then need no copy.

#ifndef POSTFUSE_GRAPH_CONTROLFLOW_H
#define POSTFUSE_GRAPH_CONTROLFLOW_H

#include "mlir/IR/Operation.h"

namespace postfuse::graph {

inline constexpr llvm::StringLiteral groupAttrName = "postfuse.group";

/// Whether `op` is of a kind that can have the mark.
bool mayBeMarked(mlir::Operation *op);

/// Whether `op`, which may be null, is marked and has the form of a group.
bool isGroup(mlir::Operation *op);

/// A group that is an `scf.for` or an `scf.while`. Its ranges, and the results
/// of `op`, have one entry for each tensor that it carries.
struct Loop {
  /// Nothing unless `op`, which may be null, is one.
  static std::optional<Loop> match(mlir::Operation *op);

  mlir::Operation *op;
  mlir::Block *body;
  llvm::MutableArrayRef<mlir::OpOperand> initial;
  llvm::ArrayRef<mlir::BlockArgument> carried;
  llvm::MutableArrayRef<mlir::OpOperand> yielded;
};

/// The tensor of rank 0, or else the scalar, that an `scf.if` tests, or that an
/// `scf.while` tests first.
mlir::Value conditionOf(mlir::Operation *group);

/// Whether `op`, which may be null, takes or replaces rows in a group.
bool isRows(mlir::Operation *op);

/// Whether `op` only serves a group: it is a terminator, reads a condition, or
/// takes or replaces rows.
bool servesGroup(mlir::Operation *op);

/// The tensor that a group updates to give `tensor`: the initial value of what
/// a loop carries or gives, or the one whose rows are replaced. Null if none.
mlir::Value findUpdated(mlir::Value tensor);

/// The first tensor of its block whose memory `tensor` takes over, through
/// loops and replaced rows. That may be `tensor` itself.
mlir::Value findFirstVersion(mlir::Value tensor);

/// Leaves the groups under `root` as plain `scf` ops.
void unmarkGroups(mlir::Operation *root);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_CONTROLFLOW_H
