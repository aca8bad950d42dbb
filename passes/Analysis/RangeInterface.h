#ifndef POSTFUSE_ANALYSIS_RANGEINTERFACE_H
#define POSTFUSE_ANALYSIS_RANGEINTERFACE_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace postfuse {

/// Makes the graph ops implement `InferIntRangeInterface`, with the rules that
/// our own rewrites use.
void registerRangeInterface(mlir::DialectRegistry &registry);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_RANGEINTERFACE_H
