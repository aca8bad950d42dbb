#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_GROUPLAUNCH_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_GROUPLAUNCH_H

#include "Runtime/Cpu/Launch/Launch.h"
#include "Runtime/Cpu/Launch/PackedWeights.h"
#include "Runtime/Cpu/Schedule/GroupSchedule.h"
#include "Runtime/Cpu/Schedule/Slice.h"

#include <map>

namespace postfuse::cpu {

/// Runs several kernels on one tile after another. Each worker takes whole
/// tiles, and keeps the local buffers of the one at hand in its scratch memory.
class GroupLaunch {
public:
  /// Gives the launch of a kernel for a single worker.
  using Compile = std::function<std::unique_ptr<Launch>(const Kernel &,
                                                        const PanelLayout *)>;

  /// `panels` has an entry for each member, which is null unless its weights
  /// are packed. Those are the same for all tiles.
  GroupLaunch(CodeCache &cache, const Compile &compile, const StepRun &run,
              GroupSchedule schedule,
              std::span<const PanelLayout *const> panels);

  size_t scratchBytes() const { return layout.bytes(); }
  int workers() const { return schedule.workers; }

  /// The first member from `first` on that has packed weights, or else `later`.
  Upcoming findUpcoming(std::span<std::byte *const> weights, Upcoming later,
                        size_t first = 0) const;

  /// `weights` has the packed weights of each member. Unless `seconds` is
  /// empty, the first worker adds to it the time that it spends on each.
  void run(const Frame &frame, std::span<std::byte *const> weights,
           std::span<double> seconds) const;

private:
  struct Member {
    /// Missing for a fill.
    std::optional<Slice> slice;
    /// By the number of rows.
    std::map<int64_t, std::unique_ptr<Launch>> launches;
    /// Present if it has varying weights that serve all tiles of a matrix.
    std::optional<WeightsPacker> packer;
    Region<> panels;
    /// The addresses of the slice's buffers, and the offsets that some hold.
    Region<std::byte *> addresses;
    Region<int64_t> offsets;
  };

  struct Local {
    /// The number of its link.
    size_t link;
    Region<> rows;
    int64_t rowBytes, mostRows;
    /// Gives one row its border.
    std::unique_ptr<Launch> fill;
  };

  /// What one worker is doing.
  struct Task {
    const Frame &frame;
    std::byte *scratch;
    int64_t matrix;
    const GroupSchedule::Tile &tile;
    /// The tile of the same matrix that it has just done, if any.
    const GroupSchedule::Tile *before;
    bool isFirst;

    RowRange rowsOf(size_t member) const {
      return (before ? tile.continued : tile.members)[member];
    }
  };

  void addMember(CodeCache &cache, const Compile &compile, const Kernel &kernel,
                 const PanelLayout *panels);
  void prepareLocal(const Task &task, size_t buffer, const Local &local) const;
  /// Gives whether the weights have moved since the last tile.
  bool locateOperands(const Task &task, size_t member) const;
  void runMember(const Task &task, size_t member, std::byte *weights,
                 Upcoming upcoming) const;

  GroupSchedule schedule;
  ScratchLayout layout;
  std::vector<Member> members;
  /// By buffer.
  std::vector<std::optional<Local>> locals;
  /// The run's buffers as a fill sees them.
  Region<std::byte *> fillAddresses;
  /// What any one launch or packer needs for itself.
  int64_t memberBytes = 0;
  Region<> memberScratch;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_GROUPLAUNCH_H
