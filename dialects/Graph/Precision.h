#ifndef POSTFUSE_GRAPH_PRECISION_H
#define POSTFUSE_GRAPH_PRECISION_H

#include "Core/Plan/Precision.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace postfuse::graph {

/// The name of a Precision on a product. It is discardable, since a rewrite
/// that drops it only makes the result more accurate.
inline constexpr llvm::StringLiteral precisionAttrName = "postfuse.precision";

/// The precision that `op` names, or else `fallback`.
inline Precision precisionOf(mlir::Operation *op,
                             Precision fallback = Precision::Full) {
  auto name = op->getAttrOfType<mlir::StringAttr>(precisionAttrName);
  return name ? parsePrecision(name.getValue()) : fallback;
}

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_PRECISION_H
