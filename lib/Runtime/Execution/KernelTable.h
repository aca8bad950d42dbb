// The layers of a model repeat, so its hundreds of steps run a few dozen
// distinct kernels, each on buffers of its own. All work for a new shape is
// done once for each of those, and only if it uses a symbol that has changed.

#ifndef POSTFUSE_RUNTIME_EXECUTION_KERNELTABLE_H
#define POSTFUSE_RUNTIME_EXECUTION_KERNELTABLE_H

#include "Core/Plan/Arena.h"
#include "Core/Plan/StepOrder.h"
#include "Core/Plan/StepRuns.h"

namespace postfuse {

/// What the steps of a call have in common. None of it depends on a shape.
struct KernelTable {
  explicit KernelTable(const Plan &plan);

  struct Entry {
    /// It numbers its buffers from 0, in the order in which it names them.
    Kernel kernel;
    /// For each of those, a buffer of the plan that has its size in all uses.
    std::vector<unsigned> buffersLike;
    /// Those on which the kernel or the size of one of its buffers depends.
    std::vector<unsigned> symbols;
    /// Its kind, and the location of its first step.
    std::string name;
  };

  struct Use {
    unsigned step;
    unsigned kernel;
    /// The plan's number for each of the kernel's buffers.
    std::vector<unsigned> buffers;
  };

  std::vector<Entry> kernels;
  /// The steps that run in each call, in order.
  std::vector<Use> uses;
  /// For each buffer, the first that has the same size under any symbols.
  std::vector<unsigned> sizedLike;
  std::vector<Lifetime> lifetimes;
  StepRuns runs;
};

/// A plan with numbers for its symbols. Each step stays inside its buffers.
struct ResolvedPlan {
  /// Throws Error if one would not. It shares the kernels that are the same in
  /// `previous`, which may be null.
  ResolvedPlan(const Plan &plan, std::shared_ptr<const KernelTable> table,
               std::vector<int64_t> symbols, const ResolvedPlan *previous);

  std::shared_ptr<const KernelTable> table;
  std::vector<int64_t> symbols;
  std::vector<int64_t> bufferBytes;
  StepOrder order;
  /// By entry of the table.
  std::vector<std::shared_ptr<const Kernel>> kernels;
};

} // namespace postfuse

#endif // POSTFUSE_RUNTIME_EXECUTION_KERNELTABLE_H
