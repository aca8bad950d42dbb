#include "Sides/Limits.h"

#include "Runtime/Cpu/Threads.h"
#include "Runtime/Cpu/X86/Features.h"

#include <cstring>
#include <immintrin.h>
#include <xbyak/xbyak.h>

namespace postfuse::bench {
namespace {

/// Calls `job(worker)` on all workers.
template <typename Job> void runOnAll(Workers &workers, const Job &job) {
  workers.run(
      workers.count(),
      [](const void *context, int worker) {
        (*static_cast<const Job *>(context))(worker);
      },
      &job);
}

/// A loop of independent multiply-accumulates.
class PeakLoop : Xbyak::CodeGenerator {
public:
  PeakLoop(ElementType type, const cpu::Target &target)
      : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::DontSetProtectRWE),
        target(target) {
    // More than the latency times the ports of any current core.
    int accumulators = target.vectorRegisters * 3 / 4;
    for (int index = 0; index < target.vectorRegisters; ++index)
      vxorps(vector(index), vector(index), vector(index));
    Xbyak::Label loop;
    mov(eax, iterations);
    align(64);
    L(loop);
    for (int index = 0; index < accumulators; ++index)
      operations += 2.0 * iterations * target.lanes() *
                    accumulate(type, vector(index), vector(accumulators),
                               vector(accumulators + 1));
    dec(eax);
    jnz(loop);
    vzeroupper();
    ret();
    setProtectModeRE();
  }
  PeakLoop(const PeakLoop &) = delete;
  PeakLoop &operator=(const PeakLoop &) = delete;
  ~PeakLoop() override { setProtectModeRW(/*throwException=*/false); }

  void run() const { getCode<void (*)()>()(); }

  /// Of one run.
  double operations = 0;

private:
  /// About 0.2 ms, which hides the start of the threads.
  static constexpr int iterations = 100'000;

  Xbyak::Xmm vector(int index) const {
    return {cpu::hasAvx512(target) ? Xbyak::Operand::ZMM : Xbyak::Operand::YMM,
            index};
  }

  /// Returns the products that it adds to each lane of `sum`.
  int accumulate(ElementType type, const Xbyak::Xmm &sum,
                 const Xbyak::Xmm &factor, const Xbyak::Xmm &temporary) {
    if (type == ElementType::BF16 && cpu::hasBf16(target)) {
      vdpbf16ps(sum, factor, factor);
      return 2;
    }
    if (isFloat(type)) {
      vfmadd231ps(sum, factor, factor);
      return 1;
    }
    if (cpu::hasVnni(target)) {
      vpdpbusd(sum, factor, factor,
               cpu::hasAvx512(target) ? Xbyak::EvexEncoding
                                      : Xbyak::VexEncoding);
      return 4;
    }
    // `vpmaddubsw` does twice as many, but saturates.
    vpmaddwd(temporary, factor, factor);
    vpaddd(sum, sum, temporary);
    return 2;
  }

  cpu::Target target;
};

void copyPlainly(std::byte *to, const std::byte *from, int64_t bytes) {
  std::memcpy(to, from, bytes);
}

__attribute__((target("avx2"))) void
copyStreaming(std::byte *to, const std::byte *from, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += sizeof(__m256i))
    _mm256_stream_si256(
        reinterpret_cast<__m256i *>(to + at),
        _mm256_load_si256(reinterpret_cast<const __m256i *>(from + at)));
  _mm_sfence();
}

} // namespace

Contender arithmeticLimit(ElementType type, double operations,
                          const Machine &machine) {
  auto loop = std::make_shared<PeakLoop>(type, cpu::hostTarget(machine.isa));
  Contender::Timer timeLoops =
      timerOf([loop, workers = runtime::sharedPool(machine.threads)] {
        runOnAll(*workers, [&](int) { loop->run(); });
      });
  double share = operations / (loop->operations * machine.threads);
  return {"limit", Pool::Postfuse,
          [=](int64_t calls) { return timeLoops(calls) * share; }};
}

std::vector<Contender> copies(int64_t bytes, const Machine &machine) {
  constexpr int64_t lineBytes = 64;
  int64_t part = roundUp(bytes / 2 / machine.threads, lineBytes);
  // Random, as pages that were never written would all be one page of zeros.
  Tensor from = Tensor::random(ElementType::U8, {machine.threads, part});
  Tensor to(ElementType::U8, from.shape);
  auto contender = [&](const char *name, auto *copy) {
    return Contender{
        name, Pool::Postfuse,
        timerOf([=, workers = runtime::sharedPool(machine.threads)] {
          runOnAll(*workers, [&](int worker) {
            copy(to.data() + worker * part, from.data() + worker * part, part);
          });
        })};
  };
  return {contender("memcpy", copyPlainly),
          contender("streaming stores", copyStreaming)};
}

} // namespace postfuse::bench
