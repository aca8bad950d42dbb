#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_TARGET_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_TARGET_H

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace postfuse::cpu {

/// The processor as schedules see it: its vectors and its caches.
struct Target {
  /// The name of the instruction set in use, such as `avx512-vnni`.
  std::string_view level;
  /// Only the instruction set's own folder knows what these bits mean.
  unsigned features = 0;

  int vectorBytes = 32;
  int vectorRegisters = 16;
  /// The most rows of sums that a microkernel keeps in registers.
  int tileRows = 6;

  int64_t level1Bytes = int64_t{32} << 10;
  int64_t level2Bytes = int64_t{512} << 10;
  int64_t level3Bytes = int64_t{16} << 20;

  /// The results that pay for an instruction of code which serves only their
  /// shape or their chain.
  int resultsWorthAnInstruction = 2048;
  /// How many times the size of an output L3 has to be for caching it to pay.
  int cachedOutputs = 1;
  /// Whether the processor by itself brings a panel that is read in order from
  /// L2 into L1 in time.
  bool followsPanels = false;
  /// The streams that it takes to read main memory at a core's full speed.
  int memoryStreams = 1;

  /// The 32-bit lanes in a vector.
  int lanes() const { return vectorBytes / 4; }
  /// Whether a microkernel has registers for a tile of sums. Beside those, it
  /// holds the shorter side, one vector of the other, and a temporary.
  bool fitsRegisters(int rows, int vectors) const {
    return rows * vectors + std::min(rows, vectors) + 2 <= vectorRegisters;
  }
};

/// The most vectors that tile code works on at once. Four cover the latency of
/// an FMA, and pack into one vector of bytes.
inline constexpr int maxInterleave = 4;

/// The least that the vector movers take from memory at once.
inline constexpr int64_t shuffleBytes = 16;

/// How many workers a job of about `cycles` on one core should get.
inline int workersFor(double cycles, int available) {
  // Waking a worker and waiting for it takes 1 to 2 microseconds.
  constexpr double cyclesWorthAWorker = 12000;
  return std::clamp<double>(cycles / cyclesWorthAWorker, 1, available);
}

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_TARGET_H
