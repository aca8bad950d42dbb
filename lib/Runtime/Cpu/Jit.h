#ifndef POSTFUSE_RUNTIME_CPU_JIT_H
#define POSTFUSE_RUNTIME_CPU_JIT_H

#include "Runtime/Cpu/Launch/GroupLaunch.h"

namespace postfuse::cpu {

/// Turns kernels into launches. All sizes in a kernel must be constant. Kernels
/// that differ only in their extents share most of their machine code, which
/// lives as long as a launch uses it. Thread-safe.
class Jit {
public:
  /// `workers` is the count of the Workers that launches will be given.
  Jit(const Target &target, int workers) : code(target), workerCount(workers) {}

  const Target &target() const { return code.target(); }

  /// Copies the weights of a contraction, with their scales and zero points,
  /// into the order in which its launches read them. The result serves every
  /// resolution of the kernel in which those are the same, and whose source
  /// uses no loop that this one's does not.
  PackedWeights pack(const Kernel &contraction, std::byte *const *buffers,
                     Workers &workers);

  /// With `panels`, the launch reads Frame::weights in place of their buffers.
  /// Without, a contraction packs them block by block in each run.
  std::unique_ptr<Launch> compile(const Kernel &kernel,
                                  const PanelLayout *panels = nullptr) {
    return compileFor(workerCount, kernel, panels);
  }

  /// One launch for kernels that run one after the other.
  std::unique_ptr<Launch> compile(std::span<const Kernel> kernels);

  /// The same for kernels that run tile by tile, with the panels of each.
  std::unique_ptr<GroupLaunch>
  compile(const StepRun &run, const GroupSchedule &schedule,
          std::span<const PanelLayout *const> panels);

private:
  std::unique_ptr<Launch> compileFor(int workers, const Kernel &kernel,
                                     const PanelLayout *panels);
  /// The launches that together run the loops of a kernel that stores
  /// something.
  std::vector<std::unique_ptr<Launch>>
  compileLoops(int workers, const Kernel &kernel, const PanelLayout *panels);

  CodeCache code;
  int workerCount;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_JIT_H
