// Joining branches is moving a concatenation from their results up to their
// constants:
//
//   concat(relu(x * A + a), relu(x * B + b))
//       -> relu(x * concat(A, B) + concat(a, b))

#ifndef POSTFUSE_MERGE_JOIN_H
#define POSTFUSE_MERGE_JOIN_H

#include "Merge/Branches.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse::merge {

/// The axis of the result along which `product` can be joined with others,
/// counted from the last one: that of the weights' outermost own letter.
std::optional<int> findSeam(graph::InnerProductOp product);

class Joiner {
public:
  explicit Joiner(mlir::FunctionOpInterface function);

  /// Whether `value` is the same in each call, and computed once.
  bool isConstant(mlir::Value value) const;

  /// Why `branches`, which all have a seam, cannot be joined.
  std::optional<std::string> whyNotJoin(llvm::ArrayRef<Branch> branches) const;

  /// Replaces the result of each of `branches` by a slice of their joined one.
  void join(llvm::ArrayRef<Branch> branches);

private:
  /// Values that correspond, one for each branch, and how they line up.
  struct Row;

  bool canJoin(const Row &row, int depth) const;
  bool canJoinOps(const Row &results, const Row *joined, int depth) const;
  mlir::Value join(mlir::ImplicitLocOpBuilder &builder, const Row &row);
  mlir::Value joinOps(mlir::ImplicitLocOpBuilder &builder, const Row &results,
                      const Row *joined, mlir::Value joinedValue);

  llvm::DenseSet<mlir::Operation *> constantWork;
};

} // namespace postfuse::merge

#endif // POSTFUSE_MERGE_JOIN_H
