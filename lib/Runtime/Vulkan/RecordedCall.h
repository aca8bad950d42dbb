#ifndef POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H
#define POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H

#include "Runtime/Execution/Backend.h"
#include "Runtime/Vulkan/ResidentModule.h"

#include <list>

namespace postfuse::vulkan {

/// A run is one list of commands: copies of the arguments that lie on the host,
/// the steps, and copies of such results. Tensors on the device are used in
/// place. Each run borrows a workspace, so several can overlap.
///
/// Commands are kept to be submitted again. But a shape or a placement may
/// never recur, as those of a growing cache do not. So apart from the first
/// few, each is streamed the first time, which hides the time that recording
/// takes.
class RecordedCall final : public PreparedCall {
public:
  /// The command buffers that it keeps, one for each placement of the tensors
  /// and each workspace. That is enough for a few buffers in rotation.
  static constexpr size_t recordingCapacity = 16;

  RecordedCall(std::shared_ptr<ResidentModule> owner,
               const ResolvedPlan &resolved, bool isFirstShape);

  void run(std::byte **buffers, std::byte *workspace) const override;
  double time(std::byte **buffers, std::byte *workspace,
              int calls) const override;

private:
  /// An argument that varies, a result or a flag.
  struct Tensor {
    unsigned buffer = 0;
    int64_t bytes = 0;
    /// The directions in which it is copied, if it lies on the host.
    bool goesIn = false;
    bool goesOut = false;
  };

  /// All that the addresses in a command buffer depend on.
  struct Placement {
    /// By tensor.
    std::vector<DeviceBuffers::Location> locations;
    uint64_t workspaceVersion = 0;
    bool isProfiled = false;
    bool operator==(const Placement &) const = default;
  };

  class Run;

  /// The commands are null until they are kept.
  using Recording = std::pair<Placement, std::shared_ptr<const Commands>>;
  struct Sighting {
    std::shared_ptr<const Commands> commands;
    /// Whether new ones would be worth keeping.
    bool mayRecur = false;
  };

  /// Notes that a run has `placement`.
  Sighting sight(const Placement &placement) const;
  void keep(const Placement &placement,
            std::shared_ptr<const Commands> commands) const;

  std::shared_ptr<ResidentModule> resident;
  Steps steps;
  StepOrder order;
  Arena arena;
  std::vector<Tensor> tensors;

  bool isFirstShape;
  /// Whether the host has to wait in the middle of a run, which cannot be kept.
  mutable std::atomic<bool> needsHost = false;
  mutable std::mutex recordingsMutex;
  /// The most recently used comes first.
  mutable std::list<Recording> recordings;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H
