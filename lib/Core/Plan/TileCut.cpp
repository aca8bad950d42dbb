#include "Core/Plan/TileCut.h"

#include "Core/Index/Fields.h"
#include "Core/Plan/Accesses.h"

#include <algorithm>

namespace postfuse {
namespace {

/// The reason why a cut fails, or nothing.
using Obstacle = std::optional<std::string_view>;

/// No window that is worth a tile reaches further.
constexpr int64_t mostHaloRows = 32;

/// What each index of loop `axis` adds to `map`, if that is one number.
std::optional<Size> strideAlong(const IndexMap &map, unsigned axis,
                                const Size &extent) {
  const IndexMap term = termOf(map, axis);
  if (!term.guards.empty() || term.digits.size() > 1)
    return std::nullopt;
  if (term.digits.empty())
    return Size(0);
  const auto &[field, stride, table] = term.digits.front();
  if (field.unit != 1 || !table.empty() || !isOutermost(field, extent))
    return std::nullopt;
  return stride;
}

/// The first and the last row that `access` reaches from row 0 of matrix 0.
std::optional<std::pair<int64_t, int64_t>> rowsReached(const Access &access,
                                                       const Kernel &kernel,
                                                       unsigned axis,
                                                       const Size &rowStride) {
  IndexMap rest = access.map;
  std::erase_if(rest.digits,
                [&](const Digit &digit) { return digit.field.axis <= axis; });
  const std::optional<Range> range = rangeOf(rest, kernel.loops);
  if (!range || range->isEmpty() || access.indirection ||
      !Size(0).isAtMost(range->least, kernel.loops))
    return std::nullopt;
  int64_t first = 0, last = 0;
  while (last <= mostHaloRows &&
         !(range->greatest + 1).isAtMost(rowStride * (last + 1), kernel.loops))
    ++last;
  while (first < last &&
         (rowStride * (first + 1)).isAtMost(range->least, kernel.loops))
    ++first;
  if (last > mostHaloRows)
    return std::nullopt;
  return std::pair(first, last);
}

/// The stride from matrix to matrix, if the loops before `axis` count the
/// matrices of `map` in their order. It is 0 if there is only one.
std::optional<Size> matrixStrideOf(const IndexMap &map, const Shape &loops,
                                   unsigned axis) {
  std::optional<Size> innermost;
  Size count = 1;
  while (axis-- > 0) {
    if (loops[axis] == 1)
      continue;
    const std::optional<Size> stride = strideAlong(map, axis, loops[axis]);
    if (!stride || (innermost && *stride != *innermost * count))
      return std::nullopt;
    innermost = innermost.value_or(*stride);
    count = count * loops[axis];
  }
  return innermost.value_or(0);
}

/// Whether a float sum runs across the loops up to `axis`, because one of them
/// is innermost in memory. With few rows left, it would take another order.
bool sumsAcrossRows(const Kernel &kernel, unsigned axis) {
  const auto isRounded = [](const Instruction &each) {
    return isReduction(each.primitive) && each.type == ScalarType::F32 &&
           each.primitive != Primitive::ReduceMin &&
           each.primitive != Primitive::ReduceMax;
  };
  const auto isReduced = [&](const Digit &digit) {
    return digit.field.axis >= kernel.loops.size() - kernel.reducedAxes;
  };
  bool hasRowsInnermost = false;
  forEachAccess(kernel, [&](const Access &access) {
    const auto &digits = access.map.digits;
    const auto isInnermostRow = [&](const Digit &row) {
      return row.field.axis <= axis &&
             std::ranges::all_of(digits, [&](const Digit &other) {
               return row.stride.isAtMost(other.stride, kernel.loops);
             });
    };
    hasRowsInnermost |= std::ranges::any_of(digits, isReduced) &&
                        std::ranges::any_of(digits, isInnermostRow);
  });
  return hasRowsInnermost && std::ranges::any_of(kernel.program, isRounded);
}

class Cutter {
public:
  Cutter(const StepRun &run, unsigned firstAxis)
      : run(run),
        cut{product(std::span(run.kernels[0].loops).first(firstAxis))},
        isRead(run.buffers.size()), writers(run.buffers.size()) {}

