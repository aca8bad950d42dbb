#ifndef POSTFUSE_GRAPH_REIFICATION_H
#define POSTFUSE_GRAPH_REIFICATION_H

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace postfuse::graph {

/// Makes the graph ops implement `ReifyRankedShapedTypeOpInterface`.
void attachShapeReification(mlir::MLIRContext &context);

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_REIFICATION_H
