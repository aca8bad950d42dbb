#ifndef POSTFUSE_RUNTIME_CPU_ISA_FLOATENVIRONMENT_H
#define POSTFUSE_RUNTIME_CPU_ISA_FLOATENVIRONMENT_H

#include <cstdint>
#include <optional>

namespace postfuse {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on
/// nothing. It writes no register that is already so, which is far cheaper than
/// fesetenv.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment();
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;
  ~DefaultFloatEnvironment();

private:
  /// The control registers as they were, unless they held the defaults.
  std::optional<uint64_t> saved;
};

} // namespace postfuse

#endif // POSTFUSE_RUNTIME_CPU_ISA_FLOATENVIRONMENT_H
