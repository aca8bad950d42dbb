#ifndef POSTFUSE_TOSPIRV_EMITTER_SHADER_H
#define POSTFUSE_TOSPIRV_EMITTER_SHADER_H

#include "Core/Plan/DeviceVariant.h"
#include "ToSPIRV/Builder/Builder.h"

#include <map>

namespace postfuse::shader {

/// The widest access to memory.
inline constexpr int accessBits = 128;
inline constexpr int wordBits = 32;
inline constexpr int wordsPerAccess = accessBits / wordBits;

/// The size of a workgroup, and its shared memory, that all desktop devices
/// have. The last variant of each kernel stays within them.
inline constexpr int portableInvocations = 256;
inline constexpr int portableSharedBytes = 32 << 10;

/// The assumptions that a variant gives up, so that it runs at more extents.
struct Generality {
  /// Symbolic sizes are not assumed to be multiples of anything.
  bool unaligned = false;
  /// Indices and offsets take 64 bits.
  bool wide = false;
};

/// A builder that also writes down what the runtime has to know of the shader:
/// its parameters, its grid, and what it needs and assumes.
class Shader : public Builder {
public:
  Shader(mlir::MLIRContext &context, Generality generality)
      : Builder(context), generality(generality) {}

  /// A number in the type of indices and offsets.
  Value index(const Size &size);
  /// The device address of a buffer of the plan.
  Value buffer(unsigned number);
  /// `table[position]`, as I64. Any position is safe.
  Value lookUp(const std::vector<int64_t> &table, const Value &position);

  /// `value`, which the driver cannot take for a constant if it is an F32.
  /// Lavapipe folds `x + 0`, `x * 0` and `0 / x` whatever the float controls
  /// say, and so loses a NaN or the sign of a zero.
  Value hide(const Value &value);
  /// The integer `value`, whose origin the driver cannot see.
  Value hideInteger(const Value &value);

  /// The largest power of two up to `limit` that divides all `sizes`. It may
  /// assume so of those that are symbolic.
  unsigned commonDivisor(std::span<const Size> sizes, unsigned limit);
  void assumeAtMost(const Size &size, int64_t bound);

  /// Gives each combination of tiles to a workgroup of `invocations`, the first
  /// axis varying fastest. `body` gets the first index of each of its tiles.
  /// If `variant.split` is set, there is a workgroup for each Part of a tile.
  /// It is dropped if there can never be more than one.
  void launch(unsigned invocations, std::vector<GridAxis> grid,
              const std::function<void(const Values &)> &body);
  unsigned invocations() const { return variant.needs.invocations; }
  /// The number of this invocation in its workgroup.
  const Value &invocation() const { return localIndex; }

  /// For a variant with Rounds: the number of this one, and the address of the
  /// scratch memory.
  Value round() { return smallParameter(ShaderParameter::Kind::Round); }
  Value scratch() { return address({ShaderParameter::Kind::Scratch}); }

  /// All of the result but its code.
  DeviceVariant variant;

private:
  friend class Part;

  /// As an I64, an I32 and an Address.
  Value parameter(ShaderParameter wanted);
  Value smallParameter(ShaderParameter::Kind kind);
  Value address(ShaderParameter wanted);
  void assume(const Assumption &assumption);

  Generality generality;
  Value localIndex;
  /// The tiles of the grid, and this workgroup's tile and part.
  Value tileCount;
  Value tileIndex;
  Value partIndex;
  std::optional<Value> hiddenZero;
  Values parameters;
  std::map<std::vector<int64_t>, int64_t> tableStarts;
};

/// Whether `size` is a multiple of `step` whatever the symbols are.
bool isMultiple(const Size &size, int64_t step);

/// A guess at `size`, to choose a schedule by.
int64_t typical(const Size &size);

/// The smallest power of two that covers `count`, within the bounds.
unsigned powerOfTwoFor(int64_t count, unsigned least, unsigned most);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_SHADER_H
