#ifndef POSTFUSE_KERNEL_OPS_H
#define POSTFUSE_KERNEL_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Kernel/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Kernel/Attributes.h.inc"

#define GET_OP_CLASSES
#include "Kernel/Ops.h.inc"

#endif // POSTFUSE_KERNEL_OPS_H