  Obstacle find() {
    for (unsigned member = 0; member < run.kernels.size(); ++member)
      if (const Obstacle obstacle = isFill(run.kernels[member]) && member > 0
                                        ? addFill(member)
                                        : addMember(member))
        return obstacle;
    if (cut.members.back().isFill)
      return "nothing reads the border";
    std::ranges::stable_sort(cut.links, {}, &TileCut::Link::writer);
    const Obstacle obstacle = checkOverlaps();
    return obstacle ? obstacle : checkInPlace();
  }

  const StepRun &run;
  TileCut cut;

private:
  struct Writer {
    unsigned member;
    const Access *store;
  };

  Obstacle addFill(unsigned member);
  Obstacle addMember(unsigned member);
  Obstacle checkSliceable(const Access &access, unsigned member) const;
  TileCut::Link *linkOf(const Writer &writer);
  Obstacle addReader(const Access &access, unsigned member,
                     const Writer &writer);
  Obstacle checkOverlaps() const;
  Obstacle checkInPlace() const;

  const Size &rowsOf(unsigned member) const {
    return run.kernels[member].loops[cut.members[member].axis];
  }

  // By buffer.
  std::vector<bool> isRead;
  /// The parts of a concatenation have one each.
  std::vector<std::vector<Writer>> writers;
};

/// Whether a tile reaches its part of `access` by moving the buffer's address.
Obstacle Cutter::checkSliceable(const Access &access, unsigned member) const {
  const unsigned axis = cut.members[member].axis;
  if (!movesWithTiles(access, axis))
    return std::nullopt;
  const auto hasTable = [&](const Digit &digit) {
    return digit.field.axis < axis && !digit.table.empty();
  };
  const auto isOuter = [&](const Guard &guard) {
    return guard.field.axis < axis;
  };
  if (!strideAlong(access.map, axis, rowsOf(member)) ||
      std::ranges::any_of(access.map.digits, hasTable) ||
      std::ranges::any_of(access.map.guards, isOuter) ||
      bitWidth(access.type) < 8 ||
      (access.buffer == Access::noBuffer && access.indirection))
    return "the rows of an operand are not evenly spaced";
  return std::nullopt;
}

/// The link through what a member has written, if its rows lie apart.
TileCut::Link *Cutter::linkOf(const Writer &written) {
  const auto [writer, store] = written;
  const unsigned buffer = store->buffer;
  for (TileCut::Link &known : cut.links)
    if (known.buffer == buffer && known.writer == writer)
      return &known;
  const Kernel &kernel = run.kernels[writer];
  const unsigned axis = cut.members[writer].axis;
  const Size rowStride = *strideAlong(store->map, axis, kernel.loops[axis]);
  const auto matrixStride = matrixStrideOf(store->map, kernel.loops, axis);
  const auto rows = rowsReached(*store, kernel, axis, rowStride);
  if (store->isFlag || !matrixStride || !rows || rows->first != rows->second)
    return nullptr;
  const Size end = rowStride * (rowsOf(writer) + rows->first);
  if (cut.matrices != 1 && !end.isAtMost(*matrixStride, kernel.loops))
    return nullptr;
  return &cut.links.emplace_back(TileCut::Link{
      buffer, writer, store->type, rowStride, *matrixStride, rows->first});
}

Obstacle Cutter::addReader(const Access &access, unsigned member,
                           const Writer &writer) {
  constexpr std::string_view needsOthers =
      "a row of the reader needs rows from all over the tensor between them";
  const Kernel &kernel = run.kernels[member];
  const unsigned axis = cut.members[member].axis;
  TileCut::Link *link = linkOf(writer);
  if (!link)
    return "the rows of the tensor between them are interleaved in memory";
  const std::optional<Size> step =
      strideAlong(access.map, axis, rowsOf(member))->dividedBy(link->rowStride);
  const auto rows = rowsReached(access, kernel, axis, link->rowStride);
  if (!step || !step->isConstant() || step->constant() < 1 || !rows ||
      bitWidth(access.type) != bitWidth(link->type) ||
      matrixStrideOf(access.map, kernel.loops, axis) != link->matrixStride)
    return needsOthers;
  const Size end =
      link->rowStride * (*step * (rowsOf(member) - 1) + rows->second + 1);
  if (cut.matrices != 1 && !end.isAtMost(link->matrixStride, kernel.loops))
    return needsOthers;
  link->readers.push_back(
      {member, step->constant(), rows->first, rows->second});
  return std::nullopt;
}

/// Whether the first element of `part`, which has `loops` loops, may be one of
/// `whole`. It is not known before the sizes are.
bool mayStartWithin(const IndexMap &part, size_t loops, IndexMap whole) {
  if (!isConstant(part) || !isConstant(whole))
    return false;
  std::vector<int64_t> index(loops);
  for (const auto &[field, begin, end] : part.guards)
    index[field.axis] +=
        field.unit.constant() * std::max<int64_t>(begin.constant(), 0);
  const std::optional<int64_t> first = part.at(index);
  if (!first)
    return false;
  std::ranges::sort(whole.digits, std::greater(),
                    [](const Digit &digit) { return digit.stride.constant(); });
  int64_t offset = *first - whole.base.constant(), room = INT64_MAX;
  for (const auto &[field, stride, table] : whole.digits) {
    const int64_t step = stride.constant(), last = field.extent.constant() - 1;
    // Only digits that nest can be told apart by division.
    if (!table.empty() || step <= 0 || step * last >= room)
      return true;
    room = std::min(room - step * last, step);
    offset -= step * std::clamp<int64_t>(offset / step, 0, std::max(last, 0L));
  }
  return offset == 0;
}

/// A tile gets its border by being filled before it is written. That is the
/// same as long as the writer leaves the border out, and so leaves something.
Obstacle Cutter::addFill(unsigned member) {
  const Kernel &kernel = run.kernels[member];
  const unsigned buffer = kernel.stores.front().access.buffer;
  cut.members.push_back({.isFill = true});
  const auto isWritten = [&](const Access &load) {
    return !writers[load.buffer].empty();
  };
  const bool isBorder = writers[buffer].size() == 1 && !isRead[buffer] &&
                        run.buffers[buffer].isLocal &&
                        std::ranges::none_of(kernel.loads, isWritten);
  TileCut::Link *link = isBorder ? linkOf(writers[buffer].front()) : nullptr;
  if (!link || link->fill ||
      bitWidth(kernel.stores.front().access.type) != bitWidth(link->type))
    return "a constant goes into a tensor that is not just theirs";
  Size written = 1;
  for (const Digit &digit : writers[buffer].front().store->map.digits)
    if (digit.field.axis > cut.members[link->writer].axis)
      written = written * digit.field.extent;
  const auto replacesPart = [&](const Store &store) {
    return mayStartWithin(store.access.map, kernel.loops.size(),
                          writers[buffer].front().store->map);
  };
  if ((link->firstRow == 0 && written == link->rowStride) ||
      std::ranges::any_of(kernel.stores, replacesPart))
    return "a constant may replace a part of the tensor between them";
  link->fill = member;
  for (const Access &load : kernel.loads)
    isRead[load.buffer] = true;
  return std::nullopt;
}

Obstacle Cutter::addMember(unsigned member) {
  const Kernel &kernel = run.kernels[member];
  const auto isCleared = [](const ClearedBytes &bytes) {
    return bytes.count != 0;
  };
  if (kernel.algorithm || std::ranges::any_of(kernel.cleared, isCleared) ||
      std::ranges::count(kernel.loops, Size(0)) != 0)
    return "a kernel works on its tensor as a whole";
  unsigned axis = 0;
  const unsigned kept = kernel.loops.size() - kernel.reducedAxes;
  for (Size count = 1;
       axis < kept && (count != cut.matrices || kernel.loops[axis] == 1);)
    count = count * kernel.loops[axis++];
  if (axis == kept)
    return "a result depends on all rows of the tensor between them";
  if (sumsAcrossRows(kernel, axis))
    return "the order of a sum would depend on the tile";
  cut.members.push_back({axis});

  Obstacle obstacle;
  bool isLinked = member == 0;
  forEachAccess(kernel, [&](const Access &access) {
    obstacle = obstacle ? obstacle : checkSliceable(access, member);
  });
  forEachRead(kernel, [&](const Access &read) {
    isRead[read.buffer] = true;
    for (const Writer &writer : writers[read.buffer]) {
      isLinked = true;
      obstacle = obstacle ? obstacle : addReader(read, member, writer);
    }
  });
  if (obstacle)
    return obstacle;
  for (const auto &[access, value] : kernel.stores) {
    std::vector<Writer> &earlier = writers[access.buffer];
    if (isRead[access.buffer] ||
        std::ranges::count(earlier, member, &Writer::member) != 0 ||
        std::ranges::count(cut.links, access.buffer, &TileCut::Link::buffer))
      return "a tensor is written more than once";
    isLinked |= !earlier.empty();
    earlier.push_back({member, &access});
  }
  if (!isLinked)
    return "a kernel between them shares no tensor with those before it";
  return std::nullopt;
}

/// Tiles follow the rows of the last member. Another may compute a row for
/// several tiles, or for none, if it stores to nothing but local links.
Obstacle Cutter::checkOverlaps() const {
  const unsigned count = run.kernels.size();
  std::vector<bool> isExact(count, true), isNeeded(count);
  isNeeded.back() = true;
  for (auto link = cut.links.rbegin(); link != cut.links.rend(); ++link)
    for (const auto &[member, step, first, last] : link->readers) {
      isNeeded[link->writer] = true;
      if (!isExact[member] || step != 1 || first != link->firstRow ||
          last != first || rowsOf(member) != rowsOf(link->writer))
        isExact[link->writer] = false;
    }
  for (unsigned member = 0; member < count; ++member) {
    if (cut.members[member].isFill)
      continue;
    if (!isNeeded[member])
      return "the last kernel does not need all the others";
    for (const auto &[access, value] : run.kernels[member].stores) {
      const bool isPrivate = run.buffers[access.buffer].isLocal &&
                             isRead[access.buffer] && !access.isFlag;
      if (!isExact[member] && !isPrivate)
        return "tiles would overlap in a tensor that is needed elsewhere";
      // A reader that takes the same row of each part shows that they line up.
      if (writers[access.buffer].size() > 1 &&
          !(isExact[member] && isRead[access.buffer]))
        return "the parts of a tensor are not read row by row";
    }
  }
  return std::nullopt;
}

/// A caller may give a result the memory of an argument that its kernel loads.
Obstacle Cutter::checkInPlace() const {
  const auto roleOf = [&](const Access &access) {
    return access.buffer == Access::noBuffer ? Buffer::Role::Literal
                                             : run.buffers[access.buffer].role;
  };
  std::vector<bool> isReadEarlier(run.buffers.size());
  for (const Kernel &kernel : run.kernels) {
    const auto isResult = [&](const Store &store) {
      return roleOf(store.access) == Buffer::Role::Result;
    };
    const auto isShared = [&](const Access &load) {
      return roleOf(load) == Buffer::Role::Argument &&
             isReadEarlier[load.buffer];
    };
    if (std::ranges::any_of(kernel.stores, isResult) &&
        std::ranges::any_of(kernel.loads, isShared))
      return "a result may overwrite an argument that later tiles read";
    forEachRead(kernel,
                [&](const Access &read) { isReadEarlier[read.buffer] = true; });
  }
  return std::nullopt;
}

} // namespace

bool isFill(const Kernel &kernel) {
  const auto isOneElement = [](const Access &load) {
    return load.buffer != Access::noBuffer && !load.indirection &&
           load.map == IndexMap{load.map.base};
  };
  const auto isLikeFirst = [&](const Store &store) {
    const Store &first = kernel.stores.front();
    return store.value == first.value && !store.access.isFlag &&
           store.access.buffer == first.access.buffer &&
           store.access.type == first.access.type;
  };
  return kernel.kind() == Kernel::Kind::Map && !kernel.stores.empty() &&
         kernel.cleared.empty() &&
         std::ranges::all_of(kernel.loads, isOneElement) &&
         std::ranges::all_of(kernel.stores, isLikeFirst);
}

bool movesWithTiles(const Access &access, unsigned axis) {
  const auto isOuter = [&](const auto &part) {
    return part.field.axis <= axis;
  };
  return std::ranges::any_of(access.map.digits, isOuter) ||
         std::ranges::any_of(access.map.guards, isOuter);
}

TileCuts findTileCuts(const StepRun &run) {
  TileCuts cuts;
  const Kernel &first = run.kernels.front();
  for (unsigned axis = 0; axis < first.loops.size() - first.reducedAxes;
       ++axis) {
    if (first.loops[axis] == 1)
      continue;
    Cutter cutter(run, axis);
    if (const Obstacle obstacle = cutter.find(); !obstacle)
      cuts.found.push_back(std::move(cutter.cut));
    else if (cuts.obstacle.empty())
      cuts.obstacle = *obstacle;
  }
  if (cuts.obstacle.empty())
    cuts.obstacle = "the first kernel has only one row";
  return cuts;
}

} // namespace postfuse
