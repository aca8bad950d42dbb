#include "Runtime/Cpu/X86/Elements.h"

#include "Runtime/Cpu/X86/ScalarLanes.h"

#include <algorithm>
#include <bit>

namespace postfuse::cpu {
namespace {

constexpr int xmmBytes = 16;

bool isWholeRegister(int bytes) {
  return bytes >= xmmBytes && std::has_single_bit(unsigned(bytes));
}

void maskFirstBytes(Assembler &as, int bytes) {
  as.mov(as.rdx, (uint64_t{1} << bytes) - 1);
  as.kmovq(as.k1, as.rdx);
}

/// AVX2 has no byte masks, so it moves less than 16 bytes in pieces of 8, 4, 2
/// and 1. Calls `move(size, offset)` for each.
template <typename Move> void forEachPiece(int bytes, Move move) {
  for (int offset = 0; offset < bytes;) {
    const int size = std::bit_floor(unsigned(bytes - offset));
    move(size, offset);
    offset += size;
  }
}

void loadPieces(Assembler &as, const Xbyak::Xmm &to, const Xbyak::RegExp &from,
                int bytes) {
  as.vpxor(to, to, to);
  forEachPiece(bytes, [&](int size, int offset) {
    const Xbyak::Address piece = as.ptr[from + offset];
    switch (size) {
    case 1:
      return as.vpinsrb(to, to, piece, offset);
    case 2:
      return as.vpinsrw(to, to, piece, offset / 2);
    case 4:
      return as.vpinsrd(to, to, piece, offset / 4);
    default:
      return as.vmovq(to, piece);
    }
  });
}

void storePieces(Assembler &as, const Xbyak::RegExp &to, const Xbyak::Xmm &from,
                 int bytes) {
  forEachPiece(bytes, [&](int size, int offset) {
    const Xbyak::Address piece = as.ptr[to + offset];
    switch (size) {
    case 1:
      return as.vpextrb(piece, from, offset);
    case 2:
      return as.vpextrw(piece, from, offset / 2);
    case 4:
      return as.vpextrd(piece, from, offset / 4);
    default:
      return as.vmovq(piece, from);
    }
  });
}

Vector loadBytes(VectorBlock &block, const Locate &locate, int offset,
                 int bytes) {
  if (isWholeRegister(bytes))
    return block.compute({}, X86_STEP(vmovups(lowPart(r.result, bytes),
                                              as.ptr[locate(as) + offset])));
  if (hasAvx512(block.target()))
    return block.compute({}, [=](Assembler &as, const Registers &r) {
      maskFirstBytes(as, bytes);
      as.vmovdqu8(r.result | as.k1 | as.T_z, as.ptr[locate(as) + offset]);
    });
  if (bytes < xmmBytes)
    return block.compute({}, [=](Assembler &as, const Registers &r) {
      loadPieces(as, lowPart(r.result, xmmBytes), locate(as) + offset, bytes);
    });
  return block.compute(
      {loadBytes(block, locate, offset, xmmBytes),
       loadBytes(block, locate, offset + xmmBytes, bytes - xmmBytes)},
      X86_STEP(vinserti128(r.result, r.a, lowPart(r.b, xmmBytes), 1)));
}

void storeBytes(VectorBlock &block, const Locate &locate, int offset,
                Vector value, int bytes) {
  if (isWholeRegister(bytes))
    return block.effect({value}, X86_STEP(vmovups(as.ptr[locate(as) + offset],
                                                  lowPart(r.a, bytes))));
  // A load from the bytes that a masked store leaves out would wait for it.
  if (hasAvx512(block.target()) && !std::has_single_bit(unsigned(bytes)))
    return block.effect({value}, [=](Assembler &as, const Registers &r) {
      maskFirstBytes(as, bytes);
      as.vmovdqu8(as.ptr[locate(as) + offset] | as.k1, r.a);
    });
  if (bytes < xmmBytes)
    return block.effect({value}, [=](Assembler &as, const Registers &r) {
      storePieces(as, locate(as) + offset, lowPart(r.a, xmmBytes), bytes);
    });
  storeBytes(block, locate, offset, value, xmmBytes);
  const Vector upper = block.compute(
      {value}, X86_STEP(vextracti128(lowPart(r.result, xmmBytes), r.a, 1)));
  storeBytes(block, locate, offset + xmmBytes, upper, bytes - xmmBytes);
}

/// Moves the elements of `width` bytes that a mask on either side picks.
void moveMasked(Assembler &as, int width, const auto &to, const auto &from) {
  switch (width) {
  case 1:
    return as.vmovdqu8(to, from);
  case 2:
    return as.vmovdqu16(to, from);
  case 4:
    return as.vmovdqu32(to, from);
  default:
    return as.vmovdqu64(to, from);
  }
}

/// The mask of the vector that is `offset` bytes into a tail.
const Xbyak::Opmask &tailMaskAt(int offset) {
  return offset == 0 ? tailMask : upperTailMask;
}

Vector loadTail(VectorBlock &block, const Locate &locate, int offset,
                int width) {
  return block.compute({}, [=](Assembler &as, const Registers &r) {
    moveMasked(as, width,
               lowPart(r.result, width * as.target.lanes()) |
                   tailMaskAt(offset) | as.T_z,
               as.ptr[locate(as) + offset]);
  });
}

void storeTail(VectorBlock &block, const Locate &locate, int offset,
               Vector value, int width) {
  block.effect({value}, [=](Assembler &as, const Registers &r) {
    moveMasked(as, width, as.ptr[locate(as) + offset] | tailMaskAt(offset),
               lowPart(r.a, width * as.target.lanes()));
  });
}

void extend(Assembler &as, ElementType type, const VectorRegister &to,
            const Xbyak::Operand &from) {
  if (bitWidth(type) == 8)
    return isSignedInteger(type) ? as.vpmovsxbd(to, from)
                                 : as.vpmovzxbd(to, from);
  isSignedInteger(type) ? as.vpmovsxwd(to, from) : as.vpmovzxwd(to, from);
}

/// Picks 16-byte parts of `a` and then of `b`, by the immediate for the target.
Vector pickParts(VectorBlock &block, Vector a, Vector b, uint8_t avx2,
                 uint8_t avx512) {
  if (hasAvx512(block.target()))
    return block.compute({a, b},
                         X86_STEP(vshufi64x2(r.result, r.a, r.b, avx512)));
  return block.compute({a, b}, X86_STEP(vperm2i128(r.result, r.a, r.b, avx2)));
}

/// The two vectors of an I64 or F64, in the order of memory.
std::array<Vector, 2> interleave(VectorBlock &block, const Lanes &value) {
  std::array halves = {pickParts(block, value.low, value.high, 0x20, 0x44),
                       pickParts(block, value.low, value.high, 0x31, 0xEE)};
  if (hasAvx512(block.target()))
    for (Vector &half : halves)
      half = pickParts(block, half, half, 0, 0xD8);
  return halves;
}

/// The low `width` bytes of each lane of `values`, side by side in one vector.
/// There are 1, 2 or 4 values.
Vector packLanes(VectorBlock &block, std::span<const Lanes> values, int width) {
  if (hasAvx512(block.target()) && values.size() == 1) {
    const int bytes = width * block.target().lanes();
    return block.compute(
        {values[0].low}, [=](Assembler &as, const Registers &r) {
          width == 1 ? as.vpmovdb(lowPart(r.result, bytes), r.a)
                     : as.vpmovdw(lowPart(r.result, bytes), r.a);
        });
  }

  // The pack instructions saturate, and work within each 16 bytes of a vector.
  const std::optional<ElementType> fits =
      width == 1 ? values[0].fitsByte : std::nullopt;
  const Vector mask = block.splat((1 << 8 * width) - 1);
  std::vector<Vector> parts;
  for (const Lanes &value : values)
    parts.push_back(fits ? value.low
                         : block.compute({value.low, mask},
                                         X86_STEP(vpand(r.result, r.a, r.b))));
  const auto words = [&](size_t first) {
    return block.compute(
        {parts[first], parts[std::min(first + 1, parts.size() - 1)]},
        [=](Assembler &as, const Registers &r) {
          fits ? as.vpackssdw(r.result, r.a, r.b)
               : as.vpackusdw(r.result, r.a, r.b);
        });
  };
  const Vector first = words(0);
  if (width == 2)
    return block.compute({first}, X86_STEP(vpermq(r.result, r.a, 0xD8)));
  const Vector bytes =
      block.compute({first, parts.size() > 2 ? words(2) : first},
                    [=](Assembler &as, const Registers &r) {
                      fits == ElementType::S8
                          ? as.vpacksswb(r.result, r.a, r.b)
                          : as.vpackuswb(r.result, r.a, r.b);
                    });
  const int pieces = block.target().vectorBytes / xmmBytes;
  const Vector order = block.tabulate(
      [=](int lane) { return lane / pieces + lane % pieces * 4; });
  return block.compute({order, bytes}, X86_STEP(vpermd(r.result, r.a, r.b)));
}

} // namespace

Lanes emitLoad(VectorBlock &block, ElementType type, const Locate &locate,
               int count) {
  const int width = bitWidth(type) / 8;
  const int bytes = count * width, full = block.target().vectorBytes;
  const auto loadFrom = [&](int start) {
    return count == maskedCount
               ? loadTail(block, locate, start, width)
               : loadBytes(block, locate, start, std::min(bytes - start, full));
  };
  if (width == 8) {
    const Vector a = loadFrom(0);
    const Vector b = bytes > full || count == maskedCount ? loadFrom(full) : a;
    return {carrierOf(type), pickParts(block, a, b, 0x20, 0x88),
            pickParts(block, a, b, 0x31, 0xDD)};
  }
  if (width == 4)
    return {carrierOf(type), loadFrom(0)};
  const Vector narrow = loadFrom(0);
  Lanes value;
  if (count == block.target().lanes())
    value.low = block.compute({}, [=](Assembler &as, const Registers &r) {
      extend(as, type, r.result, as.ptr[locate(as)]);
    });
  else
    value.low = block.compute({narrow}, [=](Assembler &as, const Registers &r) {
      extend(as, type, r.result, lowPart(r.a, width * as.target.lanes()));
    });
  if (width == 2)
    value.words = narrow;
  return value;
}

Lanes emitBroadcast(VectorBlock &block, ElementType type,
                    const Locate &locate) {
  const Vector all = block.compute({}, [=](Assembler &as, const Registers &r) {
    const Xbyak::Address element = as.ptr[locate(as)];
    const int width = bitWidth(type) / 8;
    if (width == 8)
      return as.vbroadcastsd(r.result, element);
    if (width == 4)
      return as.vbroadcastss(r.result, element);
    const Xbyak::Xmm narrow = lowPart(r.result, width * as.target.lanes());
    width == 2 ? as.vpbroadcastw(narrow, element)
               : as.vpbroadcastb(narrow, element);
    extend(as, type, r.result, narrow);
  });
  return {carrierOf(type), all, all};
}

Lanes emitGather(VectorBlock &block, ElementType type, const Locate &locate,
                 const Lanes &bytes) {
  if (bitWidth(type) != 32 || bytes.type != ScalarType::I32)
    return emitScalarGather(block, type, locate, bytes);
  const Vector zero =
      block.compute({}, X86_STEP(vxorps(r.result, r.result, r.result)));
  if (hasAvx512(block.target())) {
    const auto gather = [=](Assembler &as, const Registers &r) {
      as.kxnorw(as.k1, as.k0, as.k0);
      as.vpgatherdd(r.result | as.k1, as.ptr[locate(as) + r.b]);
    };
    return {carrierOf(type), block.update({zero, bytes.low}, gather)};
  }
  // The instruction clears its mask, so each has one of its own.
  const Vector mask =
      block.compute({}, X86_STEP(vpcmpeqd(r.result, r.result, r.result)));
  const auto gather = [=](Assembler &as, const Registers &r) {
    as.vpgatherdd(r.result, as.ptr[locate(as) + r.b], r.c);
  };
  return {carrierOf(type), block.update({zero, bytes.low, mask}, gather)};
}

void emitStore(VectorBlock &block, ElementType type, const Locate &locate,
               std::span<const Lanes> values, int count) {
  const int width = bitWidth(type) / 8, full = block.target().vectorBytes;
  int offset = 0;
  const auto append = [&](Vector vector, int available) {
    const int bytes = std::min(available, count * width - offset);
    if (count == maskedCount)
      storeTail(block, locate, offset, vector, width);
    else if (bytes > 0)
      storeBytes(block, locate, offset, vector, bytes);
    offset += available;
  };

  while (!values.empty()) {
    size_t taken = 1;
    if (width == 8) {
      for (const Vector half : interleave(block, values[0]))
        append(half, full);
    } else if (width == 4) {
      append(values[0].low, full);
    } else if (width == 2 && values[0].words) {
      append(*values[0].words, full / 2);
    } else {
      if (!hasAvx512(block.target()) || (width == 1 && values[0].fitsByte))
        taken = std::bit_floor(std::min<size_t>(values.size(), 4 / width));
      append(packLanes(block, values.first(taken), width),
             taken * width * block.target().lanes());
    }
    values = values.subspan(taken);
  }
}

} // namespace postfuse::cpu
