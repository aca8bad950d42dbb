// The loops of tile code.

#include "Core/Scalar/Evaluate.h"
#include "Runtime/Cpu/X86/Primitives.h"
#include "Runtime/Cpu/X86/ShortRows.h"

#include <algorithm>

namespace postfuse::cpu {
namespace {

using namespace Xbyak::util;

constexpr Xbyak::Reg64 rowsLeft = rsi, columns = r8, column = TileFrame::column;

/// Code for rows of any length.
class LongRows {
public:
  explicit LongRows(TileFrame &frame)
      : frame(frame), as(frame.as), code(frame.code), program(code.program) {}

  void emitRow();

private:
  void emitRowStart();
  void emitStrip(TileValues &values, const Strip &strip) {
    values.emitStrip(strip, [&](ValueId id) {
      const Saved &total = totals.at(id);
      total.write(values.block,
                  values.accumulate(id, total.read(values.block), strip));
    });
  }
  void emitColumnLoop(int vectors);
  void emitRowEnd();

  TileFrame &frame;
  Assembler &as;
  const TileAnalysis &code;
  const Program &program;
  /// The partial results of reductions.
  std::unordered_map<ValueId, Saved> totals;
};

/// Computes what is the same for all columns, and starts the reductions.
void LongRows::emitRowStart() {
  TileValues values(frame);
  const auto keepUniform = [&](ValueId id) {
    if (!code.variesByColumn[id])
      values.keep(id, 0);
  };
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto [primitive, type, operands, immediate] = program[id];
    if (code.gathersRow(id)) {
      Lanes bytes = values.get(operands[0], 0);
      if (bytes.type == ScalarType::I32)
        bytes = emitPrimitive(values.block, Primitive::Extend, ScalarType::I64,
                              bytes);
      frame.rowOffsets.try_emplace(id, values.block, bytes);
    } else if (code.variesByColumn[id]) {
      std::ranges::for_each(program[id].inputs(), keepUniform);
    } else if (operandCount(primitive) != 0) {
      values.compute(id, 0);
    }
    if (code.byReciprocal.contains(id))
      values.keepReciprocal(operands[1]);
    if (isReduction(primitive)) {
      Lanes start = values.startOf(id);
      start.fitsInt32 = false;
      std::optional<VectorRegister> reserved;
      if (const auto place = std::ranges::find(code.inReserved, id);
          place != code.inReserved.end())
        reserved = as.vector(as.target.vectorRegisters - 1 -
                             (place - code.inReserved.begin()));
      totals.try_emplace(id, values.block, start, reserved);
    }
  }
  for (size_t store = 0; store < code.stored.size(); ++store) {
    const ValueId id = code.stored[store];
    const size_t operand = code.storeOperand(store);
    if (!code.operands[operand].uniform || code.variesByColumn[id]) {
      keepUniform(id);
      continue;
    }
    const Lanes value = values.get(id, 0);
    emitStore(values.block, code.operands[operand].type,
              frame.locate(operand, 0), {&value, 1}, 1);
  }
  values.block.assemble();
}

/// Goes on for as long as `vectors` whole vectors are left.
void LongRows::emitColumnLoop(int vectors) {
  const int step = vectors * as.target.lanes();
  Xbyak::Label turn, done;
  const auto compareNextEnd = [&] {
    as.lea(rax, as.ptr[column + step]);
    as.cmp(rax, columns);
  };
  compareNextEnd();
  as.jg(done);
  TileValues values(frame);
  emitStrip(values, {0, vectors, as.target.lanes()});
  values.block.assembleLoop(turn);
  as.add(column, step);
  compareNextEnd();
  as.jle(turn);
  as.L(done);
}

void LongRows::emitRowEnd() {
  TileValues values(frame);
  values.storeReductions(
      [&](ValueId id) { return totals.at(id).read(values.block); });
  values.block.assemble();
}

void LongRows::emitRow() {
  emitRowStart();
  as.xor_(column, column);
  if (code.interleave > 1)
    emitColumnLoop(code.interleave);
  emitColumnLoop(1);
  if (code.tail) {
    Xbyak::Label done;
    as.cmp(column, columns);
    as.jge(done);
    TileValues values(frame);
    emitStrip(values, {0, 1, frame.tail()});
    values.block.assemble();
    as.L(done);
  }
  emitRowEnd();
  frame.emitNextRow();
}

void emitRoutine(Assembler &as, const TileCode &code) {
  TileFrame frame(as, code);
  for (const Xbyak::Reg64 &each : frame.calleeSaved())
    as.push(each);
  frame.loadAddresses();
  as.mov(columns, rdx);
  frame.emitTailMasks();

  if (code.vectors) {
    ShortRows rows(frame);
    rows.hoistInvariants();
    rows.emitLoop(rowsLeft);
  } else {
    as.repeat(rowsLeft, [&] { LongRows(frame).emitRow(); });
  }

  const std::span saved = frame.calleeSaved();
  for (size_t i = saved.size(); i-- > 0;)
    as.pop(saved[i]);
  as.leave();
}

} // namespace

void addToKey(CodeKey &key, const TileCode &code, const Target &target) {
  key.add(hasAvx512(target) ? code.tail != 0 : code.tail,
          code.vectors.value_or(-1), code.operands.size(), code.stored.size(),
          code.loads.size());
  for (const auto [operand, displacement] : code.loads)
    key.add(operand, displacement);
  for (const TileCode::Operand &operand : code.operands)
    key.add(operand.type, operand.uniform, operand.hasRowTable,
            operand.isSameInAllRows, operand.isSums, operand.bytesAhead);
  for (const ValueId id : code.stored)
    key.add(id);
  for (const auto &[primitive, type, operands, immediate] : code.program)
    key.add(primitive, type, operands[0], operands[1], operands[2], immediate);
}

SharedRoutine generate(CodeCache &cache, const TileCode &code) {
  CodeKey key("tile");
  addToKey(key, code, cache.target());
  return assemble(cache, key, [&](Assembler &as) { emitRoutine(as, code); });
}

} // namespace postfuse::cpu
