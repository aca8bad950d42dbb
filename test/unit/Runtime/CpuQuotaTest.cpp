#include "Runtime/Cpu/CpuQuota.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <map>
#include <unistd.h>

namespace postfuse::test {
namespace {

/// The quota on a system that has just these files, or 0 if there is none.
int64_t quotaWith(const std::map<std::string, std::string> &files) {
  std::filesystem::path root =
      testing::TempDir() + "postfuse-quota-" + std::to_string(getpid());
  for (const auto &[name, contents] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << contents << '\n';
  }
  std::optional<int64_t> quota = runtime::readCpuQuota(root);
  std::filesystem::remove_all(root);
  return quota.value_or(0);
}

TEST(CpuQuota, IsTheLeastOfTheGroupsAroundTheProcess) {
  auto quota = [](const char *outer, const char *own) {
    return quotaWith({{"proc/self/mountinfo",
                       "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                       "35 21 0:30 / /cg rw shared:9 - cgroup2 none rw"},
                      {"proc/self/cgroup", "0::/batch/job:7"},
                      {"cg/batch/cpu.max", outer},
                      {"cg/batch/job:7/cpu.max", own},
                      {"cg/batch/other/cpu.max", "1000 100000"}});
  };
  EXPECT_EQ(quota("max 100000", "max 100000"), 0);
  EXPECT_EQ(quota("max 100000", "250000 100000"), 3);
  EXPECT_EQ(quota("100000 50000", "max 100000"), 2);
  EXPECT_EQ(quota("400000 100000", "800000 100000"), 4);
}

TEST(CpuQuota, IsFoundInAContainerWithVersion1) {
  auto quota = [](const char *microseconds) {
    return quotaWith(
        {{"proc/self/mountinfo",
          "40 30 0:31 /docker/a1 /cg/set ro - cgroup cgroup rw,cpuset\n"
          "41 30 0:32 /docker/a1 /cg/cpu ro - cgroup cgroup rw,cpuacct,cpu\n"
          "42 30 0:33 / /cg/unified ro - cgroup2 cgroup2 rw"},
         {"proc/self/cgroup",
          "5:cpuset:/elsewhere\n4:cpuacct,cpu:/docker/a1/inner\n0::/"},
         {"cg/cpu/inner/cpu.cfs_quota_us", microseconds},
         {"cg/cpu/inner/cpu.cfs_period_us", "20000"}});
  };
  EXPECT_EQ(quota("-1"), 0);
  EXPECT_EQ(quota("100000"), 5);
}

TEST(CpuQuota, IsAbsentWithoutControlGroups) { EXPECT_EQ(quotaWith({}), 0); }

} // namespace
} // namespace postfuse::test
