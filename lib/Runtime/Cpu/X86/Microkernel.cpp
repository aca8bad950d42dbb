#include "Runtime/Cpu/X86/ShortRows.h"
#include "Runtime/Cpu/X86/WeightsDecoder.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace postfuse::cpu {
namespace {

using namespace Xbyak::util;
using Arguments = Microkernel::Arguments;

/// The steps in one turn of the main loop, unless a unit has more.
constexpr int unrolledSteps = 4;
/// How many units ahead the weights are fetched into L1.
constexpr int unitsAhead = 12;

constexpr Xbyak::Reg64 arguments = rdi, units = r8, unitsLeft = r9;
/// Each reaches three rows of a strided source.
constexpr std::array sourceRows = {rsi, rdx, r12, r13, r14};
constexpr Xbyak::Reg64 sourcePitch = rcx, prefetched = r10, kept = r11;
constexpr Xbyak::Reg64 laterUnits = rax, parameters = rbx;
/// An indirect source has an address for each bundle, and one offset in all.
constexpr std::array indirectRows = {rsi, rdx, rcx, r12, r13, r14};
constexpr Xbyak::Reg64 withinRows = r15, segment = rbp;
/// With a quantized source, the float sums stay in memory.
constexpr Xbyak::Reg64 floatSums = rbp;
/// Those that a callee has to keep. The plainest microkernels need only two.
constexpr std::array calleeSaved = {rbx, rbp, r12, r13, r14, r15};

int unrolledUnits(const PanelFormat &format) {
  if (format.quantizesSource)
    return std::gcd(format.groupDepth, 32) / format.unitDepth();
  return std::max(unrolledSteps / format.stepsPerUnit(), 1);
}

class Generator {
public:
  Generator(Assembler &as, const Microkernel &kernel)
      : as(as), kernel(kernel), format(kernel.format),
        vectorBytes(as.target.vectorBytes),
        temporary(as.vector(as.target.vectorRegisters - 1)) {
    if (kernel.chain)
      chain.emplace(frame.emplace(as, *kernel.chain));
  }

  void generate();

private:
  Xbyak::Address argument(size_t offset) const {
    return as.qword[arguments + offset];
  }
  VectorRegister sum(int row, int vector) const {
    return as.vector(row * kernel.vectors + vector);
  }
  VectorRegister operand(int index) const {
    return as.vector(kernel.rows * kernel.vectors + index);
  }
  void locateSums(const Xbyak::Reg64 &address) {
    as.imul(address, argument(offsetof(Arguments, row)), accumulatorPitch);
    as.add(address, argument(offsetof(Arguments, accumulators)));
  }
  /// Visits the sums as they lie once they are folded, and their places.
  template <typename Visit> void forEachSum(Visit visit) {
    const int vectors = ceilDiv(kernel.vectors, format.spread);
    locateSums(rax);
    for (int row = 0; row < kernel.rows; ++row)
      for (int vector = 0; vector < vectors; ++vector)
        visit(as.vector(row * vectors + vector),
              as.ptr[rax + row * accumulatorPitch + vector * vectorBytes]);
  }

  /// Whether the sums of a block are pairs of 16 bits until it ends.
  bool sumsWords() const {
    return format.quantizesSource && format.dot == Dot::Bytes &&
           !hasVnni(as.target);
  }
  Xbyak::RegExp sourceRow(int row) const;

  template <typename Emit> void inChain(Emit emit);
  void emitTile();
  void startSums();
  void locateSource();
  void emitDepth();
  void emitUnits();
  void emitBlocks();
  void finishBlock();
  void foldSums();
  void advanceSource(int bytes);
  void emitLoop(int unitCount, int prefetches);
  void emitTurn(int unitCount, int prefetches);
  void emitStep(int step);
  void loadSource(const VectorRegister &to, int row, int step);
  void loadWeights(const VectorRegister &to, int vector, int step);
  void multiply(const VectorRegister &sum, const VectorRegister &source,
                const VectorRegister &weights);

