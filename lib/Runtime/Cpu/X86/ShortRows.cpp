#include "Runtime/Cpu/X86/ShortRows.h"

#include <algorithm>

namespace postfuse::cpu {

ShortRows::ShortRows(TileFrame &frame)
    : frame(frame), code(frame.code), vectors(code.vectors.value_or(0)) {
  // A reduction has the strips of long rows, and so the same order.
  const bool reduces =
      std::ranges::any_of(code.program, isReduction, &Instruction::primitive);
  for (int first = 0; first < vectors; first += strips.back().vectors) {
    const int length = std::min(code.interleave, vectors - first);
    strips.push_back({first, reduces && length < code.interleave ? 1 : length,
                      frame.as.target.lanes()});
  }
  if (code.tail)
    strips.push_back({vectors++, 1, frame.tail()});
}

void ShortRows::hoistInvariants() {
  TileValues values(frame);
  const auto ifInvariant = [&](ValueId id, auto action) {
    for (const auto [first, length, count] : strips)
      for (int vector = first; vector < first + length; ++vector) {
        values.count = count;
        if (!code.variesByRow[id] && (vector == 0 || code.variesByColumn[id]))
          (values.*action)(id, vector);
      }
  };
  const auto keep = [&](ValueId id) { ifInvariant(id, &TileValues::keep); };
  for (ValueId id = 0; id < code.program.size(); ++id) {
    const Instruction &instruction = code.program[id];
    if (code.variesByRow[id])
      std::ranges::for_each(instruction.inputs(), keep);
    else if (!instruction.inputs().empty())
      ifInvariant(id, &TileValues::compute);
    if (code.variesByRow[id] && code.byReciprocal.contains(id) &&
        !code.variesByRow[instruction.operands[1]])
      values.keepReciprocal(instruction.operands[1]);
  }
  std::ranges::for_each(code.stored, keep);
  values.block.assemble();
}

void ShortRows::fetchAhead(VectorBlock &block) const {
  for (size_t index = 0; index < code.operands.size(); ++index) {
    const TileCode::Operand &operand = code.operands[index];
    const int64_t bytes =
        byteSize(operand.type, vectors * block.target().lanes());
    for (int line = 0; operand.bytesAhead && line < bytes;
         line += cacheLineBytes) {
      const Locate locate = frame.locate(index, 0, operand.bytesAhead + line);
      block.effect({}, X86_STEP(prefetcht0(as.ptr[locate(as)])));
    }
  }
}

void ShortRows::emitRow(TileValues &values) const {
  for (ValueId id = 0; id < code.program.size(); ++id)
    if (code.variesByRow[id] && !code.variesByColumn[id] &&
        !code.program[id].inputs().empty())
      values.compute(id, 0);
  std::map<ValueId, Lanes> totals;
  for (const Strip &strip : strips)
    values.emitStrip(strip, [&](ValueId id) {
      Lanes &total = totals.try_emplace(id, values.startOf(id)).first->second;
      total = values.accumulate(id, total, strip);
    });
  values.storeReductions([&](ValueId id) { return totals.at(id); });
  fetchAhead(values.block);
  values.nextRow();
}

void ShortRows::emitLoop(const Xbyak::Reg64 &rowsLeft) {
  TileValues values(frame);
  emitRow(values);
  Xbyak::Label turn;
  values.block.assembleLoop(turn);
  frame.as.dec(rowsLeft);
  frame.as.jnz(turn);
}

void ShortRows::emitOnSums(int rows) {
  TileValues values(frame);
  for (int row = 0; row < rows; ++row) {
    for (int vector = 0; vector < vectors; ++vector) {
      const Vector sums = values.block.inRegister(row * vectors + vector);
      for (ValueId id = 0; id < code.program.size(); ++id)
        if (code.program[id].primitive == Primitive::Load &&
            code.operandOf(id).isSums)
          values.set(id, vector, {code.program[id].type, sums});
    }
    emitRow(values);
  }
  values.block.assemble();
}

} // namespace postfuse::cpu
