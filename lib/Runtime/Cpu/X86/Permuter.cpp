// Writes out the move of one row as byte shuffles. Each piece of the target
// takes its bytes from as few 16-byte windows of the source as cover them. That
// serves channel shuffles, interleaving, short transpositions, reversal and
// small strides alike.

#include "Runtime/Cpu/X86/Assembler.h"
#include "Runtime/Cpu/X86/Movers.h"

#include <algorithm>
#include <bit>

namespace postfuse::cpu {
namespace {

using namespace Xbyak::util;

constexpr int64_t pieceBytes = 2 * shuffleBytes;
/// A longer row would take longer to generate than to gather.
constexpr int64_t maxRowBytes = 8192;
/// Makes `vpshufb` give zero.
constexpr std::byte noByte{0x80};

/// The offsets of one byte of a row, from where the row starts on each side.
struct ByteMove {
  int64_t to, from;
};

using Pattern = std::vector<ByteMove>;

/// The moves of the first `columns` columns, in the order of the target. Empty
/// if an offset does not fit in an instruction.
Pattern patternOf(const Route &route, int64_t columns) {
  const int64_t width = bitWidth(route.to.type) / 8;
  const auto fits = [&](int64_t offset) {
    return offset == outside || std::abs(offset) < INT32_MAX / 2 / width;
  };
  Pattern pattern;
  for (int64_t column = 0; column < columns; ++column) {
    const int64_t from = route.from.columns.at(column);
    const int64_t to = route.to.columns.at(column);
    if (!fits(from) || !fits(to))
      return {};
    for (int64_t byte = 0; byte < width && to != outside; ++byte)
      pattern.push_back(
          {to * width + byte, from == outside ? outside : from * width + byte});
  }
  std::ranges::sort(pattern, {}, &ByteMove::to);
  return pattern;
}

/// The routine takes `(source, target, rows, sourceStep, targetStep)`.
class PermuterGenerator {
public:
  PermuterGenerator(Assembler &as, const Pattern &pattern)
      : as(as), pattern(pattern) {
    // All between the first and the last byte is inside the source's buffer.
    int64_t first = INT32_MAX;
    for (const ByteMove &move : pattern)
      if (move.from != outside) {
        first = std::min(first, move.from);
        sourceEnd = std::max(sourceEnd, move.from + 1);
      }
    windowBytes = std::bit_floor(
        uint64_t(std::clamp<int64_t>(sourceEnd - first, 1, shuffleBytes)));
  }

  void generate() {
    as.repeat(rowsLeft, [&] {
      for (std::span rest = pattern; !rest.empty();) {
        size_t length = 1;
        while (length < rest.size() &&
               rest[length].to == rest[length - 1].to + 1)
          ++length;
        emitConsecutive(rest.first(length));
        rest = rest.subspan(length);
      }
      as.add(source, sourceStep);
      as.add(target, targetStep);
    });
    as.leave();
  }

private:
  static constexpr Xbyak::Reg64 source = rdi, target = rsi, rowsLeft = rdx;
  static constexpr Xbyak::Reg64 sourceStep = rcx, targetStep = r8;

  /// A last piece that does not fit overlaps the one before it.
  void emitConsecutive(std::span<const ByteMove> moves) {
    const size_t size =
        std::bit_floor(std::min<size_t>(moves.size(), pieceBytes));
    for (size_t next = 0; next < moves.size(); next += size)
      emitPiece(moves.subspan(std::min(next, moves.size() - size), size));
  }

  void emitPiece(std::span<const ByteMove> moves) {
    const Xbyak::Xmm piece = lowPart(ymm0, moves.size());
    const Xbyak::Xmm part = lowPart(ymm1, moves.size());
    std::vector<int64_t> wanted;
    for (const ByteMove &move : moves)
      if (move.from != outside)
        wanted.push_back(move.from);
    std::ranges::sort(wanted);

    if (wanted.empty())
      as.vpxor(piece, piece, piece);
    for (auto next = wanted.begin(); next != wanted.end();) {
      const int64_t window = std::min(*next, sourceEnd - windowBytes);
      const bool isFirst = next == wanted.begin();
      emitWindow(isFirst ? piece : part, window, moves);
      if (!isFirst)
        as.vpor(piece, piece, part);
      next = std::lower_bound(next, wanted.end(), window + windowBytes);
    }

    const Xbyak::Address address = as.ptr[target + moves[0].to];
    switch (moves.size()) {
    case 1:
      return as.vpextrb(address, piece, 0);
    case 2:
      return as.vpextrw(address, piece, 0);
    case 4:
      return as.vmovd(address, piece);
    case 8:
      return as.vmovq(address, piece);
    default:
      return as.vmovdqu(address, piece);
    }
  }

