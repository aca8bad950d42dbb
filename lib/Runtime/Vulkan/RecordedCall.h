#ifndef POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H
#define POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H

#include "Runtime/Execution/Backend.h"
#include "Runtime/Vulkan/ResidentModule.h"

#include <list>

namespace postfuse::vulkan {

/// A run is one submission: copies of the arguments that lie on the host, the
/// steps, and copies of such results. Tensors on the device are used in place.
/// Each run borrows a workspace, so several can overlap.
class RecordedCall final : public PreparedCall {
public:
  /// The command buffers that it keeps, one for each placement of the tensors
  /// and each workspace. That is enough for a few buffers in rotation.
  static constexpr size_t recordingCapacity = 16;

  RecordedCall(std::shared_ptr<ResidentModule> owner,
               const ResolvedPlan &resolved);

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

  /// Null if there is none.
  std::shared_ptr<const Commands> findRecording(const Placement &wanted) const;
  void keepRecording(Placement placement,
                     std::shared_ptr<const Commands> commands) const;

  std::shared_ptr<ResidentModule> resident;
  Steps steps;
  StepOrder order;
  Arena arena;
  std::vector<Tensor> tensors;

  mutable std::mutex recordingsMutex;
  /// The most recently used comes first.
  mutable std::list<std::pair<Placement, std::shared_ptr<const Commands>>>
      recordings;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H
