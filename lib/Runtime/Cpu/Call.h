#ifndef POSTFUSE_RUNTIME_CPU_CALL_H
#define POSTFUSE_RUNTIME_CPU_CALL_H

#include "Runtime/Cpu/Launch/Scratch.h"
#include "Runtime/Cpu/TiledRuns.h"
#include "Runtime/Execution/Backend.h"

namespace postfuse::cpu {

/// The steps of a call, each with its launch. Steps that run one kernel share
/// the launch, and so do calls in which that kernel is the same.
class Call final : public PreparedCall {
public:
  /// `previous` may be null. It has the same constants.
  Call(Machine &machine, std::shared_ptr<const Constants> constants,
       const ResolvedPlan &resolved, const Call *previous);

  size_t workspaceBytes() const override { return workspaceLayout.bytes(); }
  void run(std::byte **buffers, std::byte *workspace) const override;
  double time(std::byte **buffers, std::byte *workspace,
              int calls) const override;

private:
  /// A kernel's launches: one for each layout in which its steps have weights.
  struct Compiled {
    std::shared_ptr<const Kernel> kernel;
    std::vector<std::pair<const PanelLayout *, std::shared_ptr<const Launch>>>
        launches;
  };

  struct LaunchedStep {
    /// Null for a step that runs tile by tile.
    const Launch *launch;
    /// The plan's number for each of the kernel's buffers, or of the run's.
    std::span<const unsigned> buffers;
    std::byte *weights;
    Upcoming upcoming;
    /// The run that this step is the first of, and that it stands for.
    const TiledRun *run;
    size_t scratchBytes;
    int workers = 1;
  };

  LaunchedStep launchStep(Jit &jit, const KernelTable::Use &use);
  void runTiled(const TiledRun &run, const Frame &frame,
                runtime::Profile *profile) const;

  /// `scratchOf` takes a step.
  void runSteps(std::byte **buffers, std::byte *workspace,
                auto scratchOf) const;
  void runGuarded(std::byte **buffers, std::byte *workspace) const;

  std::shared_ptr<Workers> workers;
  std::shared_ptr<const Constants> constants;
  std::shared_ptr<const KernelTable> table;
  /// By kernel of the table.
  std::vector<Compiled> compiled;
  std::vector<TiledRun> runs;
  std::vector<LaunchedStep> steps;
  StepOrder order;
  Arena arena;
  int members = 1;
  std::optional<GuardPages::Side> guardedSide = GuardPages::side();

  ScratchLayout workspaceLayout;
  Region<> temporaries, scratch, team;
  /// The addresses that the step at hand works on.
  Region<std::byte *> operands;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_CALL_H
