#ifndef POSTFUSE_CORE_PLAN_ARENA_H
#define POSTFUSE_CORE_PLAN_ARENA_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// One block of memory for the temporaries of a call that are not constant.
struct Arena {
  struct Placement {
    unsigned buffer = 0;
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  std::vector<Placement> placements;
  /// A multiple of the alignment.
  int64_t bytes = 0;
};

/// Two temporaries share bytes only if the last step that uses one comes before
/// the first that uses the other. All steps of a group count as using what
/// passes from one iteration to the next. Offsets are multiples of `alignment`.
Arena planArena(const Plan &plan, std::span<const int64_t> symbols,
                int64_t alignment);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_ARENA_H
