#ifndef POSTFUSE_RUNTIME_EXECUTION_FUNCTION_H
#define POSTFUSE_RUNTIME_EXECUTION_FUNCTION_H

#include "Core/Support/Fork.h"
#include "Runtime/Execution/Specialization.h"

#include <atomic>
#include <list>

namespace postfuse::runtime {

/// A module on a target, with its constants bound. Many threads may call it at
/// once. Methods take a tensor for each argument of the signature, read only
/// those that concern them, and throw Error for one that does not fit.
///
/// A call acquires a context, which holds working memory and remembers the
/// specialization that it last ran. If that serves again, the call takes no
/// lock. If another in the cache does, it still allocates nothing.
class Function {
public:
  /// The specializations that the cache keeps; the least recently used goes.
  static constexpr size_t cacheCapacity = 64;

  /// The plan of `module` is valid. The function keeps only those of its
  /// literals that calls read, and no pointer to the arguments.
  Function(const std::shared_ptr<const Module> &module, Backend &backend,
           std::span<const DLTensor> arguments);
  Function(const Function &) = delete;
  Function &operator=(const Function &) = delete;
  ~Function();

  /// The plan, without the contents of its literals.
  const Plan &signature() const { return basis.plan; }

  /// Where its tensors may lie besides the host; null on the CPU.
  const std::shared_ptr<DeviceMemory> &deviceMemory() const { return device; }

  /// Generates the code for a run on `arguments`. Of their data, it reads only
  /// what gives an extent or an offset.
  void prepare(std::span<const DLTensor> arguments) const;

  /// The host memory that a run on `arguments` needs besides its tensors.
  size_t workspaceBytes(std::span<const DLTensor> arguments) const;

  void run(std::span<const DLTensor> arguments,
           std::span<const DLTensor> results) const;

  /// The seconds that `calls` runs take, without checks and transfers. The
  /// thread has no profile.
  double time(std::span<const DLTensor> arguments,
              std::span<const DLTensor> results, int calls) const;

  /// The form of result `index` in a run on `arguments`.
  std::shared_ptr<const TensorForm>
  resultForm(std::span<const DLTensor> arguments, size_t index) const;

  /// Writes the extents of each result of such a run into its `shape`.
  void writeResultShapes(std::span<const DLTensor> arguments,
                         std::span<const DLTensor> results) const;

private:
  struct Context;
  struct Release {
    void operator()(Context *context) const;
  };
  using Lease = std::unique_ptr<Context, Release>;
  using SharedSpecialization = std::shared_ptr<const Specialization>;

  /// A context that is ready for `arguments`.
  Lease acquire(std::span<const DLTensor> arguments,
                const DLTensor *results = nullptr) const;
  /// The same, with the addresses of all tensors entered.
  Lease acquire(std::span<const DLTensor> arguments,
                std::span<const DLTensor> results) const;
  Context *takeContext() const;
  Context *addContext() const;
  void retarget(Context &context, const DLTensor *arguments,
                const DLTensor *results) const;
  SharedSpecialization findCached(const DLTensor *arguments,
                                  const DLTensor *results) const;
  SharedSpecialization specialize(const DLTensor *arguments,
                                  const DLTensor *results,
                                  const Specialization *previous) const;

  /// Its plan is without the contents of its literals.
  Specialization::Basis basis;
  /// By argument; empty for those that vary.
  std::vector<Extents> constantExtents;
  Observations constantObservations;
  std::shared_ptr<DeviceMemory> device;
  std::shared_ptr<const Hardware> hardware;

  /// A list that only grows, to the most calls that ever ran at once.
  mutable std::atomic<Context *> contexts = nullptr;
  mutable ForkSafeMutex cacheMutex;
  /// The most recently used comes first.
  mutable std::list<SharedSpecialization> cache;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_FUNCTION_H
