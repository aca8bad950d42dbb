// Facts about the functions that `eltwise` and `binary` name.

#ifndef POSTFUSE_GRAPH_FUNCTIONS_H
#define POSTFUSE_GRAPH_FUNCTIONS_H

#include "Graph/Ops.h"

namespace postfuse::graph {

/// How many of `alpha` and `beta`, in that order, `algorithm` reads.
constexpr int coefficientCount(Algorithm algorithm) {
  switch (algorithm) {
  case Algorithm::Relu:
  case Algorithm::Elu:
  case Algorithm::Swish:
  case Algorithm::SoftRelu:
    return 1;
  case Algorithm::Linear:
  case Algorithm::Clip:
  case Algorithm::ClipV2:
  case Algorithm::HardSigmoid:
  case Algorithm::HardSwish:
  case Algorithm::Pow:
    return 2;
  default:
    return 0;
  }
}

constexpr bool isComparison(BinaryKind kind) {
  return kind >= BinaryKind::Eq && kind <= BinaryKind::Ge;
}

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_FUNCTIONS_H
