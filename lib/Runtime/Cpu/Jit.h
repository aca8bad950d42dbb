#ifndef POSTFUSE_RUNTIME_CPU_JIT_H
#define POSTFUSE_RUNTIME_CPU_JIT_H

#include "Core/Plan/Kernel.h"
#include "Runtime/Cpu/Workers.h"
#include "Runtime/Cpu/X86/Target.h"

#include <cstddef>
#include <memory>

namespace postfuse::cpu {

class CodeCache;
class Launch;
class PackedWeights;

/// What a launch works on.
struct Frame {
  /// The address of each buffer, by its number in the plan.
  std::byte *const *buffers = nullptr;
  /// Launch::scratchBytes() for each worker, aligned to 64 bytes.
  std::byte *scratch = nullptr;
  Workers *workers = nullptr;
  /// The next launch that has packed weights, if any. They are fetched ahead.
  const Launch *upcoming = nullptr;
};

/// A kernel in machine code, for one set of extents. Many threads may run one
/// launch at once, each with its own frame.
class Launch {
public:
  virtual ~Launch() = default;

  /// The working memory that one worker needs: a multiple of 64 bytes that does
  /// not grow with the tensors.
  virtual size_t scratchBytes() const = 0;

  /// The most workers that it keeps busy.
  virtual int workers() const = 0;

  /// The packed weights that `worker` starts with; null if there are none.
  virtual const std::byte *firstWeights(int worker) const { return nullptr; }

  /// Allocates nothing and throws nothing. It sets the floating-point modes
  /// that it needs on each thread, and restores them.
  virtual void run(const Frame &frame) const = 0;
};

/// Turns kernels into launches. All sizes in a kernel must be constant. Kernels
/// that differ only in their extents share most of their machine code, which
/// lives as long as a launch uses it. Thread-safe.
class Jit {
public:
  /// `workers` is the count of the Workers that launches will be given.
  Jit(const Target &target, int workers);
  ~Jit();

  /// Whether pack() would not make large weights much larger, as it does if
  /// they have very few columns or odd groups.
  bool isWorthPacking(const Kernel &contraction) const;

  /// Copies the weights of a contraction, with their scales and zero points,
  /// into the order in which its launches read them. The result serves every
  /// resolution of the kernel in which those are the same, and whose source
  /// uses no loop that this one's does not.
  std::shared_ptr<const PackedWeights>
  pack(const Kernel &contraction, std::byte *const *buffers, Workers &workers);

  /// With `weights`, the launch never touches the buffers that were packed.
  /// Without, a contraction packs them block by block in each run.
  std::unique_ptr<Launch>
  compile(const Kernel &kernel,
          std::shared_ptr<const PackedWeights> weights = nullptr);

private:
  std::unique_ptr<CodeCache> code;
  int workerCount;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_JIT_H
