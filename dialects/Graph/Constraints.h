// The checks that the verifiers share. `name` is what a message calls a value.
// Each passes for a null value, which is an optional operand that is absent.

#ifndef POSTFUSE_GRAPH_CONSTRAINTS_H
#define POSTFUSE_GRAPH_CONSTRAINTS_H

#include "mlir/IR/Operation.h"

namespace postfuse::graph {

/// Whether two extents can be equal at run time.
bool mayBeEqual(int64_t extent, int64_t other);
/// The extent that two broadcast to, if they do. Where a static extent other
/// than 1 meets a dynamic one, it is the static one.
std::optional<int64_t> findBroadcastExtent(int64_t extent, int64_t other);
/// `shape` as messages show it: `[2, ?]`.
std::string describeShape(llvm::ArrayRef<int64_t> shape);

/// A tensor of `shape` can be addressed in `layout`, which may be null.
mlir::LogicalResult
verifyLayout(llvm::function_ref<mlir::InFlightDiagnostic()> emitError,
             llvm::ArrayRef<int64_t> shape, mlir::Attribute layout);

mlir::LogicalResult verifyElement(mlir::Operation *op, llvm::StringRef name,
                                  mlir::Value tensor, mlir::Type expected);
mlir::LogicalResult verifyIntegers(mlir::Operation *op, llvm::StringRef name,
                                   mlir::Value tensor);
mlir::LogicalResult verifyFloats(mlir::Operation *op, llvm::StringRef name,
                                 mlir::Value tensor);
/// The result of `op` has the element type of its first operand.
mlir::LogicalResult verifyKeepsElement(mlir::Operation *op);

mlir::LogicalResult verifyShape(mlir::Operation *op, llvm::StringRef name,
                                mlir::Value tensor,
                                llvm::ArrayRef<int64_t> expected);
/// `extents` completes the shape of the result.
mlir::LogicalResult verifyExtents(mlir::Operation *op,
                                  mlir::ValueRange extents);
/// `tensor` has an `axis`.
mlir::LogicalResult verifyAxis(mlir::Operation *op, int64_t axis,
                               mlir::Value tensor);
/// The operands of `op` broadcast, and its result has their common shape.
mlir::LogicalResult verifyBroadcastOperands(mlir::Operation *op);
/// `tensor` broadcasts to the shape of the result of `op`.
mlir::LogicalResult verifyBroadcastsToResult(mlir::Operation *op,
                                             llvm::StringRef name,
                                             mlir::Value tensor);
/// The extents of `parameter` divide those of `described`.
mlir::LogicalResult verifyParameter(mlir::Operation *op, llvm::StringRef name,
                                    mlir::Value parameter,
                                    mlir::Value described);
/// `scale` is a parameter of `described`, and holds floats.
mlir::LogicalResult verifyScale(mlir::Operation *op, llvm::StringRef name,
                                mlir::Value scale, mlir::Value described);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_CONSTRAINTS_H
