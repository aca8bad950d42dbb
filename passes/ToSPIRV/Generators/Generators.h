#ifndef POSTFUSE_TOSPIRV_GENERATORS_GENERATORS_H
#define POSTFUSE_TOSPIRV_GENERATORS_GENERATORS_H

#include "Core/Plan/Kernel.h"
#include "ToSPIRV/Emitter/Shader.h"

namespace postfuse::shader {

/// Writes one variant of a kernel, which has to outlive it, and names it.
using Generator = std::function<void(Shader &)>;
/// The best first. The last runs on every device, at all extents.
using Generators = std::vector<Generator>;

Generators mapGenerators(const Kernel &kernel);
Generators reduceGenerators(const Kernel &kernel);
/// For scans, scatters and sorts.
Generators lineGenerators(const Kernel &kernel);
/// For sorts that store few places. None runs at all extents.
Generators selectGenerators(const Kernel &kernel);

// For contractions. The first two give none where they do not apply.
Generators fewRowsGenerators(const Kernel &kernel);
Generators matrixGenerators(const Kernel &kernel);
Generators tiledGenerators(const Kernel &kernel);

/// Generates all variants of `kernel`, in the order in which the runtime tries
/// them, and hands each to `take` to be finished. With `onlyWide` they are
/// those of a kernel that is too large for 32-bit offsets, whatever its size.
void generateVariants(const Kernel &kernel, mlir::MLIRContext &context,
                      const std::function<void(Shader &)> &take,
                      bool onlyWide = false);

/// The same for `generators` that do the work of several `kernels`. At extents
/// beyond 32 bits there is none.
void generateFusedVariants(const Generators &generators,
                           std::span<Kernel *const> kernels,
                           mlir::MLIRContext &context,
                           const std::function<void(Shader &)> &take);

/// Joins `stem` and `extents` as in `tiled_64x64`.
std::string variantName(std::string_view stem,
                        std::initializer_list<unsigned> extents);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_GENERATORS_H
