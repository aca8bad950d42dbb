// Quantizes the rows of a source, block by block. Every level runs this one
// routine, so all of them round alike.

#include "Runtime/Cpu/X86/Features.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <immintrin.h>

namespace postfuse::cpu {
namespace {

constexpr int quantizedLanes = 8;

/// The magnitude with the greatest bits, so that a NaN wins.
AVX2_FUNCTION float greatestMagnitude(const float *values, int64_t count) {
  __m256i greatest = _mm256_setzero_si256();
  for (int64_t i = 0; i < count; i += quantizedLanes)
    greatest = _mm256_max_epi32(
        greatest,
        _mm256_and_si256(_mm256_castps_si256(_mm256_loadu_ps(values + i)),
                         _mm256_set1_epi32(INT32_MAX)));
  __m128i half = _mm_max_epi32(_mm256_castsi256_si128(greatest),
                               _mm256_extracti128_si256(greatest, 1));
  half = _mm_max_epi32(half, _mm_shuffle_epi32(half, _MM_SHUFFLE(1, 0, 3, 2)));
  half = _mm_max_epi32(half, _mm_shuffle_epi32(half, _MM_SHUFFLE(2, 3, 0, 1)));
  return _mm_cvtss_f32(_mm_castsi128_ps(half));
}

AVX2_FUNCTION int32_t sumOfLanes(__m256i lanes) {
  __m128i half = _mm_add_epi32(_mm256_castsi256_si128(lanes),
                               _mm256_extracti128_si256(lanes, 1));
  half = _mm_add_epi32(half, _mm_shuffle_epi32(half, _MM_SHUFFLE(1, 0, 3, 2)));
  half = _mm_add_epi32(half, _mm_shuffle_epi32(half, _MM_SHUFFLE(2, 3, 0, 1)));
  return _mm_cvtsi128_si32(half);
}

/// A normal number that takes `magnitude` to at most 127. Its last two bits are
/// 0, so its product with the pivot is exact. Where that would overflow, it is
/// NaN.
float scaleFor(float magnitude) {
  if (!(magnitude < 0x1p110F))
    return NAN;
  const float least = std::max(magnitude * (1.0F / INT8_MAX), 0x1p-120F);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(least) + 3) & ~3U);
}

/// Writes `values * factor` as `Element`s, and gives their sum.
template <typename Element>
AVX2_FUNCTION int32_t roundInto(std::byte *into, const float *values,
                                int64_t count, float factor) {
  const __m256 factors = _mm256_set1_ps(factor);
  __m256i sums = _mm256_setzero_si256();
  for (int64_t i = 0; i < count; i += 2 * quantizedLanes) {
    const __m256i low =
        _mm256_cvtps_epi32(_mm256_loadu_ps(values + i) * factors);
    const __m256i high = _mm256_cvtps_epi32(
        _mm256_loadu_ps(values + i + quantizedLanes) * factors);
    sums = _mm256_add_epi32(sums, _mm256_add_epi32(low, high));
    const __m256i words = _mm256_permute4x64_epi64(
        _mm256_packs_epi32(low, high), _MM_SHUFFLE(3, 1, 2, 0));
    std::byte *place = into + i * sizeof(Element);
    if constexpr (sizeof(Element) == sizeof(int16_t))
      _mm256_storeu_si256(reinterpret_cast<__m256i *>(place), words);
    else
      _mm_storeu_si128(reinterpret_cast<__m128i *>(place),
                       _mm_packs_epi16(_mm256_castsi256_si128(words),
                                       _mm256_extracti128_si256(words, 1)));
  }
  return sumOfLanes(sums);
}

template <typename Element>
AVX2_FUNCTION void quantizeAs(const PanelFormat &format, const float *row,
                              int64_t depth, std::byte *into) {
  const int64_t count = format.groupDepth;
  const uint32_t zeroPoint = format.offset + format.commonZeroPoint;
  for (const float *end = row + depth; row < end; row += count) {
    const float scale = scaleFor(greatestMagnitude(row, count));
    const int32_t sum =
        roundInto<Element>(into + sizeof(BlockHeader), row, count, 1 / scale);
    const BlockHeader header{
        std::bit_cast<uint32_t>(BlockHeader::pivot) - zeroPoint * sum, scale,
        -BlockHeader::pivot * scale, scale * static_cast<float>(sum)};
    std::memcpy(into, &header, sizeof header);
    into += sizeof header + count * sizeof(Element);
  }
}

} // namespace

void quantizeBlocks(const PanelFormat &format, const float *row, int64_t depth,
                    std::byte *into) {
  if (format.dot == Dot::Words)
    return quantizeAs<int16_t>(format, row, depth, into);
  quantizeAs<int8_t>(format, row, depth, into);
}

} // namespace postfuse::cpu
