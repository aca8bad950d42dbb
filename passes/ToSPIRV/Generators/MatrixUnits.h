#ifndef POSTFUSE_TOSPIRV_GENERATORS_MATRIXUNITS_H
#define POSTFUSE_TOSPIRV_GENERATORS_MATRIXUNITS_H

#include "Core/Plan/Kernel.h"
#include "ToSPIRV/Emitter/Shader.h"

#include <array>

namespace postfuse::shader {

/// A kind of matrix unit. SPIR-V fixes its shape when a shader is compiled, so
/// a module has variants for each of these.
struct MatrixUnit {
  MatrixShape shape;
  unsigned subgroupSize;
  /// Whether a subgroup is one vector of a processor. It then needs no barrier
  /// of its own, and lavapipe would take one for the whole workgroup's.
  bool isInLockstep = false;
};

inline constexpr auto matrixUnits = std::to_array<MatrixUnit>({
    // NVIDIA, and AMD from RDNA 3 on.
    {{ElementType::F16, 16, 16, 16}, 32},
    {{ElementType::BF16, 16, 16, 16}, 32},
    // NVIDIA.
    {{ElementType::S8, 16, 16, 32}, 32},
    // AMD.
    {{ElementType::S8, 16, 16, 16}, 32},
    // Intel from Xe2 on.
    {{ElementType::F16, 8, 16, 16}, 16},
    {{ElementType::BF16, 8, 16, 16}, 16},
    {{ElementType::S8, 8, 16, 32}, 16},
    // Intel's first Arc.
    {{ElementType::F16, 8, 8, 16}, 8},
    {{ElementType::S8, 8, 8, 32}, 8},
    // Lavapipe.
    {{ElementType::F16, 8, 8, 8}, 8, true},
    {{ElementType::S8, 8, 8, 8}, 8, true},
});

/// The type in which matrix units can take both factors without a loss.
std::optional<ElementType> matrixType(const Contraction &contraction);

Type fragmentType(const MatrixShape &shape, Fragment::Role role);

/// The widest cells of shared memory at which all fragments of `shape` start.
unsigned cellWordsOf(const MatrixShape &shape);

/// Such as `matrix_16x16x16`.
std::string nameOf(std::string_view stem, const MatrixUnit &unit);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_MATRIXUNITS_H
