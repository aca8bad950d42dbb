#include "Runtime/Cpu/X86/Movers.h"

#include <atomic>
#include <cstring>
#include <immintrin.h>

namespace postfuse::cpu {
namespace {

/// Evenly spaced elements of a buffer.
struct Line {
  std::byte *buffer;
  int64_t offset, stride;
};

using CopyLine = void (*)(const Line &from, const Line &to, int64_t count);

AVX2_FUNCTION void copyBytes(std::byte *to, const std::byte *from,
                             int64_t bytes) {
  // Fetching ahead carries over from one short run to the next, which gains a
  // tenth on a channel shuffle.
  constexpr int64_t piece = cacheLineBytes, ahead = 8 * cacheLineBytes;
  if (bytes < piece)
    return void(std::memmove(to, from, bytes));

  const auto copyPiece = [&](int64_t offset) AVX2_FUNCTION {
    const auto *source = reinterpret_cast<const __m256i *>(from + offset);
    auto *target = reinterpret_cast<__m256i *>(to + offset);
    _mm_prefetch(from + offset + ahead, _MM_HINT_T0);
    const __m256i low = _mm256_loadu_si256(source);
    const __m256i high = _mm256_loadu_si256(source + 1);
    _mm256_storeu_si256(target, low);
    _mm256_storeu_si256(target + 1, high);
  };
  // The first and the last piece overlap those that are aligned.
  copyPiece(0);
  for (int64_t offset = piece - reinterpret_cast<uintptr_t>(to) % piece;
       offset < bytes - piece; offset += piece)
    copyPiece(offset);
  copyPiece(bytes - piece);
}

template <typename Element>
AVX2_FUNCTION void copyElements(const Line &from, const Line &to,
                                int64_t count) {
  constexpr int64_t width = sizeof(Element);
  const std::byte *source = from.buffer + from.offset * width;
  std::byte *target = to.buffer + to.offset * width;
  if (from.stride == 1 && to.stride == 1) {
    copyBytes(target, source, count * width);
  } else if (from.stride == 0 && to.stride == 1) {
    Element value;
    std::memcpy(&value, source, width);
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(target + i * width, &value, width);
  } else {
    const int64_t read = from.stride * width, write = to.stride * width;
    for (int64_t i = 0; i < count; ++i)
      std::memmove(target + i * write, source + i * read, width);
  }
}

template <typename Element>
void streamElements(const Line &from, const Line &to, int64_t count) {
  constexpr int64_t width = sizeof(Element);
  if (from.stride != 1 || to.stride != 1)
    return copyElements<Element>(from, to, count);
  streamBytes(to.buffer + to.offset * width, from.buffer + from.offset * width,
              count * width);
}

template <bool IsSigned>
AVX2_FUNCTION void unpackNibbles(const Line &from, const Line &to,
                                 int64_t count) {
  const auto *source = reinterpret_cast<const uint8_t *>(from.buffer);
  auto *target = reinterpret_cast<uint8_t *>(to.buffer) + to.offset;
  const auto extend = [](int bits) -> uint8_t {
    return IsSigned ? ((bits & 15) ^ 8) - 8 : bits & 15;
  };
  const auto unpackOne = [&](int64_t i) {
    const int64_t offset = from.offset + i * from.stride;
    target[i * to.stride] = extend(source[offset >> 1] >> (offset & 1) * 4);
  };

  int64_t done = 0;
  if (from.stride == 1 && to.stride == 1) {
    if (from.offset & 1)
      unpackOne(done++);
    const uint8_t *pairs = source + (from.offset + done) / 2;
    const int64_t pairCount = (count - done) / 2;
    for (int64_t pair = 0; pair < pairCount; ++pair) {
      const uint16_t both = extend(pairs[pair]) | extend(pairs[pair] >> 4) << 8;
      std::memcpy(target + done + 2 * pair, &both, sizeof(both));
    }
    done += 2 * pairCount;
  }
  for (; done < count; ++done)
    unpackOne(done);
}

AVX2_FUNCTION void packNibbles(const Line &from, const Line &to,
                               int64_t count) {
  const auto *source = reinterpret_cast<uint8_t *>(from.buffer) + from.offset;
  auto *target = reinterpret_cast<uint8_t *>(to.buffer);
  // The other half of the byte may be another thread's to write.
  const auto packOne = [&](int64_t i) {
    const int64_t offset = to.offset + i * to.stride;
    const int shift = (offset & 1) * 4;
    const std::atomic_ref byte(target[offset >> 1]);
    const int change = (byte.load(std::memory_order_relaxed) >> shift) ^
                       source[i * from.stride];
    byte.fetch_xor((change & 15) << shift, std::memory_order_relaxed);
  };

  int64_t done = 0;
  if (from.stride == 1 && to.stride == 1) {
    if (to.offset & 1)
      packOne(done++);
    uint8_t *pairs = target + (to.offset + done) / 2;
    const int64_t pairCount = (count - done) / 2;
    for (int64_t pair = 0; pair < pairCount; ++pair) {
      uint16_t both;
      std::memcpy(&both, source + done + 2 * pair, sizeof(both));
      pairs[pair] = (both & 0x0F) | (both >> 4 & 0xF0);
    }
    done += 2 * pairCount;
  }
  for (; done < count; ++done)
    packOne(done);
}

CopyLine chooseCopy(const Route &route) {
  if (bitWidth(route.from.type) == 4)
    return isSignedInteger(route.from.type) ? unpackNibbles<true>
                                            : unpackNibbles<false>;
  if (bitWidth(route.to.type) == 4)
    return packNibbles;
  return withUnsignedOfWidth(bitWidth(route.to.type),
                             [&]<typename Element>(Element) -> CopyLine {
                               return route.streaming ? streamElements<Element>
                                                      : copyElements<Element>;
                             });
}

/// Calls `visit(from, to)` with runs of one length that cover `count` indices
/// of both terms, except where `to` is outside.
template <typename Visit>
void forEachRun(const Term &from, int64_t fromIndex, const Term &to,
                int64_t toIndex, int64_t count, Visit visit) {
  for (int64_t done = 0; done < count;) {
    Run source = from.runAt(fromIndex + done, count - done);
    const Run target = to.runAt(toIndex + done, source.length);
    source.length = target.length;
    if (target.offset != outside)
      visit(source, target);
    done += target.length;
  }
}

class Copier final : public Mover {
public:
  explicit Copier(const Route &route) : route(route), copy(chooseCopy(route)) {}