  Assembler &as;
  const Microkernel &kernel;
  const PanelFormat &format;
  const int vectorBytes;
  const VectorRegister temporary;
  std::optional<TileFrame> frame;
  std::optional<ShortRows> chain;
};

Xbyak::RegExp Generator::sourceRow(int row) const {
  if (kernel.isIndirect)
    return indirectRows[row / kernel.bundle.rows] + withinRows +
           row % kernel.bundle.rows * kernel.bundle.pitchBytes;
  const Xbyak::RegExp first = sourceRows[row / 3];
  return row % 3 == 0 ? first : first + sourcePitch * (row % 3);
}

void Generator::advanceSource(int bytes) {
  if (kernel.isIndirect)
    return as.add(withinRows, bytes);
  for (int i = 0; i < ceilDiv(kernel.rows, 3); ++i)
    as.add(sourceRows[i], bytes);
}

void Generator::loadSource(const VectorRegister &to, int row, int step) {
  const Xbyak::Address from =
      as.ptr[sourceRow(row) + step * format.stepBytes()];
  if (format.spread == 1)
    return as.vbroadcastss(to, from);
  if (format.spread == 2)
    return as.vbroadcastsd(to, from);
  hasAvx512(as.target) ? as.vbroadcastf32x4(to, from)
                       : as.vbroadcastf128(to, from);
}

void Generator::loadWeights(const VectorRegister &to, int vector, int step) {
  const int lanes = as.target.lanes();
  const int64_t unitBytes = format.unitBytes(format.unitDepth());
  const int within = vector * lanes * format.columnBytes() / format.spread;
  const Xbyak::RegExp unit =
      units + step / format.stepsPerUnit() * unitBytes + within;
  // A single row reads a panel in order, which the processor follows better
  // when it is left alone.
  const bool isInOrder = kernel.rows == 1 && format.columns <= maxPanelColumns;
  if (kernel.fetchesWeights && !isInOrder &&
      step % format.stepsPerUnit() == 0 && within % cacheLineBytes == 0)
    as.prefetcht0(as.ptr[unit + unitsAhead * unitBytes]);
  decodeWeights(as, format, to, temporary, unit, step % format.stepsPerUnit(),
                parameters + vector * vectorBytes);
  if (kernel.keptColumns)
    as.vmovaps(as.ptr[kept + (step * kernel.keptColumns + vector * lanes) *
                                 sizeof(float)],
               to);
}

void Generator::multiply(const VectorRegister &sum,
                         const VectorRegister &source,
                         const VectorRegister &weights) {
  const auto encoding =
      hasAvx512(as.target) ? Xbyak::EvexEncoding : Xbyak::VexEncoding;
  switch (format.dot) {
  case Dot::F32:
    return as.vfmadd231ps(sum, source, weights);
  case Dot::BF16:
    return as.vdpbf16ps(sum, source, weights);
  case Dot::Bytes: {
    const bool isSigned = isSignedInteger(format.source);
    const VectorRegister &unsignedSide = isSigned ? weights : source;
    const VectorRegister &signedSide = isSigned ? source : weights;
    if (hasVnni(as.target))
      return as.vpdpbusd(sum, unsignedSide, signedSide, encoding);
    as.vpmaddubsw(temporary, unsignedSide, signedSide);
    if (sumsWords())
      return as.vpaddw(sum, sum, temporary);
    as.vpmaddwd(temporary, temporary, as.splat<int16_t>(1));
    return as.vpaddd(sum, sum, temporary);
  }
  case Dot::Words:
    if (hasVnni(as.target))
      return as.vpdpwssd(sum, source, weights, encoding);
    as.vpmaddwd(temporary, source, weights);
    return as.vpaddd(sum, sum, temporary);
  case Dot::Dwords:
    as.vpmulld(temporary, source, weights);
    return as.vpaddd(sum, sum, temporary);
  }
}

/// Holds the shorter side of the tile in registers and streams the other.
void Generator::emitStep(int step) {
  const int rows = kernel.rows, vectors = kernel.vectors;
  if (vectors <= rows) {
    for (int vector = 0; vector < vectors; ++vector)
      loadWeights(operand(vector), vector, step);
    for (int row = 0; row < rows; ++row) {
      loadSource(operand(vectors), row, step);

      for (int vector = 0; vector < vectors; ++vector)
        multiply(sum(row, vector), operand(vectors), operand(vector));
    }
    return;
  }
  for (int row = 0; row < rows; ++row)
    loadSource(operand(row), row, step);
  for (int vector = 0; vector < vectors; ++vector) {
    loadWeights(operand(rows), vector, step);
    for (int row = 0; row < rows; ++row)
      multiply(sum(row, vector), operand(row), operand(rows));
  }
}

void Generator::emitTurn(int unitCount, int prefetches) {
  const int steps = unitCount * format.stepsPerUnit();
  for (int step = 0; step < steps; ++step) {
    emitStep(step);
    for (int i = step; i < prefetches; i += steps) {
      // Only a fetch into L1 sets off the processor's own prefetcher.
      kernel.combs ? as.prefetcht0(as.ptr[prefetched])
                   : as.prefetcht1(as.ptr[prefetched]);
      as.add(prefetched, argument(offsetof(Arguments, fetch.step)));
    }
  }
  if (kernel.combs && prefetches != 0) {
    Xbyak::Label within;
    as.cmp(prefetched, argument(offsetof(Arguments, fetch.end)));
    as.jb(within, Assembler::T_SHORT);
    as.add(prefetched, argument(offsetof(Arguments, fetch.rewind)));
    as.L(within);
  }
  advanceSource(steps * format.stepBytes());
  as.add(units, format.unitBytes(unitCount * format.unitDepth()));
  if (kernel.keptColumns)
    as.add(kept, steps * kernel.keptColumns * sizeof(float));
}

/// Goes on for as long as `unitCount` units are left.
void Generator::emitLoop(int unitCount, int prefetches) {
  Xbyak::Label body, done;
  as.sub(unitsLeft, unitCount);
  as.jl(done);
  as.align(32);
  as.L(body);
  emitTurn(unitCount, prefetches);
  as.sub(unitsLeft, unitCount);
  as.jge(body);
  as.L(done);
  as.add(unitsLeft, unitCount);
}

void Generator::emitUnits() {
  emitLoop(unrolledUnits(format), kernel.prefetchesPerTurn);
  if (unrolledUnits(format) > 1)
    emitLoop(1, 0);
}

/// Goes through the depth by segments, by groups, or in one piece.
void Generator::emitDepth() {
  if (!kernel.isIndirect && format.groupDepth == 0) {
    as.mov(unitsLeft, argument(offsetof(Arguments, unitCount)));
    return emitUnits();
  }

  Xbyak::Label piece;
  as.mov(laterUnits, argument(offsetof(Arguments, unitCount)));
  as.L(piece);
  if (kernel.isIndirect) {
    as.mov(withinRows, as.qword[segment + offsetof(Segment, offset)]);
    as.mov(unitsLeft, as.qword[segment + offsetof(Segment, steps)]);
    as.shr(unitsLeft, std::countr_zero(unsigned(format.stepsPerUnit())));
    as.add(segment, sizeof(Segment));
  } else {
    as.mov(unitsLeft, format.groupDepth / format.unitDepth());
    as.cmp(unitsLeft, laterUnits);
    as.cmovg(unitsLeft, laterUnits);
  }
  as.sub(laterUnits, unitsLeft);
  emitUnits();
  if (format.groupDepth != 0)
    as.add(parameters, format.groupBytes());
  as.test(laterUnits, laterUnits);
  as.jg(piece);
}

/// Scales the integer sums of the block that the source has just passed, and
/// adds them to the float sums.
void Generator::finishBlock() {
  const auto loadHeader = [&](const VectorRegister &to, int row, int field) {
    as.vbroadcastss(
        to,
        as.ptr[sourceRow(row) + field - format.sourceBytes(format.groupDepth)]);
  };
  const auto loadParameters = [&](int row, int vector) {
    const int64_t column =
        row * format.parameterPitch() + vector * as.target.lanes();
    as.vpmovzxwd(operand(0), as.ptr[parameters + column * sizeof(uint16_t)]);
    as.vpslld(operand(0), operand(0), 16);
  };

  for (int row = 0; row < kernel.rows; ++row) {
    if (sumsWords())
      loadHeader(temporary, row, offsetof(BlockHeader, start));
    loadHeader(operand(0), row, offsetof(BlockHeader, scale));
    loadHeader(operand(1), row, offsetof(BlockHeader, shift));
    for (int vector = 0; vector < kernel.vectors; ++vector) {
      const VectorRegister value = sum(row, vector);
      if (sumsWords()) {
        as.vpmaddwd(value, value, as.splat<int16_t>(1));
        as.vpaddd(value, value, temporary);
      }
      as.vfmadd213ps(value, operand(0), operand(1));
    }
  }
  for (int vector = 0; vector < kernel.vectors; ++vector) {
    if (format.hasZeroPoint)
      loadParameters(0, vector);
    for (int row = 0; row < kernel.rows && format.hasZeroPoint; ++row) {
      loadHeader(operand(1), row, offsetof(BlockHeader, total));
      as.vfnmadd231ps(sum(row, vector), operand(0), operand(1));
    }
    if (format.hasScale)
      loadParameters(format.hasZeroPoint, vector);
    for (int row = 0; row < kernel.rows; ++row) {
      const VectorRegister value = sum(row, vector);
      const Xbyak::Address total =
          as.ptr[floatSums + row * accumulatorPitch + vector * vectorBytes];
      format.hasScale ? as.vfmadd213ps(value, operand(0), total)
                      : as.vaddps(value, value, total);
      as.vmovaps(total, value);
    }
  }
}

/// Goes through the depth of a quantized source.
void Generator::emitBlocks() {
  Xbyak::Label started, block;
  locateSums(floatSums);
  as.cmp(argument(offsetof(Arguments, resume)), 0);
  as.jne(started);
  as.vxorps(temporary, temporary, temporary);
  forEachSum([&](auto, auto slot) { as.vmovaps(slot, temporary); });
  as.L(started);

  const int blockUnits = format.groupDepth / format.unitDepth();
  const int turnUnits = unrolledUnits(format);
  as.mov(laterUnits, argument(offsetof(Arguments, unitCount)));
  as.align(32);
  as.L(block);
  for (int row = 0; row < kernel.rows; ++row)
    for (int vector = 0; vector < kernel.vectors; ++vector) {
      const VectorRegister value = sum(row, vector);
      sumsWords() ? as.vxorps(value, value, value) : loadSource(value, row, 0);
    }
  advanceSource(sizeof(BlockHeader));
  as.mov(unitsLeft, blockUnits / turnUnits);
  as.repeat(unitsLeft, [&] { emitTurn(turnUnits, kernel.prefetchesPerTurn); });
  finishBlock();
  as.add(parameters, format.groupBytes());
  as.sub(laterUnits, blockUnits);
  as.jg(block);
}

/// Adds up the lanes over which each column is spread. That leaves the sums in
/// the registers of a tile that has fewer vectors.
void Generator::foldSums() {
  // Each round takes the even and the odd lanes of two vectors, within each 16
  // bytes. One permutation then puts the columns back in order.
  const int lanes = as.target.lanes(), spread = format.spread;
  const int perQuad = 4 / spread, perVector = lanes / spread;
  std::vector<int32_t> places(lanes);
  for (int column = 0; column < lanes; ++column)
    places[column] = column % perVector / perQuad * 4 +
                     column / perVector * perQuad + column % perQuad;
  const VectorRegister order = operand(0);
  as.vmovaps(order, as.constant(std::as_bytes(std::span(places))));

  int folded = 0;
  for (int row = 0; row < kernel.rows; ++row) {
    int count = kernel.vectors;
    for (int left = spread; left > 1; left /= 2, count = ceilDiv(count, 2))
      for (int vector = 0; vector < count; vector += 2) {
        const VectorRegister one = sum(row, vector),
                             into = sum(row, vector / 2);
        const VectorRegister other = sum(row, std::min(vector + 1, count - 1));
        as.vshufps(temporary, one, other, 0xDD);
        as.vshufps(into, one, other, 0x88);
        format.sumsFloats() ? as.vaddps(into, into, temporary)
                            : as.vpaddd(into, into, temporary);
      }
    for (int vector = 0; vector < count; ++vector)
      as.vpermps(as.vector(folded++), order, sum(row, vector));
  }
}

void Generator::locateSource() {
  if (!kernel.isIndirect) {
    as.mov(sourcePitch, argument(offsetof(Arguments, source.rowStep)));
    as.mov(sourceRows[0], argument(offsetof(Arguments, row)));
    as.imul(sourceRows[0], sourcePitch);
    as.add(sourceRows[0], argument(offsetof(Arguments, source.address)));
    as.lea(rax, as.ptr[sourcePitch + sourcePitch * 2]);
    for (int i = 1; i < ceilDiv(kernel.rows, 3); ++i)
      as.lea(sourceRows[i], as.ptr[sourceRows[i - 1] + rax]);
    return;
  }
  as.mov(segment, argument(offsetof(Arguments, segments)));
  as.imul(rax, argument(offsetof(Arguments, row)), sizeof(int64_t));
  as.add(rax, argument(offsetof(Arguments, rowOffsets)));
  for (int row = 0; row < kernel.rows; row += kernel.bundle.rows) {
    const Xbyak::Reg64 &address = indirectRows[row / kernel.bundle.rows];
    as.mov(address, argument(offsetof(Arguments, source.address)));
    as.add(address, as.qword[rax + row * sizeof(int64_t)]);
  }
}

void Generator::startSums() {
  const auto clear = [&] {
    for (int i = 0; i < kernel.rows * kernel.vectors; ++i)
      as.vxorps(as.vector(i), as.vector(i), as.vector(i));
  };
  if (chain || format.spread != 1)
    return clear();
  Xbyak::Label resume, started;
  as.cmp(argument(offsetof(Arguments, resume)), 0);
  as.jne(resume);
  clear();
  as.jmp(started);
  as.L(resume);
  forEachSum([&](auto sum, auto slot) { as.vmovaps(sum, slot); });
  as.L(started);
}

/// Gives the chain's code the registers that it expects, and all others.
template <typename Emit> void Generator::inChain(Emit emit) {
  as.push(prefetched);
  as.push(arguments);
  as.mov(TileFrame::spillArea, argument(offsetof(Arguments, spillArea)));
  as.mov(TileFrame::cursors, argument(offsetof(Arguments, cursors)));
  emit();
  as.pop(arguments);
  as.pop(prefetched);
}

void Generator::emitTile() {
  locateSource();
  as.mov(units, argument(offsetof(Arguments, units)));
  as.mov(parameters, argument(offsetof(Arguments, parameters)));
  as.mov(kept, argument(offsetof(Arguments, kept)));
  if (format.quantizesSource)
    return emitBlocks();
  startSums();
  prepareDecoding(as, format, temporary);
  emitDepth();
  if (format.spread != 1)
    foldSums();
  if (!chain)
    return forEachSum([&](auto sum, auto slot) { as.vmovaps(slot, sum); });
  inChain([&] {
    frame->loadAddresses();
    chain->emitOnSums(kernel.rows);
    frame->storeAddresses();
  });
}

void Generator::generate() {
  const bool needsAll = kernel.isIndirect || chain || kernel.rows > 6;
  const auto saved =
      std::span(calleeSaved).first(needsAll ? calleeSaved.size() : 2);
  for (const Xbyak::Reg64 &each : saved)
    as.push(each);
  as.mov(prefetched, argument(offsetof(Arguments, fetch.address)));

  if (chain) {
    as.mov(rdx, argument(offsetof(Arguments, columns)));
    frame->emitTailMasks();
    inChain([&] { chain->hoistInvariants(); });
  }

  Xbyak::Label tile;
  as.xor_(eax, eax);
  as.L(tile);
  as.mov(argument(offsetof(Arguments, row)), rax);
  emitTile();
  as.mov(rax, argument(offsetof(Arguments, row)));
  as.add(rax, kernel.rows);
  as.cmp(rax, argument(offsetof(Arguments, rowCount)));
  as.jl(tile);

  as.mov(argument(offsetof(Arguments, fetch.address)), prefetched);
  for (size_t i = saved.size(); i-- > 0;)
    as.pop(saved[i]);
  as.leave();
}

} // namespace

int64_t turnsFor(const PanelFormat &format, int64_t depth) {
  return depth / (unrolledUnits(format) * format.unitDepth());
}

SharedRoutine generate(CodeCache &cache, const Microkernel &kernel) {
  const PanelFormat &format = kernel.format;
  CodeKey key("product");
  key.add(format.dot, format.source, format.stored, format.columns,
          format.hasZeroPoint, format.hasScale, format.dequantizedType,
          format.groupDepth, format.commonZeroPoint, format.quantizesSource,
          format.spread, kernel.rows, kernel.vectors, kernel.keptColumns,
          kernel.prefetchesPerTurn, kernel.combs, kernel.fetchesWeights,
          kernel.isIndirect, kernel.bundle.rows, kernel.bundle.pitchBytes);
  if (kernel.chain)
    addToKey(key, *kernel.chain, cache.target());
  return assemble(cache, key,
                  [&](Assembler &as) { Generator(as, kernel).generate(); });
}

} // namespace postfuse::cpu
