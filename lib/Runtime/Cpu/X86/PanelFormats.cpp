// Which dot instruction serves which types, and how it wants its weights.

#include "Runtime/Cpu/X86/Features.h"

#include <numeric>

namespace postfuse::cpu {
namespace {

using enum ElementType;

/// A block of the depth holds whole groups, so groups are no deeper than this.
constexpr int64_t maxGroupDepth = 256;

/// Sums that are spread take all of the depth in one block.
constexpr int64_t mostSpreadDepth = 8192;

/// Without VNNI, Dot::Bytes adds each two products in 16 bits and saturates.
/// That is exact for weights of 7 bits: signed ones of up to this magnitude,
/// and unsigned ones of up to twice that.
constexpr int narrowRadius = 64;

bool fitsInWord(ElementType type) { return bitWidth(type) <= 8 || type == S16; }

PanelFormat chooseForIntegers(ElementType source, ElementType weights,
                              const Target &target) {
  const ElementType stored = weights == Bool ? U8 : weights;
  if (!fitsInWord(source) || !fitsInWord(weights))
    return {Dot::Dwords, S32, stored};
  if (bitWidth(source) > 8 || bitWidth(stored) > (hasVnni(target) ? 8 : 4))
    return {Dot::Words, S16, stored};

  // The weights change sign, since they are packed anyway. Unsigned 4-bit
  // values pass for either sign.
  const ElementType bytes = isSignedInteger(source) ? S8 : U8;
  if (stored == S4)
    return {Dot::Bytes, bytes, U4, 8};
  if (stored == bytes)
    return {Dot::Bytes, bytes, bytes == S8 ? U8 : S8, bytes == S8 ? 128 : -128};
  return {Dot::Bytes, bytes, stored};
}

/// The greatest multiple of `step`, up to `most`, that divides `depth`.
std::optional<int64_t> findGroupDepth(int64_t depth, int64_t step,
                                      int64_t most) {
  for (int64_t group = most; group > 0; group -= step)
    if (depth % group == 0)
      return group;
  return std::nullopt;
}

/// The format for integer weights by a source that is quantized, if one fits.
/// The parameters change at multiples of `granule`, or never if that is 0.
std::optional<PanelFormat> chooseForBlocks(const Contraction &contraction,
                                           int64_t depth, int64_t granule,
                                           const Target &target) {
  // Without VNNI, a block of bytes is summed in 16 bits. Where the weights have
  // no groups, a block is short enough to keep an outlier's harm local.
  constexpr int64_t shortBlock = 32, ownBlock = 64, leastBlock = 16;
  const std::optional<Access> &zeroPoint = contraction.weightsZeroPoint;
  if (depth == 0 || (zeroPoint && (isFloat(zeroPoint->type) ||
                                   bitWidth(zeroPoint->type) > 8)))
    return std::nullopt;
  PanelFormat format = chooseForIntegers(S8, contraction.weights.type, target);
  int64_t most = granule ? BlockHeader::maxDepth : ownBlock;
  if (format.dot == Dot::Bytes && !hasVnni(target))
    most = shortBlock;
  const std::optional<int64_t> block =
      findGroupDepth(std::gcd(depth, granule), leastBlock, most);
  if (!block)
    return std::nullopt;
  format.hasZeroPoint = zeroPoint.has_value();
  format.hasScale = contraction.weightsScale.has_value();
  format.groupDepth = *block;
  format.quantizesSource = true;
  return format;
}

PanelFormat chooseForFloats(const Contraction &contraction,
                            const Product &product, const Target &target) {
  const ElementType weights = contraction.weights.type;
  const bool mayRound = contraction.precision == Precision::BF16;
  if (hasBf16(target) &&
      ((contraction.source.type == BF16 && weights == BF16) ||
       (mayRound && bitWidth(weights) >= 16)))
    return {Dot::BF16, BF16, BF16};
  const PanelFormat converted{Dot::F32, F32, F32};
  // Without an instruction for it, bf16 still halves the weights to be read.
  if (mayRound && weights == F32)
    return {Dot::F32, F32, BF16};
  if (!isFloat(weights) && (bitWidth(weights) > 8 || weights == Bool))
    return converted;

  const int64_t granule =
      std::gcd(product.depth.terms[Product::ZeroPoint].granule(),
               product.depth.terms[Product::Scale].granule());
  if (contraction.precision == Precision::Int8 && !isFloat(weights))
    if (const std::optional<PanelFormat> format =
            chooseForBlocks(contraction, product.depth.extent, granule, target))
      return *format;

  PanelFormat format{Dot::F32, F32, weights};
  format.hasZeroPoint = contraction.weightsZeroPoint.has_value();
  format.hasScale = contraction.weightsScale.has_value();
  format.dequantizedType = contraction.dequantizedType;
  if (granule == 0)
    return format;
  // Shallower groups would be mostly parameters.
  constexpr int64_t minGroupDepth = 8;
  for (int64_t depth = maxGroupDepth; depth >= minGroupDepth; --depth)
    if (granule % depth == 0 && depth % format.unitDepth() == 0) {
      format.groupDepth = depth;
      return format;
    }
  return converted;
}

} // namespace

PanelFormat choosePanelFormat(const Contraction &contraction,
                              const Product &product, const Target &target) {
  PanelFormat format =
      contraction.accumulator == ScalarType::F32
          ? chooseForFloats(contraction, product, target)
          : chooseForIntegers(contraction.source.type, contraction.weights.type,
                              target);
  // Panels of even widths leave no last one too narrow for the multipliers.
  constexpr int64_t evenUnit = 16;
  const int64_t columns = std::max<int64_t>(product.columns.extent, 1);
  const int64_t panels = ceilDiv(columns, maxPanelColumns);
  format.columns = roundUp(ceilDiv(columns, panels),
                           panels == 1 ? target.lanes() : evenUnit);
  return format;
}

PanelFormat spreadPanelFormat(const PanelFormat &general,
                              const Product &product, int64_t run,
                              const Target &target) {
  const int64_t columns = product.columns.extent, depth = product.depth.extent;
  if (general.needsDecoding() || general.quantizesSource ||
      general.parameterRows() != 0 || columns == 0 ||
      columns > maxPanelColumns || depth > mostSpreadDepth)
    return general;
  // In multiply-adds, for one row. Some processors broadcast only one vector of
  // 512 bits from memory while they multiply two.
  const auto costOf = [&](const PanelFormat &format) {
    constexpr int foldCost = 5;
    const int vectors = format.vectorsFor(columns, target.lanes());
    int64_t cost = ceilDiv(depth, format.stepDepth()) *
                   std::max(vectors, hasAvx512(target) ? 2 : 1);
    for (int spread = format.spread; spread > 1; spread /= 2)
      cost += foldCost * ceilDiv(vectors * spread, 2 * format.spread);
    return cost;
  };
  PanelFormat best = general;
  for (const int spread : {2, 4}) {
    PanelFormat format = general;
    format.spread = spread;
    format.columns = roundUp(columns, target.lanes() / spread);
    if (target.fitsRegisters(target.tileRows,
                             format.vectorsFor(columns, target.lanes())) &&
        run % format.stepDepth() == 0 && costOf(format) < 0.9 * costOf(best))
      best = format;
  }
  return best;
}

std::optional<PanelFormat> narrowPanelFormat(const PanelFormat &general,
                                             const Contraction &contraction,
                                             const Target &target) {
  const ElementType stored = general.stored;
  const int64_t columns = general.columns;
  if (hasVnni(target) || general.dot != Dot::Words || bitWidth(stored) != 8 ||
      general.quantizesSource || bitWidth(contraction.source.type) > 8)
    return std::nullopt;
  if (isSignedInteger(contraction.source.type))
    return {{Dot::Bytes, S8, U8, stored == S8 ? narrowRadius : 0, columns}};
  return {{Dot::Bytes, U8, S8, stored == U8 ? -narrowRadius : 0, columns}};
}

bool isNarrow(const PanelFormat &narrow, std::span<const std::byte> units) {
  const uint8_t toUnsigned = narrow.stored == S8 ? narrowRadius : 0;
  uint8_t greatest = 0;
  for (const std::byte weight : units)
    greatest = std::max<uint8_t>(greatest, uint8_t(weight) + toUnsigned);
  return greatest <= 2 * narrowRadius;
}

} // namespace postfuse::cpu
