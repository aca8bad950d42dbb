#include "Runtime/Cpu/Launch/GroupLaunch.h"

#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Launch/Parallel.h"

#include <chrono>
#include <cstring>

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
    const int64_t elements = link.rowStride.constant();
    const int64_t rowBytes = byteSize(link.type, elements);
    Local &local = locals[link.buffer].emplace(
        Local{index, layout.reserve(rows * rowBytes), rowBytes, rows});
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
  const auto add = [&](RowRange range) {
    if (range.count() <= 0 || member.launches.contains(range.count()))
      return;
    const auto &launch = member.launches[range.count()] =
        compile(slice.withRows(range.count()), panels);
    memberBytes = std::max<int64_t>(memberBytes, launch->scratchBytes());
  };
  for (const GroupSchedule::Tile &tile : schedule.tiles) {
    add(tile.continued[number]);
    if (schedule.workers > 1)
      add(tile.members[number]);
  }
}

Upcoming GroupLaunch::findUpcoming(std::span<std::byte *const> weights,
                                   Upcoming later, size_t first) const {
  for (size_t member = first; member < members.size(); ++member)
    if (weights[member] && !members[member].launches.empty())
      return {members[member].launches.begin()->second.get(), weights[member]};
  return later;
}

/// Moves up the rows that the tile before has left, and fills the others if
/// some are border. The border to their left and right lasts.
void GroupLaunch::prepareLocal(const Task &task, size_t buffer,
                               const Local &local) const {
  const RowRange range = task.tile.links[local.link];
  std::byte *rows = local.rows.in(task.scratch);
  const int64_t kept = task.before ? task.tile.kept[local.link] : 0;
  if (kept != 0) {
    const int64_t dropped = range.begin - task.before->links[local.link].begin;
    std::memmove(rows, rows + dropped * local.rowBytes, kept * local.rowBytes);
  }
  const unsigned writer = schedule.cut.links[local.link].writer;
  if (!local.fill ||
      (!task.isFirst && range.count() - kept == task.rowsOf(writer).count()))
    return;
  std::byte **addresses = fillAddresses.in(task.scratch);
  std::copy_n(task.frame.buffers, locals.size(), addresses);
  const int64_t end = task.isFirst ? local.mostRows : range.count();
  for (int64_t row = kept; row < end; ++row) {
    addresses[buffer] = rows + row * local.rowBytes;
    local.fill->run(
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
    int64_t offset =
        member.slice->offsetOf(operand, task.matrix, task.rowsOf(number).begin);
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

void GroupLaunch::runMember(const Task &task, size_t number, std::byte *weights,
                            Upcoming upcoming) const {
  const Member &member = members[number];
  if (!member.slice)
    return;
  const bool haveMoved = locateOperands(task, number);
  const Frame frame{member.addresses.in(task.scratch),
                    memberScratch.in(task.scratch), task.frame.workers,
                    member.packer ? member.panels.in(task.scratch) : weights,
                    upcoming};
  if (member.packer && (haveMoved || task.isFirst))
    member.packer->packAll(frame.buffers, frame.scratch, frame.weights);
  if (const int64_t rows = task.rowsOf(number).count(); rows > 0)
    member.launches.find(rows)->second->run(frame);
}

void GroupLaunch::run(const Frame &frame, std::span<std::byte *const> weights,
                      std::span<double> seconds) const {
  using Clock = std::chrono::steady_clock;
  const int64_t tiles = std::ssize(schedule.tiles);
  const auto runTiles = [&](int64_t begin, int64_t end, std::byte *scratch) {
    const bool isTimed = begin == 0 && !seconds.empty();
    Upcoming later = frame.upcoming;
    later.firstWorker = (scratch - frame.scratch) / layout.bytes();
    for (int64_t index = begin; index < end; ++index) {
      const GroupSchedule::Tile &tile = schedule.tiles[index % tiles];
      const bool continues = index != begin && index % tiles != 0;
      const Task task{frame,
                      scratch,
                      index / tiles,
                      tile,
                      continues ? &tile - 1 : nullptr,
                      index == begin};
      for (size_t buffer = 0; buffer < locals.size(); ++buffer)
        if (const std::optional<Local> &local = locals[buffer])
          prepareLocal(task, buffer, *local);
      const Upcoming afterTile =
          index + 1 == end ? later : findUpcoming(weights, {});
      for (size_t member = 0; member < members.size(); ++member) {
        const Clock::time_point start =
            isTimed ? Clock::now() : Clock::time_point();
        runMember(task, member, weights[member],
                  findUpcoming(weights, afterTile, member + 1));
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
