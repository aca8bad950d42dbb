#ifndef POSTFUSE_CANONICALIZE_POLYNOMIAL_H
#define POSTFUSE_CANONICALIZE_POLYNOMIAL_H

#include "mlir/IR/Value.h"

#include <map>
#include <optional>

namespace postfuse::canonicalize {

/// The powers of `x` and of `gate` in a term.
struct Powers {
  int x = 0;
  int gate = 0;

  auto operator<=>(const Powers &) const = default;
};

/// The coefficient of each term. All the ways to associate a formula, and to
/// spell its constants, have one polynomial.
using Polynomial = std::map<Powers, double>;

/// Multiplies out the float arithmetic that computes `value` from `x`, `gate`
/// and splats. There is no result if it uses anything else, is longer than any
/// activation's formula, or has terms that could cancel or that are scaled far
/// on the way. `gate` may be null.
std::optional<Polynomial> expandPolynomial(mlir::Value value, mlir::Value x,
                                           mlir::Value gate = {});

/// The values that `expandPolynomial` could meet under `value`, which is the
/// first of them. Splats are left out.
llvm::SmallVector<mlir::Value> collectSubexpressions(mlir::Value value);

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_POLYNOMIAL_H
