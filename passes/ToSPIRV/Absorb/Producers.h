// What it takes to prove that one shader may do the work of several steps.

#ifndef POSTFUSE_TOSPIRV_ABSORB_PRODUCERS_H
#define POSTFUSE_TOSPIRV_ABSORB_PRODUCERS_H

#include "Core/Plan/Plan.h"
#include "ToSPIRV/Emitter/Space.h"

namespace postfuse::shader {

/// The offsets that a dimension walks through, the innermost axis first. Axes
/// that continue each other are merged, so equal walks compare equal.
struct Walk {
  struct Axis {
    Size stride;
    Size extent;
    bool operator==(const Axis &) const = default;
  };

  std::vector<Axis> axes;
  bool operator==(const Walk &) const = default;
};

/// Puts each group of `loops` in the order of `map`, and gives its walk. Fails
/// unless `map` has one plain stride for each loop that it uses.
std::optional<std::vector<Walk>>
walksOf(const Kernel &kernel, std::vector<Loops> &loops, const IndexMap &map);

/// Finds the steps that only feed later steps. The steps of the plan may change
/// their order meanwhile.
class Producers {
public:
  explicit Producers(const Plan &plan);

  /// The step of `kind` before `reader` that stores `buffer` and nothing else,
  /// if the plan has just so many `reads` of it, and the step could wait until
  /// step `last`.
  std::optional<unsigned> find(unsigned buffer, Kernel::Kind kind,
                               unsigned reader, unsigned last,
                               unsigned reads = 1) const;

private:
  bool mayOverlap(unsigned one, unsigned other) const;
  bool canWait(unsigned step, unsigned last) const;

  const Plan &plan;
  /// By buffer: its reads and writes.
  std::vector<unsigned> uses;
};

/// Moves `step` to right before the later step `target`.
void moveBefore(Plan &plan, unsigned step, unsigned target);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_ABSORB_PRODUCERS_H
