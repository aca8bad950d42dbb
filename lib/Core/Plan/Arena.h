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

/// The first and the last step that need a temporary of a call. All steps of
/// a group need what passes from one iteration to the next.
struct Lifetime {
  unsigned buffer;
  unsigned first, last;
};

/// They are in the order of their first steps.
std::vector<Lifetime> findLifetimes(const Plan &plan);

/// Two temporaries share bytes only if the last step of one comes before the
/// first of the other. Offsets are multiples of `alignment`.
Arena planArena(std::span<const Lifetime> lifetimes,
                std::span<const int64_t> bufferBytes, int64_t alignment);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_ARENA_H
