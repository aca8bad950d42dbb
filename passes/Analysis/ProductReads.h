#ifndef POSTFUSE_ANALYSIS_PRODUCTREADS_H
#define POSTFUSE_ANALYSIS_PRODUCTREADS_H

#include "Analysis/Placement.h"

namespace postfuse {

/// A load, and the type that a contraction takes its bits for.
struct Read {
  const Node *load = nullptr;
  ElementType type = ElementType::F32;
};

/// What a contraction reads from memory, as in Contraction, and the parameters
/// that are left for its program. Those that are absent are null.
struct ProductReads {
  Read source;
  Read weights;
  std::optional<Read> weightsScale;
  std::optional<Read> weightsZeroPoint;
  ElementType dequantizedType = ElementType::F32;

  struct AfterSum {
    const Node *sourceZeroPoint = nullptr;
    const Node *weightsZeroPoint = nullptr;
    const Node *sourceScale = nullptr;
    const Node *weightsScale = nullptr;
    const Node *bias = nullptr;
  } afterSum;
};

/// Follows the operands of the inner product of `node` back to memory, through
/// views, bitcasts, exact widenings and a dequantization of the weights.
/// Declines if anything else is on the way.
Legal<ProductReads> findProductReads(const Node &node);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_PRODUCTREADS_H
