// Upstream's readers, verifiers and passes assume much about their input, and
// crash on some that is malformed. The guard makes an error of that.

#ifndef POSTFUSE_COMPILER_DRIVER_CRASHGUARD_H
#define POSTFUSE_COMPILER_DRIVER_CRASHGUARD_H

#include "Core/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace postfuse {

inline constexpr const char *crashReason =
    "expected well-formed MLIR, got a damaged or malformed source on which "
    "MLIR crashed";

/// Thrown after a crash. The destructors of the guarded code have not run, so
/// what that was changing must be neither used nor destroyed.
class Crash : public Error {
public:
  using Error::Error;
};

/// Runs `action`, which works on the source `name`. Throws Crash if it faults
/// or aborts on this thread.
void guardAgainstCrashes(std::string_view name,
                         llvm::function_ref<void()> action);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_CRASHGUARD_H
