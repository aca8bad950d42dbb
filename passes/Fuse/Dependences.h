#ifndef POSTFUSE_FUSE_DEPENDENCES_H
#define POSTFUSE_FUSE_DEPENDENCES_H

#include "mlir/IR/Block.h"

namespace postfuse::fuse {

/// Which ops of a block have to run before which, as sets of them are merged to
/// run as one. Any op of a set stands for the whole set.
class Dependences {
public:
  explicit Dependences(mlir::Block &block);

  void addEdge(mlir::Operation *before, mlir::Operation *after);
  /// The caller makes sure that this closes no cycle.
  void merge(mlir::Operation *kept, mlir::Operation *merged);

  /// Whether one of `targets`, in another set, has to run after `start`.
  bool reaches(mlir::Operation *start,
               llvm::ArrayRef<mlir::Operation *> targets);

  /// An op of each set, in an order that meets the edges and is otherwise that
  /// of the block.
  llvm::SmallVector<mlir::Operation *> schedule();

private:
  struct Vertex {
    mlir::Operation *op = nullptr;
    /// A vertex of the same set that is nearer to its representative.
    unsigned parent = 0;
    llvm::SmallVector<unsigned, 2> predecessors;
    llvm::SmallVector<unsigned, 2> successors;
  };

  unsigned find(unsigned vertex);
  unsigned find(mlir::Operation *op) { return find(numbers.at(op)); }

  std::vector<Vertex> vertices;
  llvm::DenseMap<mlir::Operation *, unsigned> numbers;
};

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_DEPENDENCES_H
