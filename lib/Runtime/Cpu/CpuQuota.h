#ifndef POSTFUSE_RUNTIME_CPU_CPUQUOTA_H
#define POSTFUSE_RUNTIME_CPU_CPUQUOTA_H

#include <cstdint>
#include <optional>
#include <string>

namespace postfuse::runtime {

/// The cores, rounded up, that the process's control group and those around it
/// allow, in version 1 or 2. Nothing if none has a quota. `root` is put before
/// the path of each file that is read.
std::optional<int64_t> readCpuQuota(const std::string &root = "");

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_CPU_CPUQUOTA_H
