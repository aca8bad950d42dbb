#ifndef POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H
#define POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H

#include "Runtime/Execution/Backend.h"
#include "Runtime/Vulkan/Groups.h"
#include "Runtime/Vulkan/ResidentModule.h"

#include <list>

namespace postfuse::vulkan {

/// A run is one submission: copies of the arguments that lie on the host, the
/// steps, and copies of such results. Tensors on the device are used in place.
/// There is one set of temporaries, so calls run one at a time.
class RecordedCall final : public PreparedCall {
public:
  /// The command buffers that it keeps, one for each placement of the
  /// tensors. That is enough for a few buffers in rotation.
  static constexpr size_t recordingCapacity = 8;

  RecordedCall(std::shared_ptr<ResidentModule> owner,
               const ResolvedPlan &resolved);

  size_t heldBytes() const override { return held; }
  void run(std::byte **buffers, std::byte *workspace) const override;
  double time(std::byte **buffers, std::byte *workspace,
              int calls) const override;

private:
  /// An argument that varies, or a result.
  struct Tensor {
    unsigned buffer = 0;
    int64_t bytes = 0;
    /// The directions in which it is copied, if it lies on the host.
    bool goesIn = false;
    bool goesOut = false;
    /// Its copies in staging memory and on the device. They are allocated by
    /// the first call that has it on the host.
    Region staged = {};
    Region copy = {};
  };

  struct Recording {
    std::vector<DeviceBuffers::Location> locations;
    Commands commands;
    bool isProfiled = runtime::Profile::current() != nullptr;
  };

  /// Sets `locations`, and stages the tensors that go in from the host.
  void receive(std::byte *const *buffers) const;
  void allocateCopies() const;
  bool isOnHost(size_t tensor) const { return !locations[tensor].allocation; }
  /// The memory of all buffers under `locations`, by number.
  std::vector<Region> placeBuffers() const;
  void recordCopiesIn(Commands &commands) const;
  void recordCopiesOut(Commands &commands) const;
  /// The whole run under `locations`.
  const Commands &findCommands() const;

  std::shared_ptr<ResidentModule> resident;
  Steps steps;
  /// By buffer: the constants and the temporaries.
  std::vector<Region> fixed;
  size_t held = 0;

  /// Guards what follows, and the contents of the temporaries.
  mutable std::mutex mutex;
  mutable std::vector<Tensor> tensors;
  /// By tensor, in the current call.
  mutable std::vector<DeviceBuffers::Location> locations;
  /// The most recently used comes first.
  mutable std::list<Recording> recordings;
  /// Takes the place of those if the plan has groups.
  mutable std::optional<GroupRecorder> groups;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_RECORDEDCALL_H
