#ifndef POSTFUSE_CORE_PLAN_STEPRUNS_H
#define POSTFUSE_CORE_PLAN_STEPRUNS_H

#include "Core/Plan/Module.h"
#include "Core/Plan/TileCut.h"

namespace postfuse {

/// What a plan says about the runs of its steps, whatever the shapes. Steps are
/// counted without those that run once.
class StepRuns {
public:
  /// Enough for a layer of attention, or for two blocks of a convolutional
  /// network. Longer runs would recompute more rows than they are worth.
  static constexpr unsigned mostSteps = 7;

  explicit StepRuns(const Plan &plan);

  /// A temporary that lives within few steps, none of which is in a loop or a
  /// branch.
  struct Handover {
    unsigned buffer;
    unsigned first, last;
  };

  /// In the order of their first steps.
  std::vector<Handover> handovers;

  /// Describes `buffers` of the plan for the run of the steps `first` to
  /// `last`.
  std::vector<StepRun::Operand> describe(std::span<const unsigned> buffers,
                                         unsigned first, unsigned last) const;
  /// Whether none of those steps is in a loop or a branch.
  bool isStraight(unsigned first, unsigned last) const {
    return groupedBefore[last + 1] == groupedBefore[first];
  }

private:
  std::vector<Buffer::Role> roles;
  /// By buffer, its number among the handovers.
  std::vector<std::optional<unsigned>> numbers;
  /// How many of the steps before each are in a loop or a branch.
  std::vector<unsigned> groupedBefore = {0};
};

/// Gives `buffer` its number among `buffers`, to which it is added if it is
/// new.
unsigned numberAmong(std::vector<unsigned> &buffers, unsigned buffer);

/// Says which steps of `plan` can run tile by tile, and why others that hand on
/// a large tensor cannot.
std::vector<Remark> remarkOnTiles(const Plan &plan);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_STEPRUNS_H
