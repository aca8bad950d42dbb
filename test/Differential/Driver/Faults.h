// Faults for compare.py's --plant-fault, each in the last form that the code
// has before it runs. Shaders and linalg take only the first.
//
//   addition  the first float addition of a kernel or a function subtracts
//   window    the taps of a window all read the same place
//   loop      a loop does not hand on what it carries
//   update    the part goes to the start of the tensor
//   scan      a running sum is a running maximum
//   scatter   an update replaces what it should be added to
//   sort      all keys of a line are its first
//   tiles     a tiled run computes only its first matrix
//   border    a tiled run leaves out the padding of its tiles

#ifndef POSTFUSE_DIFFERENTIAL_FAULTS_H
#define POSTFUSE_DIFFERENTIAL_FAULTS_H

#include "Core/Plan/Module.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace postfuse::differential {

/// A fault of tiled runs lasts until the next call. An empty name plants none.
void plantFaultInPlan(Module &module, std::string_view fault);
void plantFaultInShaders(Module &module);
void plantFaultInLinalg(mlir::Operation *lowered);

} // namespace postfuse::differential

#endif // POSTFUSE_DIFFERENTIAL_FAULTS_H
