#ifndef POSTFUSE_RUNTIME_CPU_ISA_CODECACHE_H
#define POSTFUSE_RUNTIME_CPU_ISA_CODECACHE_H

#include "Core/Support/Fork.h"
#include "Runtime/Cpu/Schedule/Target.h"

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

namespace postfuse::cpu {

/// A function in machine code, in pages that are never writable and executable
/// at once.
class Routine {
public:
  Routine(std::span<const uint8_t> code, int64_t spillBytes);
  Routine(const Routine &) = delete;
  Routine &operator=(const Routine &) = delete;
  ~Routine();

  /// Generated code carries no type for a sanitizer to check.
  template <typename... Arguments>
  __attribute__((no_sanitize("undefined"))) void
  call(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments...)>(pages)(arguments...);
  }

  std::span<const std::byte> code() const {
    return {static_cast<const std::byte *>(pages), size};
  }

  /// The memory that the code needs for vectors that do not fit in registers.
  int64_t spillBytes() const { return spills; }

private:
  void *pages;
  size_t size;
  int64_t spills;
};

using SharedRoutine = std::shared_ptr<const Routine>;

/// All that decides the code of a routine, as bytes.
class CodeKey {
public:
  /// `generator` is a literal.
  explicit CodeKey(std::string_view generator)
      : generator(generator), bytes(generator) {}

  template <typename... Numbers> void add(Numbers... numbers) {
    for (int64_t number : {static_cast<int64_t>(numbers)...})
      bytes.append(reinterpret_cast<const char *>(&number), sizeof(number));
  }

private:
  friend class CodeCache;
  std::string_view generator;
  std::string bytes;
};

/// Shares routines among launches. It keeps none alive, so it is as bounded as
/// they are. Thread-safe.
class CodeCache {
public:
  explicit CodeCache(const Target &target) : machine(target) {}

  const Target &target() const { return machine; }

  /// The routine for `key`, which `generate` makes if none is alive.
  SharedRoutine get(const CodeKey &key,
                    const std::function<SharedRoutine()> &generate);

private:
  Target machine;
  ForkSafeMutex mutex;
  std::unordered_map<std::string, std::weak_ptr<const Routine>> routines;
  /// Dead entries are dropped when there are this many entries in all.
  size_t sweepAt = 0;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_CODECACHE_H
