#include "Runtime/Cpu/X86/Target.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <array>
#include <unistd.h>
#include <xbyak/xbyak_util.h>

namespace postfuse::cpu {
namespace {

struct Level {
  std::string_view name;
  bool avx512, vnni, bf16;
};

constexpr auto levels = std::to_array<Level>({
    {"avx2", false, false, false},
    {"avx2-vnni", false, true, false},
    {"avx512", true, false, false},
    {"avx512-vnni", true, true, false},
    {"avx512-bf16", true, true, true},
});

const Level &findLevel(std::string_view name) {
  const auto *level = std::ranges::find(levels, name, &Level::name);
  if (level != levels.end())
    return *level;
  std::string names;
  for (const Level &known : levels)
    names.append(names.empty() ? "" : ", ").append(known.name);
  fail("unknown instruction set '", name, "'; expected one of ", names);
}

/// Xbyak reports no caches on AMD, so this asks the system.
int64_t cacheBytes(int name, int64_t fallback) {
  const int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : fallback;
}

} // namespace

Target Target::host(std::string_view cap) {
  const Level &allowed = cap.empty() ? levels.back() : findLevel(cap);

  // CPUID traps in a virtual machine, which makes it worth asking only once.
  using Xbyak::util::Cpu;
  static const Cpu cpu;
  static const Target caches = [] {
    Target target;
    target.level1Bytes = cacheBytes(_SC_LEVEL1_DCACHE_SIZE, target.level1Bytes);
    target.level2Bytes = cacheBytes(_SC_LEVEL2_CACHE_SIZE, target.level2Bytes);
    target.level3Bytes = cacheBytes(_SC_LEVEL3_CACHE_SIZE, target.level3Bytes);
    return target;
  }();
  const auto has = [](auto... features) { return (cpu.has(features) && ...); };
  if (!has(Cpu::tAVX2, Cpu::tFMA, Cpu::tF16C))
    fail("the cpu target needs AVX2, FMA and F16C, which this processor lacks");

  Target target = caches;
  target.avx512 = allowed.avx512 && has(Cpu::tAVX512F, Cpu::tAVX512BW,
                                        Cpu::tAVX512DQ, Cpu::tAVX512VL);
  target.vnni = allowed.vnni &&
                (target.avx512 ? has(Cpu::tAVX512_VNNI) : has(Cpu::tAVX_VNNI));
  target.bf16 = allowed.bf16 && target.avx512 && target.vnni &&
                has(Cpu::tAVX512_BF16, Cpu::tAVX512_VBMI);
  return target;
}

std::string_view Target::level() const {
  const auto *match = std::ranges::find_if(levels, [&](const Level &level) {
    return level.avx512 == avx512 && level.vnni == vnni && level.bf16 == bf16;
  });
  return match == levels.end() ? "custom" : match->name;
}

} // namespace postfuse::cpu
