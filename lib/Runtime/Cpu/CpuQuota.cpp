// The files are described in cgroups(7) and proc_pid_mountinfo(5).

#include "Runtime/Cpu/CpuQuota.h"

#include "Core/Support/Arithmetic.h"

#include <fstream>
#include <sstream>

namespace postfuse::runtime {
namespace {

bool listsCpu(const std::string &controllers) {
  return (',' + controllers + ',').find(",cpu,") != std::string::npos;
}

/// The path of the process's group in a hierarchy, from lines such as
/// `4:cpu,cpuacct:/jobs/17` for version 1 and `0::/jobs/17` for version 2.
std::string findControlGroup(const std::string &root, bool isVersion2) {
  std::ifstream lines(root + "/proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(lines, number, ':') &&
       std::getline(lines, controllers, ':') && std::getline(lines, path);)
    if (isVersion2 ? number == "0" : listsCpu(controllers))
      return path;
  return "";
}

std::optional<int64_t> readQuotaOf(const std::string &folder) {
  // Without a limit, the quota reads `max` or -1.
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return ceilDiv(quota, period);
}

} // namespace

std::optional<int64_t> readCpuQuota(const std::string &root) {
  std::optional<int64_t> least;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped, mountedGroup, mountPoint, type, options;
    fields >> skipped >> skipped >> skipped >> mountedGroup >> mountPoint;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> options;
    if (type != "cgroup2" && (type != "cgroup" || !listsCpu(options)))
      continue;

    // A container sees only a part of the hierarchy.
    std::string group = findControlGroup(root, type == "cgroup2");
    if (mountedGroup != "/")
      group.erase(0, group.starts_with(mountedGroup) ? mountedGroup.size()
                                                     : group.size());
    mountPoint.insert(0, root);
    for (size_t end = group.size(); end != std::string::npos;
         end = group.rfind('/')) {
      group.resize(end);
      if (std::optional<int64_t> quota = readQuotaOf(mountPoint + group))
        least = std::min(least.value_or(*quota), *quota);
    }
  }
  return least;
}

} // namespace postfuse::runtime