  void move(const Corner &from, const Corner &to, int64_t rows,
            int64_t columns) const override {
    forEachRun(route.from.columns, from.column, route.to.columns, to.column,
               columns, [&](const Run &fromColumns, const Run &toColumns) {
                 forEachRun(route.from.rows, from.row, route.to.rows, to.row,
                            rows, [&](const Run &fromRows, const Run &toRows) {
                              copyBlock(from, {fromRows, fromColumns}, to,
                                        {toRows, toColumns});
                            });
               });
  }

private:
  struct Block {
    Run lines, elements;
  };

  void copyBlock(const Corner &from, Block source, const Corner &to,
                 Block target) const {
    const bool contiguous =
        source.elements.stride == 1 && target.elements.stride == 1;
    const bool byColumns = contiguous ? target.elements.length == 1
                                      : target.elements.length < shuffleBytes;
    if (byColumns && target.lines.length > target.elements.length) {
      std::swap(source.lines, source.elements);
      std::swap(target.lines, target.elements);
    }

    uint64_t zero = 0;
    Line read{reinterpret_cast<std::byte *>(&zero), 0, 0};
    if (source.lines.offset == outside || source.elements.offset == outside)
      source.lines.stride = 0;
    else
      read = {from.buffer,
              from.offset + source.lines.offset + source.elements.offset,
              source.elements.stride};
    Line write{to.buffer,
               to.offset + target.lines.offset + target.elements.offset,
               target.elements.stride};
    for (int64_t line = 0; line < target.lines.length; ++line) {
      copy(read, write, target.elements.length);
      read.offset += source.lines.stride;
      write.offset += target.lines.stride;
    }
  }

  Route route;
  CopyLine copy;
};

/// Widens squares of 4-bit elements along their rows, in which they lie, and
/// transposes the bytes.
class NibbleTransposer final : public Mover {
public:
  static std::unique_ptr<Mover> make(const Route &route, const Target &target) {
    if (route.from.rows.contiguousLength(route.rows) < 2 * shuffleBytes)
      return nullptr;
    Route turning = route;
    turning.from = {route.to.type, Term(1), Term(side)};
    auto turn = makeTransposer(turning, target);
    return turn ? std::make_unique<NibbleTransposer>(route, std::move(turn))
                : nullptr;
  }

  NibbleTransposer(const Route &route, std::unique_ptr<Mover> turn)
      : widen({.from = {route.from.type, route.from.columns, route.from.rows},
               .to = {route.to.type, Term(side), Term(1)}}),
        turn(std::move(turn)) {}

  void move(const Corner &from, const Corner &to, int64_t rows,
            int64_t columns) const override {
    std::array<std::byte, side * side> bytes;
    const Corner square{bytes.data()};
    for (int64_t j = 0; j < columns; j += side)
      for (int64_t i = 0; i < rows; i += side) {
        const int64_t height = std::min(side, rows - i);
        const int64_t width = std::min(side, columns - j);
        widen.move({from.buffer, from.offset, from.column + j, from.row + i},
                   square, width, height);
        turn->move(square, {to.buffer, to.offset, to.row + i, to.column + j},
                   height, width);
      }
  }

private:
  static constexpr int64_t side = 64;

  Copier widen;
  std::unique_ptr<Mover> turn;
};

} // namespace

AVX2_FUNCTION void streamBytes(std::byte *to, const std::byte *from,
                               int64_t bytes) {
  const int64_t head = std::min<int64_t>(
      -reinterpret_cast<uintptr_t>(to) % cacheLineBytes, bytes);
  const int64_t end = head + roundDown(bytes - head, cacheLineBytes);
  if (head != 0)
    std::memmove(to, from, head);
  for (int64_t i = head; i < end; i += sizeof(__m256i))
    _mm256_stream_si256(
        reinterpret_cast<__m256i *>(to + i),
        _mm256_loadu_si256(reinterpret_cast<const __m256i *>(from + i)));
  if (end != bytes)
    std::memmove(to + end, from + end, bytes - end);
}

std::unique_ptr<Mover> makeCopier(const Route &route) {
  return std::make_unique<Copier>(route);
}

std::unique_ptr<Mover> makeMover(CodeCache &cache, const Route &route) {
  if (route.writesOffsets)
    return makeOffsetWriter(route);
  if (bitWidth(route.from.type) == bitWidth(route.to.type)) {
    if (auto transposer = makeTransposer(route, cache.target()))
      return transposer;
    if (auto grouper = makeRowGrouper(cache, route))
      return grouper;
    if (auto permuter = makePermuter(cache, route))
      return permuter;
  } else if (bitWidth(route.from.type) == 4) {
    if (auto transposer = NibbleTransposer::make(route, cache.target()))
      return transposer;
  }
  return makeCopier(route);
}

} // namespace postfuse::cpu
