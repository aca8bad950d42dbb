// The levels of x86 that code is generated for, and which one the host has.

#include "Core/Support/Error.h"
#include "Runtime/Cpu/X86/Features.h"

#include <algorithm>
#include <array>
#include <unistd.h>
#include <xbyak/xbyak_util.h>

namespace postfuse::cpu {

namespace {

struct Level {
  std::string_view name;
  unsigned features;
};

constexpr auto levels = std::to_array<Level>({
    {"avx2", 0},
    {"avx2-vnni", Vnni},
    {"avx512", Avx512},
    {"avx512-vnni", Avx512 | Vnni},
    {"avx512-bf16", Avx512 | Vnni | Bf16},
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

Target targetWith(unsigned features) {
  // CPUID traps in a virtual machine, which makes it worth asking only once.
  static const Target caches = [] {
    Target target;
    target.level1Bytes = cacheBytes(_SC_LEVEL1_DCACHE_SIZE, target.level1Bytes);
    target.level2Bytes = cacheBytes(_SC_LEVEL2_CACHE_SIZE, target.level2Bytes);
    target.level3Bytes = cacheBytes(_SC_LEVEL3_CACHE_SIZE, target.level3Bytes);
    return target;
  }();
  Target target = caches;
  target.level = std::ranges::find(levels, features, &Level::features)->name;
  target.features = features;
  target.vectorBytes = hasAvx512(target) ? 64 : 32;
  target.vectorRegisters = hasAvx512(target) ? 32 : 16;
  // Six rows leave just enough registers for weights and source beside the
  // sums, of two vectors on AVX2 and of four on AVX-512.
  target.tileRows = 6;
  return target;
}

} // namespace

Target namedTarget(std::string_view level) {
  return targetWith(findLevel(level).features);
}

Target hostTarget(std::string_view cap) {
  const Level &allowed = cap.empty() ? levels.back() : findLevel(cap);

  using Xbyak::util::Cpu;
  static const Cpu cpu;
  const auto has = [](auto... features) { return (cpu.has(features) && ...); };
  if (!has(Cpu::tAVX2, Cpu::tFMA, Cpu::tF16C))
    fail("the cpu target needs AVX2, FMA and F16C, which this processor lacks");

  unsigned features = 0;
  if (has(Cpu::tAVX512F, Cpu::tAVX512BW, Cpu::tAVX512DQ, Cpu::tAVX512VL))
    features |= allowed.features & Avx512;
  if (features ? has(Cpu::tAVX512_VNNI) : has(Cpu::tAVX_VNNI))
    features |= allowed.features & Vnni;
  if (features == (Avx512 | Vnni) && has(Cpu::tAVX512_BF16, Cpu::tAVX512_VBMI))
    features |= allowed.features & Bf16;
  Target target = targetWith(features);
  if (hasAvx512(target) && has(Cpu::tINTEL))
    target.features |= SlowDivider;
  // A Xeon's L3 takes stores no faster than main memory does.
  if (has(Cpu::tINTEL, Cpu::tAVX512F))
    target.cachedOutputs = 8;
  target.followsPanels = hasAvx512(target) && has(Cpu::tINTEL);
  // One stream gets 12.5 GB/s on Ice Lake, and sixteen get 16.
  if (has(Cpu::tINTEL))
    target.memoryStreams = 16;
  return target;
}

} // namespace postfuse::cpu
