#ifndef POSTFUSE_COMPILER_REFERENCE_FRAME_H
#define POSTFUSE_COMPILER_REFERENCE_FRAME_H

#include "Compiler/Reference/Arrays.h"
#include "Compiler/Reference/Interpreter.h"

#include "mlir/IR/ValueRange.h"

namespace postfuse::reference {

/// What the values of a running function hold. What checks a shape here throws
/// Error; the verifier has seen only the static extents.
class Frame {
public:
  /// If it is set, the arrays get error bounds.
  std::optional<ErrorModel> errorModel;

  /// Checks that `array` suits the type of `tensor`, and keeps it for its uses.
  void define(mlir::Value tensor, Array array);
  void define(mlir::Value scalar, mlir::Attribute value);
  /// Makes `tensor` hold `array`, and gives what it held.
  Array exchange(mlir::Value tensor, Array array);
  /// Notes that one use of `value` is over.
  void release(mlir::Value value);

  const Array &operator[](mlir::Value tensor) const;
  mlir::Attribute scalar(mlir::Value value) const;
  int64_t index(mlir::Value value) const;

  /// The shape of `result`, with `extents` for its dynamic extents.
  Shape shapeOf(mlir::Value result, mlir::ValueRange extents) const;
  /// Whether `axis` of `tensor` repeats to meet any extent.
  static bool repeats(mlir::Value tensor, size_t axis);
  /// The shape that `tensors` broadcast to.
  Shape broadcastShape(mlir::ValueRange tensors) const;

  // Each of these gives the checked array, or null for an absent operand.
  const Array *withShape(mlir::Value tensor, const Shape &shape) const;
  const Array *broadcastTo(mlir::Value tensor, const Shape &whole) const;
  const Array *parameterOf(mlir::Value parameter, const Shape &whole) const;

private:
  struct Tensor {
    Array array;
    unsigned usesLeft = 0;
  };

  llvm::DenseMap<mlir::Value, Tensor> tensors;
  llvm::DenseMap<mlir::Value, mlir::Attribute> scalars;
};

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_FRAME_H
