#ifndef POSTFUSE_IMPORT_STATISTICS_H
#define POSTFUSE_IMPORT_STATISTICS_H

namespace mlir {
class Operation;
} // namespace mlir

namespace postfuse::importer {

/// Makes each mean, softmax and norm of narrow floats in `root` compute in
/// `f32` and round once.
///
///     div(x, sqrt(sum(square(x)))) in f16
///       -> cast(div(y, sqrt(sum(square(y))))), with y = cast(x) in f32
void widenStatistics(mlir::Operation *root);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_STATISTICS_H
