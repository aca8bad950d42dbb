#ifndef POSTFUSE_RUNTIME_EXECUTION_FLAGS_H
#define POSTFUSE_RUNTIME_EXECUTION_FLAGS_H

#include "Core/Plan/Plan.h"

namespace postfuse::runtime {

/// The memory of a plan's flags, for one call at a time.
class Flags {
public:
  /// Holds those of the steps that run once, or else those of the others.
  /// `plan` outlives it.
  Flags(const Plan &plan, bool once);

  /// Lowers the flags, and enters their addresses in `buffers`.
  template <typename Byte> void enter(Byte **buffers) {
    for (auto &[check, flag] : entries) {
      flag = {};
      buffers[check->flag] = reinterpret_cast<std::byte *>(&flag);
    }
  }

  /// Throws Error with the first check that failed, if any did.
  void requireLowered() const;

private:
  std::vector<std::pair<const Check *, Flag>> entries;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_FLAGS_H
