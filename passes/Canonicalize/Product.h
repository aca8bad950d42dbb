#ifndef POSTFUSE_CANONICALIZE_PRODUCT_H
#define POSTFUSE_CANONICALIZE_PRODUCT_H

#include "Graph/Ops.h"

#include <array>
#include <string>

namespace postfuse::canonicalize {

/// The source or the weights of an inner product, with its parameters.
struct ProductOperand {
  llvm::StringRef name;
  mlir::Value values;
  mlir::Value scale;
  mlir::Value zeroPoint;
  std::string letters;
};

/// An inner product taken apart, so that a rule is written once for both
/// operands and can try a change before it makes it.
struct Product {
  explicit Product(graph::InnerProductOp op);

  /// Builds the op that this describes.
  mlir::Value create(mlir::ImplicitLocOpBuilder &builder) const;

  bool isSummed(char letter) const {
    return resultLetters.find(letter) == std::string::npos;
  }

  bool hasScales() const { return operands[0].scale || operands[1].scale; }

  /// Whether a parameter of `operand` with `shape` varies along a summed axis.
  bool variesAlongSum(const ProductOperand &operand,
                      llvm::ArrayRef<int64_t> shape) const;
  /// Whether the sum is taken in integers.
  bool sumsIntegers() const;
  /// The type of the sum, if it is taken in integers.
  mlir::Type integerSumType() const;
  /// The number of terms in each sum, if it is static.
  std::optional<int64_t> depth() const;

  /// The source and the weights.
  std::array<ProductOperand, 2> operands;
  mlir::Value bias;
  mlir::RankedTensorType resultType;
  std::string resultLetters;
};

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_PRODUCT_H
