// TOSA's products and data movement, on operands that have been read. They
// need none of the dialect's headers.

#ifndef POSTFUSE_IMPORT_TOSAOPS_H
#define POSTFUSE_IMPORT_TOSAOPS_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer::tosa_ops {

/// A zero point has rank 0, and is null if it is 0.
struct Product {
  mlir::Value source;
  mlir::Value weights;
  mlir::Value sourceZeroPoint;
  mlir::Value weightsZeroPoint;
  /// The element type of the result.
  mlir::Type element;
};

struct Convolution : Product {
  mlir::Value bias;
  /// The amounts before and after each spatial axis.
  llvm::ArrayRef<int64_t> padding;
  llvm::ArrayRef<int64_t> strides;
};

mlir::Value matMul(GraphBuilder &builder, const Product &op);
// These fail unless the kernel covers one pixel at a time.
mlir::Value convolve(GraphBuilder &builder, const Convolution &op);
mlir::Value convolveDepthwise(GraphBuilder &builder, const Convolution &op);

// An extent of -1 follows from the others.
mlir::Value reshape(GraphBuilder &builder, mlir::Value input,
                    llvm::ArrayRef<int64_t> numbers);
mlir::Value slice(GraphBuilder &builder, mlir::Value input,
                  llvm::ArrayRef<int64_t> offsets,
                  llvm::ArrayRef<int64_t> sizes);

/// Pads the axes from `firstAxis` on, by `amounts` before and after each.
mlir::Value pad(GraphBuilder &builder, mlir::Value input, mlir::Value value,
                llvm::ArrayRef<int64_t> amounts, size_t firstAxis);
mlir::Value tile(GraphBuilder &builder, mlir::Value input,
                 llvm::ArrayRef<int64_t> multiples);
mlir::Value reverse(GraphBuilder &builder, mlir::Value input, int64_t axis);
mlir::Value gather(GraphBuilder &builder, mlir::Value data,
                   mlir::Value indices);
/// `tosa.table`.
mlir::Value lookUp(GraphBuilder &builder, mlir::Value input, mlir::Value table);

} // namespace postfuse::importer::tosa_ops

#endif // POSTFUSE_IMPORT_TOSAOPS_H
