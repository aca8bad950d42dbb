#include "Sides/Limits.h"

#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Isa/PeakLoop.h"
#include "Runtime/Cpu/Threads.h"

#include <cstring>
#include <immintrin.h>
#include <tuple>

namespace postfuse::bench {
namespace {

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

void readLines(const std::byte *from, int64_t bytes) {
  // One load brings a whole line.
  for (int64_t at = 0; at < bytes; at += cacheLineBytes)
    std::ignore = +*reinterpret_cast<const volatile int64_t *>(from + at);
}

} // namespace

Contender reading(int64_t bytes, const Machine &machine) {
  const int64_t part = roundUp(bytes / machine.threads, cacheLineBytes);
  Tensor data = Tensor::random(ElementType::U8, {machine.threads, part});
  return {"reading", Pool::Postfuse,
          timerOf([=, workers = runtime::sharedPool(machine.threads)] {
            forEachWorker(*workers, workers->count(), [&](int worker) {
              readLines(data.data() + worker * part, part);
            });
          })};
}

Contender slowerOf(const Contender &one, const Contender &other) {
  return {one.name + " or " + other.name, one.pool, [=](int64_t calls) {
            return std::max(one.time(calls), other.time(calls));
          }};
}

Contender arithmeticLimit(ElementType type, double operations,
                          const Machine &machine) {
  cpu::PeakLoop loop =
      cpu::generatePeakLoop(cpu::hostTarget(machine.isa), type);
  Contender::Timer timeLoops =
      timerOf([loop, workers = runtime::sharedPool(machine.threads)] {
        forEachWorker(*workers, workers->count(),
                      [&](int) { loop.routine->call(); });
      });
  double share = operations / (loop.operations * machine.threads);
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
          forEachWorker(*workers, workers->count(), [&](int worker) {
            copy(to.data() + worker * part, from.data() + worker * part, part);
          });
        })};
  };
  return {contender("memcpy", copyPlainly),
          contender("streaming stores", copyStreaming)};
}

} // namespace postfuse::bench
