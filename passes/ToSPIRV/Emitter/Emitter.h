#ifndef POSTFUSE_TOSPIRV_EMITTER_EMITTER_H
#define POSTFUSE_TOSPIRV_EMITTER_EMITTER_H

#include "ToSPIRV/Emitter/View.h"

namespace postfuse::shader {

/// Values of a program: for each of several runs, a lane for each index.
using Results = std::map<ValueId, std::vector<Values>>;

/// Emits loads, a scalar program and stores for a few runs at once. Every kind
/// of kernel uses it, and differs only in the values that it supplies itself: a
/// tile that it transposed, a sum of products, an earlier reduction.
class Emitter {
public:
  Emitter(const Space &space, const std::vector<Access> &loads,
          const Program &program);
  /// For the loads and the program of the space's kernel.
  explicit Emitter(const Space &space)
      : Emitter(space, space.kernel.loads, space.kernel.program) {}

  /// Leaves all quotients and roots as exact as the device makes them.
  Emitter &inexact() {
    approximate.assign(program.size(), true);
    return *this;
  }

  /// The run along `dimension` that lets the widest of the kernel's accesses
  /// move 16 bytes, or is as close to that as its maps and its program allow.
  Run chooseRun(unsigned dimension) const;
  /// How many runs to emit together, so that loads overlap but registers do not
  /// run out: a power of two that covers at most `elements`.
  unsigned chooseBatch(Run run, unsigned elements) const;

  /// Adds `wanted` to `results` for the runs from `points`. What `results`
  /// holds already is not computed again.
  void evaluate(std::span<const Point> points, Run run,
                std::span<const ValueId> wanted, Results &results) const;
  /// Evaluates and performs `stores`.
  void store(std::span<const Point> points, Run run,
             std::span<const Store> stores, Results &results) const;

  const View &load(unsigned number) const { return loads[number]; }

private:
  /// The most indices that one piece of straight code should handle.
  unsigned indexBudget() const;
  /// Whether a driver could know `operand` to be zero, and fold `user` wrongly.
  bool needsHiding(ValueId operand, ValueId user) const;
  Values compute(ValueId id, const Point &point, size_t runNumber, Run run,
                 const Results &results) const;

  const Space &space;
  std::vector<View> loads;
  Program program;
  /// By value: whether its last bits depend on the target anyway.
  std::vector<bool> approximate;
  /// By value: whether it depends on the contents of a buffer.
  std::vector<bool> fromMemory;
  /// By value: whether it is an integer, or the bits of an f16, to which a
  /// float was converted.
  std::vector<bool> fromFloat;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_EMITTER_H
