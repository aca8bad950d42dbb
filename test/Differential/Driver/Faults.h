// Faults for compare.py's --plant-fault. Each makes the first float addition of
// a kernel or a function subtract, in the last form that its code has before it
// runs.

#ifndef POSTFUSE_DIFFERENTIAL_FAULTS_H
#define POSTFUSE_DIFFERENTIAL_FAULTS_H

#include "Core/Plan/Module.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace postfuse::differential {

void plantFaultInPlan(Module &module);
void plantFaultInShaders(Module &module);
void plantFaultInLinalg(mlir::Operation *lowered);

} // namespace postfuse::differential

#endif // POSTFUSE_DIFFERENTIAL_FAULTS_H
