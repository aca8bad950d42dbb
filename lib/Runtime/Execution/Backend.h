// What a target implements in order to run plans. Work moves from left to right
// as more becomes known:
//
//   Backend --bind(constants)--> BoundPlan --prepare(symbols)--> PreparedCall
//
// The runtime does the rest for all targets: it validates the plan, checks the
// arguments, caches prepared calls and pools their working memory. Every method
// may be called from many threads at once, and reports failure by throwing
// Error. An object keeps alive whatever it needs of the one that made it.
//
// Memory is passed as a table with an address for each buffer of the plan, by
// number. It holds physical bytes, with no particular alignment. The tensors of
// a call may also lie in the target's DeviceMemory.

#ifndef POSTFUSE_RUNTIME_EXECUTION_BACKEND_H
#define POSTFUSE_RUNTIME_EXECUTION_BACKEND_H

#include "Core/Plan/Module.h"
#include "Core/Plan/Symbols.h"
#include "Runtime/Execution/DeviceMemory.h"
#include "Runtime/Execution/KernelTable.h"
#include "Runtime/Execution/Profile.h"

namespace postfuse {

/// The steps of a call, ready for one set of extents.
class PreparedCall {
public:
  virtual ~PreparedCall() = default;

  /// The host memory that one call needs for itself.
  virtual size_t workspaceBytes() const { return 0; }

  /// Runs the steps and waits. `buffers` holds the varying arguments, the
  /// results and the flags; its other entries are the callee's to overwrite.
  /// `workspace` is aligned to 64 bytes. Bytes of a result that no step writes,
  /// such as the gaps between strided rows, keep their values. It adds each
  /// launch to the thread's profile, if there is one.
  virtual void run(std::byte **buffers, std::byte *workspace) const = 0;

  /// The seconds that `calls` runs in a row take, leaving out transfers. The
  /// contents of the results are unspecified afterwards.
  virtual double time(std::byte **buffers, std::byte *workspace,
                      int calls) const = 0;
};

/// A plan whose constants are in the target's own memory.
class BoundPlan {
public:
  virtual ~BoundPlan() = default;

  /// The symbols meet the plan's requirements and agree with the constants.
  /// `previous` is null, or what this made for the plan that `resolved` shares
  /// kernels with.
  virtual std::unique_ptr<PreparedCall>
  prepare(const ResolvedPlan &resolved, const PreparedCall *previous) const = 0;
};

class Backend {
public:
  virtual ~Backend() = default;

  /// What it runs on, for a report: an instruction set or a device's name.
  virtual std::string describe() const = 0;

  /// The same for a profile, with the limits that can be measured.
  virtual runtime::Hardware hardware() const { return {describe()}; }

  /// Null if its memory is the host's.
  virtual std::shared_ptr<DeviceMemory> deviceMemory() const { return nullptr; }

  /// Takes the constants and runs the steps that run once. `buffers` holds the
  /// literals, the constant arguments and the flags that those steps may raise,
  /// and is null elsewhere; the caller may free those arguments afterwards.
  /// `symbols` settle the footprint of each constant buffer and all sizes in
  /// the steps that run once.
  virtual std::unique_ptr<BoundPlan>
  bind(std::shared_ptr<const Module> module,
       std::span<const std::byte *const> buffers,
       const BoundSymbols &symbols) = 0;
};

} // namespace postfuse

#endif // POSTFUSE_RUNTIME_EXECUTION_BACKEND_H
