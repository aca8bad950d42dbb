#include "Runtime/Cpu/Launch/GroupLaunch.h"

#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Launch/Parallel.h"

#include <chrono>

namespace postfuse::cpu {

GroupLaunch::GroupLaunch(CodeCache &cache, const Compile &compile,
                         const StepRun &run, GroupSchedule chosen,
                         std::span<const PanelLayout *const> panels)
    : schedule(std::move(chosen)), locals(run.buffers.size()),
      fillAddresses(layout.reserve<std::byte *>(run.buffers.size())) {
  members.reserve(run.kernels.size());
  for (const Kernel &kernel : run.kernels)
    addMember(cache, compile, kernel, panels[members.size()]);

  for (size_t index = 0; index < schedule.cut.links.size(); ++index) {
    const TileCut::Link &link = schedule.cut.links[index];
    if (!run.buffers[link.buffer].isLocal)
      continue;
    int64_t rows = 0;
    for (const GroupSchedule::Tile &tile : schedule.tiles)
      rows = std::max(rows, tile.links[index].count());
    const int64_t elements = rows * link.rowStride.constant();
    Local &local = locals[link.buffer].emplace(
        Local{index, layout.reserve(byteSize(link.type, elements))});
    if (!link.fill)
      continue;
    local.fill = compile(fillFirst(run.kernels[*link.fill], elements), nullptr);
    memberBytes = std::max<int64_t>(memberBytes, local.fill->scratchBytes());
  }
  memberScratch = layout.reserve(memberBytes);
}

void GroupLaunch::addMember(CodeCache &cache, const Compile &compile,
                            const Kernel &kernel, const PanelLayout *panels) {
  const size_t number = members.size();
  Member &member = members.emplace_back();
  const auto [axis, isFill] = schedule.cut.members[number];
  if (isFill)
    return;
  const Slice &slice = member.slice.emplace(kernel, axis);
  member.addresses = layout.reserve<std::byte *>(slice.operands().size());
  member.offsets = layout.reserve<int64_t>(slice.operands().size());

  const auto movesWithRows = [&](const Access *weights) {
    return weights->map.uses(schedule.cut.members[number].axis);
  };
  if (kernel.contraction && !panels && schedule.tiles.size() > 1 &&
      std::ranges::none_of(weightsOf(*kernel.contraction), movesWithRows)) {
    const Kernel whole = slice.withRows(kernel.loops[axis].constant());
    if (isWorthPacking(whole, cache.target())) {
      const WeightsPacker &packer = member.packer.emplace(cache, whole);
      member.panels = layout.reserve(packer.bytes());
      memberBytes = std::max(memberBytes, packer.scratchBytes());
      panels = &packer.layout();
    }
  }
  for (const GroupSchedule::Tile &tile : schedule.tiles) {
    const int64_t rows = tile.members[number].count();
    if (rows <= 0 || member.launches.contains(rows))
      continue;
    const auto &launch = member.launches[rows] =
        compile(slice.withRows(rows), panels);
    memberBytes = std::max<int64_t>(memberBytes, launch->scratchBytes());
  }
}

/// The border to the left and right of the rows lasts from tile to tile. That
/// above and below does not.
void GroupLaunch::fillBorders(const Task &task) const {
  std::byte **addresses = fillAddresses.in(task.scratch);
  for (size_t buffer = 0; buffer < locals.size(); ++buffer) {
    const std::optional<Local> &local = locals[buffer];
    if (!local || !local->fill)
      continue;
    const unsigned writer = schedule.cut.links[local->link].writer;
    if (!task.isFirst && task.tile.links[local->link].count() ==
                             task.tile.members[writer].count())
      continue;
    std::copy_n(task.frame.buffers, locals.size(), addresses);
    addresses[buffer] = local->rows.in(task.scratch);
    local->fill->run(
        {addresses, memberScratch.in(task.scratch), task.frame.workers});
  }
}

bool GroupLaunch::locateOperands(const Task &task, size_t number) const {
  const Member &member = members[number];
  std::byte **addresses = member.addresses.in(task.scratch);
  int64_t *offsets = member.offsets.in(task.scratch);
  const std::vector<Slice::Operand> &operands = member.slice->operands();
  bool haveMoved = false;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Slice::Operand &operand = operands[index];
    int64_t offset = member.slice->offsetOf(operand, task.matrix,
                                            task.tile.members[number].begin);
    haveMoved |= operand.isWeights && offsets[index] != offset;
    offsets[index] = offset;
    if (operand.buffer == Access::noBuffer) {
      addresses[index] = reinterpret_cast<std::byte *>(offsets + index);
      continue;
    }
    std::byte *start = task.frame.buffers[operand.buffer];
    if (const std::optional<Local> &local = locals[operand.buffer]) {
      const TileCut::Link &link = schedule.cut.links[local->link];
      start = local->rows.in(task.scratch);
      offset -= task.matrix * link.matrixStride.constant() +
                task.tile.links[local->link].begin * link.rowStride.constant();
    }
    addresses[index] = start + offset * operand.elementBytes;
  }
  return haveMoved;
}

void GroupLaunch::runMember(const Task &task, size_t number,
                            std::byte *weights) const {
  const Member &member = members[number];
  if (!member.slice)
    return;
  const bool haveMoved = locateOperands(task, number);
  const Frame frame{member.addresses.in(task.scratch),
                    memberScratch.in(task.scratch), task.frame.workers,
                    member.packer ? member.panels.in(task.scratch) : weights};
  if (member.packer && (haveMoved || task.isFirst))
    member.packer->packAll(frame.buffers, frame.scratch, frame.weights);
  if (const int64_t rows = task.tile.members[number].count(); rows > 0)
    member.launches.find(rows)->second->run(frame);
}

void GroupLaunch::run(const Frame &frame, std::span<std::byte *const> weights,
                      std::span<double> seconds) const {
  using Clock = std::chrono::steady_clock;
  const int64_t tiles = std::ssize(schedule.tiles);
  const auto runTiles = [&](int64_t begin, int64_t end, std::byte *scratch) {
    const bool isTimed = begin == 0 && !seconds.empty();
    for (int64_t index = begin; index < end; ++index) {
      const Task task{frame, scratch, index / tiles,
                      schedule.tiles[index % tiles], index == begin};
      fillBorders(task);
      for (size_t member = 0; member < members.size(); ++member) {
        const Clock::time_point start =
            isTimed ? Clock::now() : Clock::time_point();
        runMember(task, member, weights[member]);
        if (isTimed)
          seconds[member] +=
              std::chrono::duration<double>(Clock::now() - start).count();
      }
    }
  };
  runShares(frame, schedule.workers, layout.bytes(),
            schedule.cut.matrices.constant() * tiles, runTiles);
}

} // namespace postfuse::cpu
