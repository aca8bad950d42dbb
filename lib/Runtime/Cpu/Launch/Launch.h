#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_LAUNCH_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_LAUNCH_H

#include "Runtime/Cpu/Launch/Workers.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace postfuse::cpu {

class Launch;

/// A launch that is about to read packed weights, which are fetched ahead.
struct Upcoming {
  const Launch *launch = nullptr;
  const std::byte *weights = nullptr;
  /// Its number for the first of the workers at hand.
  int firstWorker = 0;
};

/// What a launch works on.
struct Frame {
  /// The address of each buffer, by its number in the kernel.
  std::byte *const *buffers = nullptr;
  /// Launch::scratchBytes() for each worker, aligned to 64 bytes.
  std::byte *scratch = nullptr;
  Workers *workers = nullptr;
  /// The panels of a contraction whose weights are packed.
  std::byte *weights = nullptr;
  Upcoming upcoming;
  /// Asks a contraction to take its panels from the last to the first. If a
  /// loop does so every other time, it starts with those that are still in the
  /// cache.
  bool isReversed = false;
};

/// A kernel in machine code, for one set of extents. Many threads may run one
/// launch at once, each with its own frame.
class Launch {
public:
  virtual ~Launch() = default;

  /// The working memory that one worker needs: a multiple of 64 bytes. Only
  /// that of a sort grows with the tensors.
  virtual size_t scratchBytes() const = 0;

  /// The most workers that it keeps busy.
  virtual int workers() const = 0;

  /// The part of the packed `weights` that `worker` starts with.
  virtual std::span<const std::byte> firstWeights(const std::byte *weights,
                                                  int worker) const {
    return {};
  }

  /// Allocates nothing and throws nothing. It sets the floating-point modes
  /// that it needs on each thread, and restores them.
  virtual void run(const Frame &frame) const = 0;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_LAUNCH_H
