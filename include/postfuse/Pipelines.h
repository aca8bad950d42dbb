// The stages of postfuse, for a host compiler's pass manager:
//
//   addImportPasses            linalg, TOSA, tensor, arith -> graph dialect
//   addCanonicalizePasses      -> named activations and folded scales; optional
//     (the host's passes on the graph dialect go here)
//   addRuntimeCallPasses       -> calls of libpostfuse, which runs the kernels
//     or addFusionPasses       -> one postfuse.chain for each kernel
//        addToLinalgPasses     -> linalg, for the host's own back end
//   addToLLVMPasses            upstream dialects -> LLVM dialect
//
// Each takes a pass manager on `builtin.module`, and leaves alone the ops that
// are not its business.

#ifndef POSTFUSE_PIPELINES_H
#define POSTFUSE_PIPELINES_H

#include "llvm/Support/LogicalResult.h"

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace postfuse {

struct FusionOptions {
  /// Rewrites may change how floats are rounded.
  bool fastMath = false;
  /// Shifts become linears without a proof that their input is in range.
  bool forceShiftToLinear = false;
  /// Work on constants alone stays apart, so that it can be done once.
  bool foldConstants = true;
};

struct RuntimeCallOptions {
  /// The kernels run on a Vulkan device, and not on the CPU.
  bool onVulkan = false;
  /// The most threads for one call; 0 for all the cores.
  unsigned threads = 0;
  /// Rewrites may change how floats are rounded.
  bool fastMath = false;
  /// Work on constants alone is done once, and not in each call.
  bool foldConstants = true;
};

/// `--postfuse-import`.
void addImportPasses(mlir::OpPassManager &modulePm);

/// `--postfuse-canonicalize`, for a pass that would rather match one canonical
/// form. The stages that fuse run it themselves.
void addCanonicalizePasses(mlir::OpPassManager &modulePm,
                           const FusionOptions &options = {});

/// `--postfuse-canonicalize` and `--postfuse-fuse`.
void addFusionPasses(mlir::OpPassManager &modulePm,
                     const FusionOptions &options = {});

/// `--postfuse-to-linalg`.
void addToLinalgPasses(mlir::OpPassManager &modulePm);

/// `--postfuse-to-runtime-calls`, which fuses what it compiles.
void addRuntimeCallPasses(mlir::OpPassManager &modulePm,
                          const RuntimeCallOptions &options = {});

/// Upstream's bufferization and lowering to plain loops, for a host that has
/// none of its own. It finds passes by name, so it fails unless
/// `mlir::registerAllPasses` has been called.
llvm::LogicalResult addToLLVMPasses(mlir::OpPassManager &modulePm);

} // namespace postfuse

#endif // POSTFUSE_PIPELINES_H
