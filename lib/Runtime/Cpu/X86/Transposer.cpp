// The source is a set of lines, each contiguous, and so is the target; element
// j of source line i becomes element i of target line j.

#include "Runtime/Cpu/X86/Movers.h"

#include <algorithm>
#include <cstring>
#include <immintrin.h>

namespace postfuse::cpu {
namespace {

/// The most lines of either side that are handled together.
constexpr int64_t maxLines = 256;

/// Stands in for a source line that is outside.
constexpr std::array<std::byte, maxLines * sizeof(uint64_t)> zeroLine = {};

struct Lines {
  const std::byte *const *source;
  int64_t sourceCount;
  std::byte *target;
  const int64_t *targetOffsets;
  int64_t targetCount;
  /// Whether the target is in L1, and so needs no fetching.
  bool isTargetNear = false;
};

/// Interleaves the first halves of `a` and `b` into `a`, and the second halves
/// into `b`, within each 16 bytes.
template <int Width> AVX2_FUNCTION void zip(__m256i &a, __m256i &b) {
  const __m256i x = a, y = b;
  if constexpr (Width == 1)
    a = _mm256_unpacklo_epi8(x, y), b = _mm256_unpackhi_epi8(x, y);
  else if constexpr (Width == 2)
    a = _mm256_unpacklo_epi16(x, y), b = _mm256_unpackhi_epi16(x, y);
  else if constexpr (Width == 4)
    a = _mm256_unpacklo_epi32(x, y), b = _mm256_unpackhi_epi32(x, y);
  else
    a = _mm256_unpacklo_epi64(x, y), b = _mm256_unpackhi_epi64(x, y);
}

/// Turns one square of 16 bytes a side, or two that lie on top of each other,
/// from source line `line` and its element `element` on.
template <int Width, int Squares>
AVX2_FUNCTION __attribute__((always_inline)) inline void
turn(const Lines &lines, int64_t line, int64_t element) {
  constexpr int side = shuffleBytes / Width;
  __m256i rows[side];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) {
    const auto *const *source = lines.source + line + i;
    const int64_t at = element * Width;
    rows[i] = _mm256_castsi128_si256(
        _mm_loadu_si128(reinterpret_cast<const __m128i *>(source[0] + at)));
    if constexpr (Squares == 2)
      rows[i] = _mm256_inserti128_si256(
          rows[i],
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(source[side] + at)),
          1);
  }

  // Each round moves one bit of the row's number into that of the element.
#pragma GCC unroll 4
  for (int distance = side / 2; distance > 0; distance /= 2)
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      if (!(i & distance))
        zip<Width>(rows[i], rows[i + distance]);

#pragma GCC unroll 16
  for (int i = 0; i < side; ++i)
    std::memcpy(lines.target + lines.targetOffsets[element + i] + line * Width,
                &rows[i], Squares * shuffleBytes);
}

// There are more lines than the processor follows by itself. Inlined, these
// would take the registers that the squares need.

constexpr int64_t prefetchBytes = 2 * cacheLineBytes;

__attribute__((noinline)) void prefetchSource(const Lines &lines, int64_t first,
                                              int64_t count, int64_t offset) {
  for (int64_t i = first; i < first + count; ++i)
    _mm_prefetch(lines.source[i] + offset + prefetchBytes - 1, _MM_HINT_T0);
}

__attribute__((noinline)) void prefetchTarget(const Lines &lines, int64_t first,
                                              int64_t end, int64_t offset) {
  for (int64_t j = first; j < end; ++j)
    _mm_prefetch(lines.target + lines.targetOffsets[j] + offset + prefetchBytes,
                 _MM_HINT_T1);
}

/// A last square that does not fit overlaps the one before it.
template <int Width, int Squares> AVX2_FUNCTION void turnAll(const Lines &all) {
  // No store can change this copy, so it stays in registers.
  const Lines lines = all;
  constexpr int64_t side = shuffleBytes / Width, height = Squares * side;
  constexpr int64_t perCacheLine = cacheLineBytes / Width;
  for (int64_t band = 0; band < lines.targetCount; band += perCacheLine) {
    const int64_t bandEnd = std::min(band + perCacheLine, lines.targetCount);
    for (int64_t next = 0; next < lines.sourceCount; next += height) {
      const int64_t line = std::min(next, lines.sourceCount - height);
      prefetchSource(all, line, height, band * Width);
      if (next % perCacheLine == 0 && !lines.isTargetNear)
        prefetchTarget(all, band, bandEnd, line * Width);
      for (int64_t element = band; element < bandEnd; element += side)
        turn<Width, Squares>(lines, line,
                             std::min(element, lines.targetCount - side));
    }
  }
}

