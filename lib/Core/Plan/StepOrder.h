#ifndef POSTFUSE_CORE_PLAN_STEPORDER_H
#define POSTFUSE_CORE_PLAN_STEPORDER_H

#include "Core/Plan/Plan.h"

#include <utility>

namespace postfuse {

/// The order in which a call runs its steps, for one set of symbols. All back
/// ends run loops and branches through it.
class StepOrder {
public:
  struct Carry {
    unsigned state = 0;
    unsigned next = 0;
    int64_t bytes = 0;
  };

  struct View {
    unsigned buffer = 0;
    unsigned whole = 0;
    int64_t offset = 0;
    int64_t stride = 0;
  };

  /// A StepGroup with numbers for its sizes, and with the groups right in it.
  struct Group {
    unsigned begin = 0;
    unsigned end = 0;
    int64_t count = 0;
    std::optional<StepGroup::Condition> condition;
    std::vector<Carry> carries;
    std::vector<View> views;
    std::vector<Group> inner;
  };

  /// `plan` is valid. Throws Error if a group would leave its buffers in any
  /// iteration.
  StepOrder(const Plan &plan, std::span<const int64_t> symbols);

  /// Whether each step runs just once, after the one before.
  bool isFlat() const { return call.inner.empty(); }

  /// Runs a call. `addresses` has an entry for each buffer, to which a count of
  /// bytes can be added. Those of views are set here, and the others are the
  /// same afterwards as before. `target` does the work:
  ///
  /// - `run(step, iteration)` runs a step with the current `addresses`. Its
  ///   number counts only the steps that do not run once. The iteration is that
  ///   of its innermost group, and nothing outside all groups.
  /// - `isTrue(address)` tells whether a byte is nonzero after the steps so
  /// far.
  /// - `copy(from, to, bytes)` copies between two addresses.
  ///
  /// A target may also have `canRunAhead(group)`. If that holds for a group
  /// with a condition, `runAhead(group, runIteration)` calls `runIteration` any
  /// number of times within the count. It sees to it that those from the first
  /// failure of the condition on change nothing, and gives the number of the
  /// others.
  void run(auto *addresses, auto &target) const {
    runBody(call, std::nullopt, addresses, target);
  }

private:
  static Group resolve(const StepGroup &group, const Plan &plan,
                       std::span<const int64_t> symbols);

  static void runBody(const Group &group, std::optional<int64_t> iteration,
                      auto *addresses, auto &target) {
    unsigned step = group.begin;
    for (const Group &inner : group.inner) {
      for (; step < inner.begin; ++step)
        target.run(step, iteration);
      iterate(inner, addresses, target);
      step = inner.end;
    }
    for (; step < group.end; ++step)
      target.run(step, iteration);
  }

  /// Gives the number of iterations that took effect.
  static int64_t repeat(const Group &group, auto *addresses, auto &target,
                        auto runIteration) {
    const auto &condition = group.condition;
    if constexpr (requires { target.canRunAhead(group); })
      if (condition && target.canRunAhead(group))
        return target.runAhead(group, runIteration);
    int64_t done = 0;
    for (; done < group.count; ++done) {
      if (condition &&
          target.isTrue(addresses[condition->buffer]) != condition->expected)
        break;
      runIteration();
    }
    return done;
  }

  static void iterate(const Group &group, auto *addresses, auto &target) {
    int64_t begun = 0;
    auto swapCarries = [&] {
      for (const Carry &carry : group.carries)
        std::swap(addresses[carry.state], addresses[carry.next]);
    };
    auto runIteration = [&] {
      for (const auto &[buffer, whole, offset, stride] : group.views)
        addresses[buffer] = addresses[whole] + (offset + begun * stride);
      runBody(group, begun++, addresses, target);
      swapCarries();
    };
    const int64_t done = repeat(group, addresses, target, runIteration);
    if ((begun - done) % 2 != 0)
      swapCarries();
    if (done % 2 == 0)
      return;
    // The state goes back to its own memory, which may be the caller's.
    for (const auto &[state, next, bytes] : group.carries) {
      std::swap(addresses[state], addresses[next]);
      target.copy(addresses[next], addresses[state], bytes);
    }
  }

  Group call;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_STEPORDER_H
