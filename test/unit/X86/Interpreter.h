#ifndef POSTFUSE_TEST_X86_INTERPRETER_H
#define POSTFUSE_TEST_X86_INTERPRETER_H

#include "Core/Plan/Kernel.h"

#include <functional>

namespace postfuse::cpu::test {

using Bytes = std::vector<std::byte>;
using Index = std::vector<int64_t>;

/// Calls `visit` with `index` set to each value of the axes `[first, last)`.
void forEachIndex(const Index &extents, size_t first, size_t last, Index &index,
                  const std::function<void()> &visit);

/// An element as its carrier.
uint64_t readElement(const std::byte *buffer, ElementType type, int64_t offset);
void writeElement(std::byte *buffer, ElementType type, int64_t offset,
                  uint64_t bits);

/// Runs `kernel` as its definition reads, one index at a time.
void interpret(const Kernel &kernel, std::vector<Bytes> &buffers);

} // namespace postfuse::cpu::test

#endif // POSTFUSE_TEST_X86_INTERPRETER_H
