// The layers of a model repeat, and a new shape seldom changes the shader of
// any step. So it only works out a Choice for each distinct kernel, and shares
// its Launches with the other shapes that chose the same.

#ifndef POSTFUSE_RUNTIME_VULKAN_LAUNCHES_H
#define POSTFUSE_RUNTIME_VULKAN_LAUNCHES_H

#include "Core/Plan/Arena.h"
#include "Runtime/Vulkan/Pipelines.h"

#include <set>

namespace postfuse::vulkan {

/// How the steps of one kind run.
struct Choice {
  /// Among the variants of each.
  size_t variant = 0;
  bool isEmpty = false;
  bool operator==(const Choice &) const = default;
};

/// A buffer that a launch uses.
struct Operand {
  unsigned buffer = 0;
  bool isWritten = false;
  /// If it is that of one of the kernel's stores, the number of that.
  std::optional<unsigned> store;
};

struct Launch {
  /// Null if a later launch absorbs it.
  const Kernel *kernel = nullptr;
  const DeviceVariant *variant = nullptr;
  /// Null if nothing is dispatched.
  const Pipeline *pipeline = nullptr;
  std::vector<Operand> operands;
  unsigned kind = 0;
  /// Its number in the plan; nothing for a step that runs once.
  std::optional<unsigned> step;
  bool isPlainCopy = false;
};

class StepKinds;

/// A launch for each step, given a choice for each kind.
class Launches {
public:
  Launches(const StepKinds &kinds, std::vector<Choice> choices);

  std::vector<Choice> choices;
  std::vector<Launch> all;
  /// Those of the plan, as they are where a shader absorbs other steps.
  std::vector<Lifetime> lifetimes;
  /// The buffers that a shader reads on behalf of a step that it absorbs.
  std::set<unsigned> readLate;

private:
  /// Has the last launch take the place of those that its variant absorbs.
  void absorbEarlier();
  void adjustLifetimes();

  /// The buffers that only absorbed steps store to.
  std::set<unsigned> unstored;
};

/// The steps of a module that run once, or else those of each call, sorted into
/// kinds. Steps of one kind differ only in their buffers. Thread-safe.
class StepKinds {
public:
  /// `module` and `pipelines` have to outlive this.
  StepKinds(const Module &module, Pipelines &pipelines, bool once);

  std::shared_ptr<const Launches> launchesFor(std::vector<Choice> choices);

  struct Member {
    /// Its number in the plan.
    unsigned step;
    unsigned kind;
  };

  const Module &module;
  Pipelines &pipelines;
  /// In order.
  std::vector<Member> members;
  /// By kind, its first step.
  std::vector<unsigned> firsts;
  std::vector<Lifetime> lifetimes;

private:
  std::mutex mutex;
  std::vector<std::weak_ptr<const Launches>> inUse;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_LAUNCHES_H
