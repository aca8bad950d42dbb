#ifndef POSTFUSE_GRAPH_OPS_H
#define POSTFUSE_GRAPH_OPS_H

#include "Graph/ProductAxes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Graph/Dialect.h.inc"
#include "Graph/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Graph/Attributes.h.inc"

#define GET_OP_CLASSES
#include "Graph/Ops.h.inc"

#endif // POSTFUSE_GRAPH_OPS_H
