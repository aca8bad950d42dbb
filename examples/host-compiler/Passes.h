#ifndef HOST_COMPILER_PASSES_H
#define HOST_COMPILER_PASSES_H

#include "mlir/Pass/Pass.h"

/// A pass that keeps each ReLU's result at or below `cap`, as a model does that
/// is about to be quantized.
std::unique_ptr<mlir::Pass> createCapActivationsPass(float cap);

/// A pass that fuses, but leaves the input of each cap in memory, where a
/// profiler can see how often the cap is reached.
std::unique_ptr<mlir::Pass> createFuseAroundCapsPass();

#endif // HOST_COMPILER_PASSES_H
