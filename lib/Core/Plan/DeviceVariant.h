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
  /// Whether it computes in f64.
  bool doubles = false;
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

/// How a shader can share a long sum, or any other reduction, among workgroups.
/// The reduced extent is cut into parts, and each tile of the grid gets a
/// workgroup for each part.
///
/// With one part there is one dispatch. With more, there is a dispatch for each
/// round. In a round, a workgroup combines the partial results that the earlier
/// rounds left in scratch memory, in a fixed order, and then walks its own part
/// and leaves its own.
struct Split {
  Size extent;
  /// About as much as a workgroup walks in the time that a dispatch costs. All
  /// parts but the last are a multiple of this.
  int64_t leastLength = 1;
  /// Bounds the rounding error of a sum, and the iterations of a loop.
  int64_t mostLength = 1;
  /// The workgroups that fill a device.
  int64_t groupsWanted = 0;
  /// The most parts that can be combined within `loopLimit`.
  int64_t mostPartsInLoopLimit = 1;
  int64_t scratchBytesPerGroup = 0;
  /// The rounds that walk the parts.
  uint32_t passes = 1;
  /// Whether another round follows, with only the first workgroup of each tile.
  bool hasFinalRound = true;

  /// Lavapipe silently ends an invocation's loops after so many iterations in
  /// all.
  static constexpr int64_t loopLimit = 65535;

  /// The length of a part, where `extent` is `total` and the grid has `tiles`.
  /// It does not depend on the device, so neither does the order of a sum.
  int64_t partLength(int64_t total, int64_t tiles) const;
  bool operator==(const Split &) const = default;
};

/// How often the whole grid is dispatched, for work that has to be done in
/// order. There is at least one round.
struct Rounds {
  Size extent;
  /// Each round covers this much more of the extent. If it is 0, the first
  /// covers two, and each further one twice as much as the one before.
  int64_t step = 0;
  /// The memory that a round leaves for the next.
  Size scratchBytes;
  bool operator==(const Rounds &) const = default;
};

/// A 64-bit number that a shader is given.
struct ShaderParameter {
  enum class Kind : uint8_t {
    Buffer, ///< The device address of the plan's buffer number `index`.
    Symbol, ///< The value of symbol number `index`.
    Tables, ///< The device address of the variant's tables.
    // The others are for a variant with a Split or with Rounds.
    Scratch,    ///< The device address of its scratch memory.
    Parts,      ///< The number of parts, at least 1.
    PartLength, ///< The length of all parts but the last.
    Round,      ///< The number of this dispatch, from 0.
  };
  static constexpr Kind lastKind = Kind::Round;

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
  std::optional<Split> split;
  std::optional<Rounds> rounds;
  /// It also does the work of so many steps right before its own, which are
  /// then left out. What they store, only it reads, and it needs no memory.
  uint32_t absorbedSteps = 0;
  bool operator==(const DeviceVariant &) const = default;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_DEVICEVARIANT_H
