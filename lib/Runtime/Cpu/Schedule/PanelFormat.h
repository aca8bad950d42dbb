#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_PANELFORMAT_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_PANELFORMAT_H

#include "Runtime/Cpu/Schedule/ProductLoops.h"

namespace postfuse::cpu {

/// The widest panel: four vectors of AVX-512, or a cache line of 8-bit outputs.
inline constexpr int64_t maxPanelColumns = 64;

/// The instruction that multiplies and accumulates. In each 32-bit lane it
/// takes one *step* of the depth.
enum class Dot : uint8_t {
  F32,    ///< One f32.
  BF16,   ///< Two bf16.
  Bytes,  ///< Four bytes, unsigned on one side and signed on the other.
  Words,  ///< Two s16.
  Dwords, ///< One s32.
};

/// How microkernels reach the source of a product.
enum class SourceAccess : uint8_t {
  /// Where it lies, with evenly spaced rows of consecutive elements.
  Strided,
  /// Where it lies, through a table of rows and a list of segments. That is how
  /// a convolution reads its windows.
  Indirect,
  /// In a copy that is made block by block.
  Packed,
};

/// A part of the depth that is consecutive in each row of an indirect source.
struct Segment {
  /// In bytes, from the row's address.
  int64_t offset;
  int64_t steps;
};

/// Neighbouring rows of an indirect source that are evenly spaced.
struct Bundle {
  int rows = 1;
  int32_t pitchBytes = 0;
};

/// What comes before each block of a quantized source.
///
/// The integer sums of a block start from the bits of `pivot`, whose last place
/// is 1. Read as a float, a sum `s` is then `pivot + s`, so one multiply-add
/// both converts and scales it.
struct BlockHeader {
  static constexpr float pivot = 0x1.8p23F;
  /// Any deeper, and a sum of 8-bit products could reach the pivot's exponent.
  static constexpr int64_t maxDepth = 128;

  /// The pivot, less what a common zero point adds to each sum.
  uint32_t start;
  float scale;
  /// `-pivot * scale`.
  float shift;
  /// The sum of the block's elements, scaled.
  float total;
};

/// How packed weights lie in memory, and what they are multiplied with.
///
/// A *panel* holds up to 64 columns over the whole depth, as a sequence of
/// *units*. A unit has, for one column after the other, the weights of one
/// step, or eight 4-bit weights. Weights keep their width and are widened in
/// registers. The zero points and scales of each group follow the units, as
/// rows of f32, or of bf16 if the source is quantized.
struct PanelFormat {
  Dot dot;
  /// What the source is converted to.
  ElementType source;
  ElementType stored;
  /// Added to each weight, to give it the sign that Dot::Bytes needs.
  int offset = 0;
  int64_t columns;

  bool hasZeroPoint = false, hasScale = false;
  ElementType dequantizedType = ElementType::F32;
  /// The depth that shares its parameters, in whole units; 0 for all of it.
  int64_t groupDepth = 0;
  /// A zero point that all weights have, and that so needs no rows.
  int commonZeroPoint = 0;
  /// Whether each group of a float source becomes a block of s8. Its products
  /// are summed as integers, and those sums are scaled and added as floats.
  bool quantizesSource = false;
  /// The neighbouring lanes over which each column is spread. They take its
  /// products in turns, and are added up at the end. So a few columns fill
  /// whole vectors, and one load of the source serves more of them.
  int spread = 1;

  bool sumsFloats() const {
    return dot == Dot::F32 || dot == Dot::BF16 || quantizesSource;
  }
  /// The bytes of a row of the source that one step takes.
  int stepBytes() const { return 4 * spread; }
  int stepDepth() const {
    if (dot == Dot::Bytes)
      return 4 * spread;
    return (dot == Dot::BF16 || dot == Dot::Words ? 2 : 1) * spread;
  }
  /// The vectors that hold the sums of `width` columns.
  int vectorsFor(int64_t width, int lanes) const {
    return ceilDiv(width * spread, lanes);
  }
  int unitDepth() const { return bitWidth(stored) == 4 ? 8 : stepDepth(); }
  int stepsPerUnit() const { return unitDepth() / stepDepth(); }
  int parameterRows() const { return hasZeroPoint + hasScale; }
  /// Whether the dot instruction cannot take the weights as they are stored.
  bool needsDecoding() const { return bitWidth(stored) != bitWidth(source); }
  /// The same weights once they are decoded, `width` columns to a panel.
  PanelFormat decoded(int64_t width) const {
    if (!quantizesSource)
      return {dot, source, source, 0, width};
    PanelFormat plain = *this;
    plain.stored = source;
    plain.columns = width;
    return plain;
  }
  SourceAccess accessTo(const Product &product) const;
  bool isPlainF32() const { return stored == ElementType::F32 && spread == 1; }
  /// If weights that are not packed can be read where they lie, as one wide
  /// panel, the elements from each of its rows to the next.
  std::optional<int64_t> findPitchInPlace(const Product &product,
                                          int lanes) const;

  /// The bytes that `depth` elements of a row of the source are packed in.
  int64_t sourceBytes(int64_t depth) const {
    return byteSize(source, depth) +
           (quantizesSource ? depth / groupDepth * sizeof(BlockHeader) : 0);
  }
  /// The bytes of one column of one unit.
  int columnBytes() const { return byteSize(stored, unitDepth()); }
  /// The bytes of the units that cover `depth`.
  int64_t unitBytes(int64_t depth) const {
    return roundUp(depth, unitDepth()) * bitWidth(stored) / 8 * columns;
  }
  ElementType parameterType() const {
    return quantizesSource ? ElementType::BF16 : ElementType::F32;
  }
  /// The elements in a row of parameters. Those that scale sums serve the
  /// decoded weights too, so they do not depend on the columns.
  int64_t parameterPitch() const {
    return quantizesSource ? maxPanelColumns : columns;
  }
  int64_t groupBytes() const {
    return byteSize(parameterType(), parameterRows() * parameterPitch());
  }
  /// Where the parameters for `depth` start, after the first ones.
  int64_t parameterOffset(int64_t depth) const {
    return groupDepth ? depth / groupDepth * groupBytes() : 0;
  }
  int64_t parameterBytes(int64_t depth) const {
    return (groupDepth ? ceilDiv(depth, groupDepth) : 1) * groupBytes();
  }

  bool operator==(const PanelFormat &) const = default;
};

/// The parts of a panel, or of a range of its depth.
struct Panel {
  std::byte *units;
  std::byte *parameters;
  /// For each column, the sum of its weights as an I32.
  std::byte *sums;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_PANELFORMAT_H