  /// Puts the bytes that `moves` takes from a window in place, between zeros.
  void emitWindow(const Xbyak::Xmm &result, int64_t window,
                  std::span<const ByteMove> moves) {
    const Xbyak::Address address = as.ptr[source + window];
    if (windowBytes == 1)
      as.vpbroadcastb(result, address);
    else if (windowBytes == 2)
      as.vpbroadcastw(result, address);
    else if (windowBytes == 4)
      as.vpbroadcastd(result, address);
    else if (windowBytes == 8)
      as.vpbroadcastq(result, address);
    else
      as.vbroadcasti128(Xbyak::Ymm(result.getIdx()), address);

    std::vector picks(pieceBytes, noByte);
    for (size_t i = 0; i < moves.size(); ++i)
      if (moves[i].from >= window && moves[i].from < window + windowBytes)
        picks[i] = std::byte(moves[i].from - window);
    as.vpshufb(result, result, as.constant(picks));
  }

  Assembler &as;
  const Pattern &pattern;
  int64_t sourceEnd = INT32_MIN;
  int64_t windowBytes;
};

SharedRoutine generate(CodeCache &cache, const Pattern &pattern) {
  CodeKey key("permute");
  for (const auto &[to, from] : pattern)
    key.add(to, from);
  return assemble(cache, key, [&](Assembler &as) {
    PermuterGenerator(as, pattern).generate();
  });
}

class Permuter final : public Mover {
public:
  Permuter(const Route &route, SharedRoutine whole, SharedRoutine last)
      : route(route), whole(std::move(whole)), last(std::move(last)) {}

  void move(const Corner &from, const Corner &to, int64_t rows,
            int64_t columns) const override {
    const int64_t width = bitWidth(route.to.type) / 8;
    const int64_t source =
        from.offset + route.from.columns.advance(from.column);
    const int64_t target = to.offset + route.to.columns.advance(to.column);
    const Routine &routine = columns == route.tileColumns ? *whole : *last;
    for (int64_t row = 0; row < rows;) {
      const Run read = route.from.rows.runAt(from.row + row, rows - row);
      const Run write = route.to.rows.runAt(to.row + row, read.length);
      const std::byte *first = from.buffer + (source + read.offset) * width;
      std::byte *into = to.buffer + (target + write.offset) * width;
      if (route.streaming && route.to.columns == Term(1) &&
          (write.stride == columns || write.length == 1))
        stream(routine, first, into, write.length, read.stride * width,
               columns * width);
      else
        routine.call(first, into, write.length, read.stride * width,
                     write.stride * width);
      row += write.length;
    }
  }

private:
  /// For rows that follow each other in the target. A few at a time pass
  /// through L1, so that reading and writing overlap.
  static void stream(const Routine &routine, const std::byte *from,
                     std::byte *to, int64_t rows, int64_t sourceStep,
                     int64_t rowBytes) {
    alignas(cacheLineBytes) std::array<std::byte, maxRowBytes> stage;
    const int64_t most = std::bit_floor<uint64_t>(maxRowBytes / rowBytes);
    for (int64_t row = 0; row < rows; row += most) {
      const int64_t count = std::min(most, rows - row);
      routine.call(from + row * sourceStep, stage.data(), count, sourceStep,
                   rowBytes);
      streamBytes(to + row * rowBytes, stage.data(), count * rowBytes);
    }
  }

  Route route;
  SharedRoutine whole, last;
};

bool repeatsInEachTile(const Route &route, const Route::Side &side) {
  return route.columns <= route.tileColumns ||
         route.tileColumns % side.columns.period() == 0;
}

bool hasLongRuns(const Route &route, const Route::Side &side) {
  // From this length on, a call of memmove for each run costs little.
  constexpr int64_t longBytes = 4 * cacheLineBytes;
  return byteSize(side.type, side.columns.contiguousLength(route.columns)) >=
         longBytes;
}

} // namespace

std::unique_ptr<Mover> makePermuter(CodeCache &cache, const Route &route) {
  for (const Route::Side &side : {route.from, route.to})
    if (side.rows.isGuarded() || !repeatsInEachTile(route, side))
      return nullptr;
  if ((hasLongRuns(route, route.from) && hasLongRuns(route, route.to)) ||
      byteSize(route.to.type, route.tileColumns) > maxRowBytes)
    return nullptr;

  const Pattern whole = patternOf(route, route.tileColumns);
  // A source that is all outside may start anywhere, and so has no address.
  if (std::ranges::count(whole, outside, &ByteMove::from) == std::ssize(whole))
    return nullptr;
  const int64_t rest = route.columns % route.tileColumns;
  return std::make_unique<Permuter>(
      route, generate(cache, whole),
      rest ? generate(cache, patternOf(route, rest)) : nullptr);
}

} // namespace postfuse::cpu
