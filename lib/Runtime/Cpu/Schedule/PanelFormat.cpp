#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

/// Whether the depth falls into a few runs of whole units.
static bool hasSegments(const Term &depth, int64_t extent,
                        const PanelFormat &format) {
  // The taps of a 7x7x7 window.
  constexpr int mostSegments = 343;
  int64_t index = 0;
  for (int count = 0; index < extent && count < mostSegments; ++count) {
    const Run run = depth.runAt(index, extent - index);
    if (run.offset == outside || run.stride != 1 ||
        run.length % format.unitDepth() != 0)
      return false;
    index += run.length;
  }
  return index == extent && extent > 0;
}

std::optional<int64_t> PanelFormat::findPitchInPlace(const Product &product,
                                                     int lanes) const {
  // The code has the pitch in its displacements, several times over.
  constexpr int64_t mostPitch = 1 << 20;
  const TileOperand weights = product.weights(Product::Weights);
  if (unitDepth() != 1 || !isFloat(stored) || weights.type != stored ||
      weights.outer.isGuarded() || !weights.rows.isLinear() ||
      weights.columns != Term(1) || product.columns.extent % lanes != 0 ||
      weights.rows.at(1) < 1 || weights.rows.at(1) > mostPitch)
    return std::nullopt;
  return weights.rows.at(1);
}

SourceAccess PanelFormat::accessTo(const Product &product) const {
  const Term &depth = product.depth.terms[Product::Source];
  const Term &rows = product.rows.terms[Product::Source];
  if (quantizesSource || product.accesses[Product::Source].type != source ||
      product.batch.terms[Product::Source].isGuarded() || rows.isGuarded() ||
      !hasSegments(depth, product.depth.extent, *this))
    return SourceAccess::Packed;
  if (depth.isLinear() && rows.isLinear())
    return SourceAccess::Strided;
  return groupDepth == 0 ? SourceAccess::Indirect : SourceAccess::Packed;
}

} // namespace postfuse::cpu
