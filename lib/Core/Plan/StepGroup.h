// A group runs a range of a plan's steps any number of times, one iteration
// after another:
//
//   a counted loop    count n
//   a while loop      a condition, which is carried
//   a branch          count 1 and a condition; the other arm expects false
//
// Its kernels are the same in every iteration. Only the addresses of buffers
// change: those of a carried pair trade places, and a view moves along the
// buffer that it lies in.

#ifndef POSTFUSE_CORE_PLAN_STEPGROUP_H
#define POSTFUSE_CORE_PLAN_STEPGROUP_H

#include "Core/Index/Size.h"

namespace postfuse {

struct StepGroup {
  /// Holds if the first byte of `buffer`, taken as a truth value, is
  /// `expected`.
  struct Condition {
    unsigned buffer = 0;
    bool expected = true;
  };

  /// Two buffers of one size. After each iteration, `state` has the contents
  /// that the steps gave `next`.
  struct Carry {
    unsigned state = 0;
    unsigned next = 0;
  };

  /// In iteration `i`, `buffer` starts `offset + i * stride` bytes into
  /// `whole`.
  struct View {
    unsigned buffer = 0;
    unsigned whole = 0;
    Size offset;
    Size stride;
  };

  /// The number of its first step, and of the one after its last.
  unsigned begin = 0;
  unsigned end = 0;
  /// The most iterations that it runs. A group with views has a count.
  std::optional<Size> count;
  /// Tested before each iteration. A group without a count has a condition.
  std::optional<Condition> condition;
  std::vector<Carry> carries;
  /// Each lies in a buffer that is no view, or in an earlier view.
  std::vector<View> views;
  std::string location;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_STEPGROUP_H
