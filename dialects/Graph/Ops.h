#ifndef POSTFUSE_GRAPH_OPS_H
#define POSTFUSE_GRAPH_OPS_H

#include "Graph/Extents.h"
#include "Graph/ProductAxes.h"
#include "Graph/WindowAxis.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Graph/Dialect.h.inc"
#include "Graph/Enums.h.inc"
#include "Graph/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Graph/Attributes.h.inc"

namespace postfuse::graph {

/// Checks the rank, the size and the layout of each tensor that `op` uses or
/// defines, and that no two elements of a result share memory.
mlir::LogicalResult verifyAddressableTensors(mlir::Operation *op);

template <typename Op>
struct AddressableTensors : mlir::OpTrait::TraitBase<Op, AddressableTensors> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyAddressableTensors(op);
  }
};

} // namespace postfuse::graph

#define GET_OP_CLASSES
#include "Graph/Ops.h.inc"

#endif // POSTFUSE_GRAPH_OPS_H
