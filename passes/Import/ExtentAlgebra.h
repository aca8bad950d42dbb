// Exporters spell one extent in many ways, such as `n * 8 * n / (n * 8)`. As
// polynomials in the dynamic extents, those are equal.

#ifndef POSTFUSE_IMPORT_EXTENTALGEBRA_H
#define POSTFUSE_IMPORT_EXTENTALGEBRA_H

#include "Analysis/SymbolicSizes.h"

#include "mlir/IR/OpDefinition.h"

#include <map>

namespace postfuse::importer {

/// Proves facts about integers that follow from extents and constants alone,
/// and takes their arithmetic not to overflow. It remembers its answers, so no
/// op may be erased while it lives.
class ExtentAlgebra {
public:
  /// Nothing, if `integer` depends on anything else.
  std::optional<Size> sizeOf(mlir::OpFoldResult integer);

  bool areEqual(mlir::OpFoldResult lhs, mlir::OpFoldResult rhs);
  /// Whether `lhs + margin <= rhs` is proved.
  bool isAtMost(mlir::OpFoldResult lhs, mlir::OpFoldResult rhs,
                int64_t margin = 0);

  /// The number that `index` is, or else the first value in its scope that was
  /// seen here and equals it, which may be `index` itself.
  mlir::OpFoldResult simplify(mlir::Value index);

private:
  std::optional<Size> compute(mlir::Value integer);

  SymbolicSizes sizes;
  llvm::DenseMap<mlir::Value, std::optional<Size>> known;
  /// The indices that were seen, by the text of their polynomial.
  std::map<std::string, llvm::SmallVector<mlir::Value, 1>> spellings;
};

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_EXTENTALGEBRA_H
