#ifndef HOST_COMPILER_CAPACTIVATIONS_H
#define HOST_COMPILER_CAPACTIVATIONS_H

#include "mlir/Pass/Pass.h"

/// A pass that keeps each ReLU's result at or below `cap`, as a model does that
/// is about to be quantized.
std::unique_ptr<mlir::Pass> createCapActivationsPass(float cap);

#endif // HOST_COMPILER_CAPACTIVATIONS_H