/// Turns 16 lines of 16 elements of 32 bits, as two halves of 8 elements. The
/// loads do one of the four rounds.
AVX512_FUNCTION __attribute__((always_inline)) inline void
turnWide(const Lines &lines, int64_t line, int64_t element) {
  constexpr int side = 8;
  const __m512i lowParts = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
  const __m512i highParts = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
  const std::byte *const *source = lines.source + line;
#pragma GCC unroll 2
  for (int64_t first = element; first < element + 2 * side; first += side) {
    __m512i rows[side];
#pragma GCC unroll 8
    for (int i = 0; i < side; ++i) {
      __m256i upper, lower;
      std::memcpy(&upper, source[i] + first * sizeof(float), sizeof(upper));
      std::memcpy(&lower, source[i + side] + first * sizeof(float),
                  sizeof(lower));
      rows[i] = _mm512_inserti64x4(_mm512_castsi256_si512(upper), lower, 1);
    }
#pragma GCC unroll 2
    for (int distance = 2; distance > 0; distance /= 2)
#pragma GCC unroll 8
      for (int i = 0; i < side; ++i)
        if (!(i & distance)) {
          const __m512i x = rows[i], y = rows[i + distance];
          rows[i] = _mm512_unpacklo_epi32(x, y);
          rows[i + distance] = _mm512_unpackhi_epi32(x, y);
        }
#pragma GCC unroll 8
    for (int i = 0; i < side; ++i)
      _mm512_storeu_si512(
          lines.target + lines.targetOffsets[first + i] + line * sizeof(float),
          _mm512_permutex2var_epi64(rows[i % 4], i < 4 ? lowParts : highParts,
                                    rows[i % 4 + 4]));
  }
}

AVX512_FUNCTION void turnAllWide(const Lines &all) {
  const Lines lines = all;
  constexpr int64_t side = cacheLineBytes / sizeof(float);
  for (int64_t band = 0; band < lines.targetCount; band += side) {
    const int64_t element = std::min(band, lines.targetCount - side);
    for (int64_t next = 0; next < lines.sourceCount; next += side) {
      const int64_t line = std::min(next, lines.sourceCount - side);
      prefetchSource(all, line, side, band * sizeof(float));
      if (!lines.isTargetNear)
        prefetchTarget(all, element, element + side, line * sizeof(float));
      turnWide(lines, line, element);
    }
  }
}

template <int Width> void transpose(const Lines &lines) {
  constexpr int64_t side = shuffleBytes / Width;
  if (lines.targetCount >= side && lines.sourceCount >= 2 * side)
    return turnAll<Width, 2>(lines);
  if (lines.targetCount >= side && lines.sourceCount >= side)
    return turnAll<Width, 1>(lines);
  for (int64_t j = 0; j < lines.targetCount; ++j)
    for (int64_t i = 0; i < lines.sourceCount; ++i)
      std::memcpy(lines.target + lines.targetOffsets[j] + i * Width,
                  lines.source[i] + j * Width, Width);
}

void transposeWide(const Lines &lines) {
  constexpr int64_t side = cacheLineBytes / sizeof(float);
  std::min(lines.sourceCount, lines.targetCount) >= side
      ? turnAllWide(lines)
      : transpose<sizeof(float)>(lines);
}

/// Calls `visit(i, offset)` for the `count` indices of `term` from `first`.
template <typename Visit>
void forEachOffset(const Term &term, int64_t first, int64_t count,
                   Visit visit) {
  for (int64_t done = 0; done < count;) {
    const Run run = term.runAt(first + done, count - done);
    const int64_t stride = run.offset == outside ? 0 : run.stride;
    for (int64_t i = 0; i < run.length; ++i)
      visit(done + i, run.offset + i * stride);
    done += run.length;
  }
}

/// The consecutive elements of `term` from `index` on.
Run contiguousRun(const Term &term, int64_t index, int64_t limit) {
  Run run = term.runAt(index, std::min(limit, maxLines));
  if (run.offset != outside && run.stride != 1)
    run.length = 1;
  return run;
}

