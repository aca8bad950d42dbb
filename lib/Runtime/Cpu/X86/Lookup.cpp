// The low six bits of an index pick one of 64 words, and the next two a byte of
// that word.

#include "Runtime/Cpu/X86/Lookup.h"

#include <bit>

namespace postfuse::cpu {
namespace {

constexpr int words = ByteTable::size / sizeof(int32_t);

/// The word that each lane of `index` picks among `count` from `first` on.
Vector pickWords(VectorBlock &block, const ByteTable &table, Vector index,
                 int first, int count) {
  const int lanes = block.target().lanes();
  const auto wordsFrom = [&](int start) {
    return block.tabulate([&](int lane) {
      uint32_t word = 0;
      for (int byte = 0; byte < 4; ++byte)
        word |= uint32_t(table.excess[byte * words + start + lane]) << 8 * byte;
      return word;
    });
  };
  const bool isWide = hasAvx512(block.target());
  if (isWide && count == 2 * lanes)
    return block.update({index, wordsFrom(first), wordsFrom(first + lanes)},
                        X86_STEP(vpermi2d(r.result, r.b, r.c)));
  if (count == lanes)
    return block.compute({index, wordsFrom(first)},
                         X86_STEP(vpermd(r.result, r.a, r.b)));

  const int half = count / 2, toSign = std::countl_zero(uint32_t(half));
  const Vector low = pickWords(block, table, index, first, half);
  const Vector high = pickWords(block, table, index, first + half, half);
  if (isWide)
    return block.compute({index, low, high}, [=](Assembler &as, auto &r) {
      as.vptestmd(as.k1, r.a, as.splat(half));
      as.vpblendmd(r.result | as.k1, r.b, r.c);
    });
  const Vector isHigh =
      block.compute({index}, X86_STEP(vpslld(r.result, r.a, toSign)));
  return block.compute({low, high, isHigh},
                       X86_STEP(vblendvps(r.result, r.a, r.b, r.c)));
}

} // namespace

Lanes emitLookup(VectorBlock &block, const ByteTable &table,
                 const Lanes &index) {
  const auto masked = [&](Vector value, int32_t mask) {
    return block.compute({value, block.splat(mask)},
                         X86_STEP(vandps(r.result, r.a, r.b)));
  };
  const Vector word = pickWords(block, table, index.low, 0, words);
  const Vector bitsBelow = masked(
      block.compute({index.low}, X86_STEP(vpsrld(r.result, r.a, 3))), 24);
  const Vector excess = masked(
      block.compute({word, bitsBelow}, X86_STEP(vpsrlvd(r.result, r.a, r.b))),
      UINT8_MAX);
  if (table.least == 0)
    return {ScalarType::I32, excess};
  return {ScalarType::I32, block.compute({excess, block.splat(table.least)},
                                         X86_STEP(vpaddd(r.result, r.a, r.b)))};
}

} // namespace postfuse::cpu
