// With POSTFUSE_PERF_MAP=1 in the environment, each generated routine gets a
// line in /tmp/perf-PID.map, where `perf report` looks for its name.

#ifndef POSTFUSE_RUNTIME_CPU_ISA_PERFMAP_H
#define POSTFUSE_RUNTIME_CPU_ISA_PERFMAP_H

#include "Runtime/Cpu/Isa/CodeCache.h"

namespace postfuse::cpu {

/// While it lives, the routines that its thread generates are called after
/// `name`, which outlives it.
class PerfName {
public:
  explicit PerfName(std::string_view name);
  PerfName(const PerfName &) = delete;
  PerfName &operator=(const PerfName &) = delete;
  ~PerfName();

private:
  std::string_view outer;
};

/// Adds a routine that `generator` has made, if a map is asked for. The routine
/// then stays for good, so that its address never stands for another.
void addToPerfMap(const SharedRoutine &routine, std::string_view generator);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_PERFMAP_H
