// The reductions of a linalg op that are inner products.

#ifndef POSTFUSE_IMPORT_PRODUCT_H
#define POSTFUSE_IMPORT_PRODUCT_H

#include "Import/Combiner.h"
#include "Import/LoopNest.h"

namespace postfuse::importer {

/// A result that folds terms into the operand `output` over the loops
/// `reduced`.
struct Reduction {
  Combiner combiner;
  int64_t output;
  Loops reduced;
};

/// The two factors that make `reduction` an inner product, or none.
Values matchProduct(const LoopNest &nest, const Reduction &reduction);

/// The result of `reduction`, which sums the product of `factors`.
mlir::Value translateProduct(BodyEvaluators &evaluators,
                             const Reduction &reduction,
                             mlir::ValueRange factors);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_PRODUCT_H
