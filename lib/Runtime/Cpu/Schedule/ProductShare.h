#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTSHARE_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTSHARE_H

#include "Runtime/Cpu/Schedule/ProductSchedule.h"

namespace postfuse::cpu {

/// The tasks of a product that one worker takes, and how far it has come. A
/// small product is mostly overhead, so this divides only where it has to.
class ProductShare {
public:
  /// One panel by one block of rows.
  struct Task {
    int64_t batch = 0, rowBlock = 0, panel = 0;
  };

  /// The parts from `begin` up to `end`. Only those of a product that has one
  /// block of rows, in whole tasks, may be reversed.
  ProductShare(const ProductSchedule &schedule, int64_t begin, int64_t end,
               bool isReversed = false)
      : schedule(schedule), isReversed(isReversed) {
    if (const int64_t each = schedule.partsPerTask; each != 1) {
      partsBefore = begin % each;
      partsAfter = roundUp(end, each) - end;
      begin /= each;
      end = ceilDiv(end, each);
    }
    tasks = end - begin;
    if (const int64_t first = isReversed ? end - 1 : begin; first != 0)
      next = {first / schedule.panels / schedule.rowBlocks,
              first / schedule.panels % schedule.rowBlocks,
              first % schedule.panels};
    advance();
  }

  void advance() {
    task = next;
    if (++done + 1 >= tasks)
      return;
    next.panel += isReversed ? -1 : 1;
    if (next.panel < schedule.panels)
      return;
    next.panel = 0;
    if (++next.rowBlock < schedule.rowBlocks)
      return;
    next.rowBlock = 0;
    ++next.batch;
  }

  /// Whether the task has other rows than the one before.
  bool startsRows() const {
    return done == 0 || (task.panel == 0 && !isReversed);
  }

  /// Those of the task's tiles, from `first` up to `end`, that are its own.
  std::pair<int64_t, int64_t> ownTiles(int64_t first, int64_t end) const {
    const int64_t each = schedule.partsPerTask;
    if (each == 1)
      return {first, end};
    const int64_t before = done == 0 ? partsBefore : 0;
    const int64_t after = done + 1 == tasks ? partsAfter : 0;
    return {first + startOfPart(end - first, before, each),
            first + startOfPart(end - first, each - after, each)};
  }

  /// The last task is its own next.
  Task task, next;
  int64_t tasks, done = -1;

private:
  const ProductSchedule &schedule;
  bool isReversed;
  /// The parts that others take of its first task, and of its last.
  int64_t partsBefore = 0, partsAfter = 0;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTSHARE_H
