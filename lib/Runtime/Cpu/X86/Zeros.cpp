// Scans that find the part of a product's depth that adds nothing to its sums.

#include "Runtime/Cpu/X86/Features.h"

#include <bit>
#include <immintrin.h>

namespace postfuse::cpu {

/// As many floats as a cache line holds.
constexpr int64_t scannedFloats = 16;

AVX2_FUNCTION static bool areZero(const float *values) {
  const __m256i bits = _mm256_castps_si256(
      _mm256_or_ps(_mm256_loadu_ps(values), _mm256_loadu_ps(values + 8)));
  return _mm256_testz_si256(bits, _mm256_set1_epi32(INT32_MAX));
}

AVX2_FUNCTION std::pair<int64_t, int64_t>
findNonzeroColumns(Cursor matrix, int64_t rows, int64_t columns) {
  const auto rowAt = [&](int64_t row) {
    return reinterpret_cast<const float *>(matrix.address +
                                           row * matrix.rowStep);
  };
  int64_t end = 0;
  for (int64_t row = rows; row-- > 0 && end < columns;) {
    int64_t own = columns;
    while (own > end && own >= scannedFloats &&
           areZero(rowAt(row) + own - scannedFloats))
      own -= scannedFloats;
    end = std::max(end, own);
  }
  int64_t begin = roundDown(end, scannedFloats);
  for (int64_t row = 0; row < rows && begin > 0; ++row) {
    int64_t own = 0;
    while (own < begin && areZero(rowAt(row) + own))
      own += scannedFloats;
    begin = own;
  }
  return {begin, end};
}

AVX2_FUNCTION bool areFinite(std::span<const float> values) {
  constexpr int32_t infinity = 0x7F800000;
  int32_t greatest = 0;
  for (const float value : values)
    greatest = std::max(greatest, std::bit_cast<int32_t>(value) & infinity);
  return greatest < infinity;
}

} // namespace postfuse::cpu
