#ifndef POSTFUSE_CORE_PLAN_DEVICEVARIANT_H
#define POSTFUSE_CORE_PLAN_DEVICEVARIANT_H

#include "Core/Index/Size.h"
#include "Core/Scalar/ElementType.h"

#include <limits>

namespace postfuse {

/// A product of cooperative matrices, `rows x depth` by `depth x columns`.
/// Floats are summed in f32 and integers in s32.
struct MatrixShape {
  ElementType type = ElementType::F16;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t depth = 0;
  bool operator==(const MatrixShape &) const = default;
};

/// What a shader needs of a device, beyond what all shaders need.
struct DeviceNeeds {
  uint32_t invocations = 1;
  uint32_t sharedBytes = 0;
  /// 0 if any size will do.
  uint32_t subgroupSize = 0;
  std::optional<MatrixShape> matrix;
  bool operator==(const DeviceNeeds &) const = default;
};

/// What a shader takes for granted about a size that has symbols in it.
struct Assumption {
  Size size;
  int64_t multipleOf = 1;
  int64_t atMost = std::numeric_limits<int64_t>::max();
  bool operator==(const Assumption &) const = default;
};

/// An extent that is dealt out to workgroups, `tile` indices to each.
struct GridAxis {
  Size extent;
  int64_t tile = 1;
  bool operator==(const GridAxis &) const = default;
};

/// A 64-bit number that a shader is given.
struct ShaderParameter {
  enum class Kind : uint8_t {
    Buffer, ///< The device address of the plan's buffer number `index`.
    Symbol, ///< The value of symbol number `index`.
    Tables, ///< The device address of the variant's tables.
  };

  /// The parameters that travel as push constants. One more push constant
  /// follows them, the address of the others, to fill the 128 bytes that every
  /// device has.
  static constexpr unsigned pushed = 15;

  Kind kind = Kind::Buffer;
  unsigned index = 0;
  bool operator==(const ShaderParameter &) const = default;
};

/// One way to run a step on a GPU. The runtime takes the first of a step's
/// variants whose needs the device meets and whose assumptions hold.
struct DeviceVariant {
  std::string name;
  /// SPIR-V, with a compute entry point called `main`.
  std::vector<uint32_t> words;
  DeviceNeeds needs;
  std::vector<Assumption> assumptions;
  /// It takes a workgroup for each combination of tiles. They are numbered row
  /// by row through a dispatch of any width, and those left over do nothing.
  std::vector<GridAxis> grid;
  std::vector<ShaderParameter> parameters;
  /// The tables of the step's index maps, end to end.
  std::vector<int64_t> tables;
  bool operator==(const DeviceVariant &) const = default;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_DEVICEVARIANT_H
