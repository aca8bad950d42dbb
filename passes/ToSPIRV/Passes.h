#ifndef POSTFUSE_TOSPIRV_PASSES_H
#define POSTFUSE_TOSPIRV_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

struct Module;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ToSPIRV/Passes.h.inc"

/// Makes `module` ready for Vulkan: adds steps to its plan that pack constant
/// weights once, and fills in the device code of every step. The plan still
/// runs on the CPU. Throws Error.
///
/// `onlyWide` is for tests: all shaders take 64-bit offsets, as they otherwise
/// do only for tensors of gigabytes.
void addDeviceCode(Module &module, mlir::MLIRContext &context,
                   bool onlyWide = false);

} // namespace postfuse

#endif // POSTFUSE_TOSPIRV_PASSES_H
