// Reading and writing a tensor at positions that may be known only at run time.
// What is constant becomes a view, and only the rest a gather.

#ifndef POSTFUSE_IMPORT_INDEXING_H
#define POSTFUSE_IMPORT_INDEXING_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// The elements `offsets + i * steps`, for each `i` below `sizes`.
struct Window {
  Shape offsets;
  Shape steps;
  Shape sizes;

  /// All of a tensor of `shape`.
  static Window covering(GraphBuilder &builder, llvm::ArrayRef<Extent> shape);
};

/// `index` before it was extended, since a gather takes any integers.
mlir::Value stripExtension(mlir::Value index);

/// The axis that `index` counts along, if it is no more than such a counter.
std::optional<int64_t> findCountedAxis(mlir::Value index);

/// The row-major position, as `i64`, of `indices` in a tensor of `shape`.
mlir::Value linearize(GraphBuilder &builder, mlir::ValueRange indices,
                      llvm::ArrayRef<Extent> shape);

/// `data[indices[0], indices[1], ...]`, for an integer tensor per axis. The
/// indices broadcast, and the result broadcasts to their shape. An index out of
/// bounds is an error of the op `reader` or, if there is none, gives some
/// element of `data`.
mlir::Value readAt(GraphBuilder &builder, mlir::Value data,
                   mlir::ValueRange indices, llvm::StringRef reader = {});

mlir::Value readWindow(GraphBuilder &builder, mlir::Value data,
                       const Window &window);

/// `whole`, with `part` in place of the elements of `window`.
mlir::Value writeWindow(GraphBuilder &builder, mlir::Value part,
                        mlir::Value whole, const Window &window);

/// Pads `input` with `value`, given the amount before and after on each axis.
mlir::Value surround(GraphBuilder &builder, mlir::Value input,
                     mlir::Value value, llvm::ArrayRef<Extent> low,
                     llvm::ArrayRef<Extent> high);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_INDEXING_H
