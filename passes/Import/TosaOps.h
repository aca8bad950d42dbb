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

struct Sliding {
  /// The amounts before and after each spatial axis.
  llvm::ArrayRef<int64_t> padding;
  llvm::ArrayRef<int64_t> strides;
  /// Empty if the op has none.
  llvm::ArrayRef<int64_t> dilations;
};

struct Convolution : Product, Sliding {
  mlir::Value bias;
};

struct Pooling : Sliding {
  llvm::ArrayRef<int64_t> sizes;
};

/// The lists are those of `tosa.resize`, for the height and then the width.
struct Resizing {
  Integers scales;
  Integers offsets;
  Integers borders;
  bool isLinear;
  /// The element type of the result.
  mlir::Type element;
};

mlir::Value matMul(GraphBuilder &builder, const Product &op);
// A plain and a depthwise convolution whose kernel is one pixel.
mlir::Value convolvePixels(GraphBuilder &builder, const Convolution &op);
mlir::Value scalePixels(GraphBuilder &builder, const Convolution &op);

mlir::Value convolve(GraphBuilder &builder, const Convolution &op);
mlir::Value convolveDepthwise(GraphBuilder &builder, const Convolution &op);
mlir::Value convolveTransposed(GraphBuilder &builder, const Convolution &op);
mlir::Value pool(GraphBuilder &builder, graph::PoolKind kind, mlir::Value input,
                 const Pooling &op);
/// `tosa.avg_pool2d` on integers. The zero points have rank 0.
mlir::Value averageIntegers(GraphBuilder &builder, mlir::Value input,
                            mlir::Value inputZeroPoint,
                            mlir::Value outputZeroPoint, const Pooling &op);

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
mlir::Value resize(GraphBuilder &builder, mlir::Value input,
                   const Resizing &op);
/// `tosa.table`.
mlir::Value lookUp(GraphBuilder &builder, mlir::Value input, mlir::Value table);

} // namespace postfuse::importer::tosa_ops

#endif // POSTFUSE_IMPORT_TOSAOPS_H
