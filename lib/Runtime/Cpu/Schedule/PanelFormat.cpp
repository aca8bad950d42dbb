#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

bool PanelFormat::readsInPlace(const Product &product) const {
  const Term &depth = product.depth.terms[Product::Source];
  return product.accesses[Product::Source].type == source && depth.isLinear() &&
         depth.at(1) == 1 && product.depth.extent % unitDepth() == 0 &&
         product.rows.terms[Product::Source].isLinear() &&
         !product.batch.terms[Product::Source].isGuarded();
}

} // namespace postfuse::cpu
