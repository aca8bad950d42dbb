#ifndef POSTFUSE_CANONICALIZE_DEQUANTIZATION_H
#define POSTFUSE_CANONICALIZE_DEQUANTIZATION_H

#include "Analysis/RangeAnalysis.h"

namespace postfuse::canonicalize {

/// A parameter, and the shape that it has to be given. It may be absent.
struct Parameter {
  explicit operator bool() const { return static_cast<bool>(tensor); }

  mlir::Value tensor;
  llvm::SmallVector<int64_t> shape;
};

/// A tensor as `(stored - zeroPoint) * scale`, with `stored` reshaped to it.
/// The arithmetic is that of a reorder if the tensor holds floats, and is exact
/// if it holds integers. With no parameters it is a mere widening.
struct Dequantization {
  mlir::Value stored;
  Parameter zeroPoint;
  Parameter scale;
  /// Whether the value is then rounded to a float narrower than `f32`.
  bool isRounded = false;
  /// If not empty, why the ops only resemble the formula and have to stay.
  llvm::StringRef obstacle;
};

/// The value of a splat, if it is a whole number that `i32` holds.
std::optional<double> findWholeNumber(mlir::Value tensor);

/// Reads `tensor` as a widening, or as a dequantization of narrow integers or
/// of 8-bit floats. With `modulo32`, values need only be right in their low 32
/// bits.
std::optional<Dequantization>
findDequantization(mlir::Value tensor, bool modulo32, RangeAnalysis &ranges);

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_DEQUANTIZATION_H