/// The source is contiguous along its columns. If it is so along its rows, the
/// route has been flipped, and each move is.
class Transposer final : public Mover {
public:
  Transposer(Route route, bool flipped, const Target &target)
      : route(std::move(route)), flipped(flipped),
        width(bitWidth(this->route.to.type) / 8),
        transposeLines(withUnsignedOfWidth(
            8 * width, [](auto zero) { return &transpose<sizeof(zero)>; })) {
    if (width == sizeof(float) && hasAvx512(target))
      transposeLines = transposeWide;
  }

  void move(const Corner &from, const Corner &to, int64_t rows,
            int64_t columns) const override {
    Corner source = from, target = to;
    if (flipped) {
      std::swap(source.row, source.column);
      std::swap(target.row, target.column);
      std::swap(rows, columns);
    }
    const int64_t end = source.column + columns;
    while (source.column < end) {
      const Run along =
          contiguousRun(route.from.columns, source.column, end - source.column);
      moveColumns(source, target, rows, along);
      source.column += along.length;
      target.column += along.length;
    }
  }

private:
  void moveColumns(const Corner &from, const Corner &to, int64_t rows,
                   const Run &along) const {
    std::array<int64_t, maxLines> targetOffsets;
    forEachOffset(route.to.columns, to.column, along.length,
                  [&, width = width](int64_t j, int64_t offset) {
                    targetOffsets[j] = offset * width;
                  });

    const int64_t start = addOffsets(from.offset, along.offset);
    for (int64_t row = 0; row < rows;) {
      const Run across = contiguousRun(route.to.rows, to.row + row, rows - row);
      std::array<const std::byte *, maxLines> sourceLines;
      forEachOffset(route.from.rows, from.row + row, across.length,
                    [&, width = width](int64_t i, int64_t offset) {
                      offset = addOffsets(start, offset);
                      sourceLines[i] = offset == outside
                                           ? zeroLine.data()
                                           : from.buffer + offset * width;
                    });
      const Lines lines{sourceLines.data(),
                        across.length,
                        to.buffer + (to.offset + across.offset) * width,
                        targetOffsets.data(),
                        along.length,
                        route.isTargetNear};
      route.streaming ? stream(lines, sourceLines) : transposeLines(lines);
      row += across.length;
    }
  }

  /// Each band of target lines passes through L1, and then past the caches.
  /// `source` is that of `lines`, and moves along.
  void stream(const Lines &lines, std::span<const std::byte *> source) const {
    alignas(cacheLineBytes) std::array<std::byte, maxLines * cacheLineBytes>
        stage;
    std::array<int64_t, cacheLineBytes> places;
    const int64_t band = cacheLineBytes / width;
    const int64_t lineBytes = lines.sourceCount * width;
    for (int64_t j = 0; j < band; ++j)
      places[j] = j * lineBytes;
    for (int64_t first = 0; first < lines.targetCount; first += band) {
      const int64_t count = std::min(band, lines.targetCount - first);
      transposeLines({lines.source, lines.sourceCount, stage.data(),
                      places.data(), count, /*isTargetNear=*/true});
      const int64_t *offsets = lines.targetOffsets + first;
      for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
        while (end < count && offsets[end] == offsets[end - 1] + lineBytes)
          ++end;
        streamBytes(lines.target + offsets[begin], &stage[places[begin]],
                    (end - begin) * lineBytes);
      }
      for (const std::byte *&line : source.first(lines.sourceCount))
        line += count * width;
    }
  }

  Route route;
  bool flipped;
  int64_t width;
  void (*transposeLines)(const Lines &);
};

} // namespace

std::unique_ptr<Mover> makeTransposer(const Route &route,
                                      const Target &target) {
  if (route.to.rows.isGuarded() || route.to.columns.isGuarded())
    return nullptr;
  const auto crosses = [&](const Route::Side &alongRows,
                           const Route::Side &alongColumns) {
    return isWorthTransposing(
        route.to.type, alongRows.rows.contiguousLength(route.rows),
        alongColumns.columns.contiguousLength(route.columns));
  };
  if (crosses(route.to, route.from))
    return std::make_unique<Transposer>(route, false, target);
  if (!crosses(route.from, route.to))
    return nullptr;
  Route flipped = route;
  std::swap(flipped.from.rows, flipped.from.columns);
  std::swap(flipped.to.rows, flipped.to.columns);
  return std::make_unique<Transposer>(std::move(flipped), true, target);
}

} // namespace postfuse::cpu
