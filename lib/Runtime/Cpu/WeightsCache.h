// Equal weights are packed once, whether they belong to two steps of a plan or
// to two variants of a model.

#ifndef POSTFUSE_RUNTIME_CPU_WEIGHTSCACHE_H
#define POSTFUSE_RUNTIME_CPU_WEIGHTSCACHE_H

#include "Runtime/Cpu/Launch/PackedWeights.h"

namespace postfuse::cpu {

/// Tells the contents of buffers apart.
using Digest = std::array<uint64_t, 2>;

Digest digestOf(std::span<const std::byte> contents);
/// One that no other call of either function gives.
Digest uniqueDigest();

/// All that decides what packing makes.
struct Packing {
  /// The contraction without its chain, its rows and the strides of its source.
  /// Its buffers are numbered as in `contents`.
  Kernel outline;
  std::vector<Digest> contents;
  unsigned features;

  bool operator==(const Packing &) const = default;
};

/// The weights that some function of this process has packed that way already,
/// or else what `pack` makes. They live as long as they are in use.
std::shared_ptr<const PackedWeights>
findOrPack(const Packing &packing, const std::function<PackedWeights()> &pack);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_WEIGHTSCACHE_H
