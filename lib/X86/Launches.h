// The launch of each kind of kernel. Its loops that are not reduced have at
// least one index, and its cleared bytes are somebody else's to clear.

#ifndef POSTFUSE_X86_LAUNCHES_H
#define POSTFUSE_X86_LAUNCHES_H

#include "X86/Jit.h"

namespace postfuse::x86 {

std::unique_ptr<Launch> compileMap(CodeCache &cache, const Kernel &kernel,
                                   int workers);

std::unique_ptr<Launch> compileReduce(CodeCache &cache, const Kernel &kernel,
                                      int workers);

std::unique_ptr<Launch>
compileContraction(CodeCache &cache, const Kernel &kernel, int workers,
                   std::shared_ptr<const PackedWeights> weights);

} // namespace postfuse::x86

#endif // POSTFUSE_X86_LAUNCHES_H
