// Turns rows of weights into the units of a panel.

#include "Runtime/Cpu/Schedule/Arithmetic.h"
#include "Runtime/Cpu/X86/Features.h"

namespace postfuse::cpu {

namespace {

/// Puts `Depth` consecutive rows side by side, column by column.
template <typename Element, int Depth>
AVX2_FUNCTION void interleaveRows(const std::byte *plain, std::byte *units,
                                  int64_t unitCount, int64_t columns) {
  const auto *__restrict from = reinterpret_cast<const Element *>(plain);
  auto *__restrict to = reinterpret_cast<Element *>(units);
  for (; unitCount > 0; --unitCount) {
    for (int64_t column = 0; column < columns; ++column)
      for (int row = 0; row < Depth; ++row)
        to[column * Depth + row] = from[row * columns + column];
    from += Depth * columns;
    to += Depth * columns;
  }
}

/// Puts eight rows in 32 bits. Shifting those right by 4 for each step leaves
/// the step's weights at the bottom of their `StepDepth` fields.
template <int StepDepth>
AVX2_FUNCTION void interleaveNibbles(const std::byte *plain, std::byte *units,
                                     int64_t unitCount, int64_t columns) {
  constexpr int rows = 8;
  const auto *__restrict from = reinterpret_cast<const uint8_t *>(plain);
  auto *__restrict to = reinterpret_cast<uint32_t *>(units);
  for (; unitCount > 0; --unitCount) {
    for (int64_t column = 0; column < columns; ++column) {
      uint32_t unit = 0;
      for (int row = 0; row < rows; ++row)
        unit |= uint32_t(from[row * columns + column] & 15)
                << (row % StepDepth * (32 / StepDepth) + row / StepDepth * 4);
      to[column] = unit;
    }
    from += rows * columns;
    to += columns;
  }
}

} // namespace

Interleave chooseInterleave(const PanelFormat &format) {
  const int depth = format.stepDepth();
  if (bitWidth(format.stored) == 4) {
    if (depth == 1)
      return interleaveNibbles<1>;
    return depth == 2 ? interleaveNibbles<2> : interleaveNibbles<4>;
  }
  return withUnsignedOfWidth(bitWidth(format.stored),
                             [&]<typename Element>(Element) -> Interleave {
                               switch (depth) {
                               case 2:
                                 return interleaveRows<Element, 2>;
                               case 4:
                                 return interleaveRows<Element, 4>;
                               case 8:
                                 return interleaveRows<Element, 8>;
                               case 16:
                                 return interleaveRows<Element, 16>;
                               default:
                                 return nullptr;
                               }
                             });
}

} // namespace postfuse::cpu
