#include "Runtime/Cpu/X86/TileValues.h"

#include "Runtime/Cpu/X86/Lookup.h"
#include "Runtime/Cpu/X86/Primitives.h"

#include <algorithm>

namespace postfuse::cpu {

using namespace Xbyak::util;

/// Hold the row addresses of the first operands; the others stay in memory.
constexpr std::array addressRegisters = {r10, r11, rbx, rbp,
                                         r12, r13, r14, r15};
constexpr size_t callerSavedAddresses = 2;

Saved::Saved(VectorBlock &block, const Lanes &value,
             std::optional<VectorRegister> reserved)
    : low(block.allocateSlot()),
      high(takesTwoVectors(value.type) ? block.allocateSlot() : low),
      facts{.type = value.type, .fitsInt32 = value.fitsInt32},
      reserved(reserved) {
  write(block, value);
}

void Saved::write(VectorBlock &block, const Lanes &value) const {
  if (const std::optional<VectorRegister> own = reserved)
    return block.effect({value.low}, X86_STEP(vmovaps(*own, r.a)));
  block.store(low, value.low);
  if (takesTwoVectors(value.type))
    block.store(high, value.high);
}

Lanes Saved::read(VectorBlock &block) const {
  Lanes value = facts;
  const std::optional<VectorRegister> own = reserved;
  value.low = own ? block.compute({}, X86_STEP(vmovaps(r.result, *own)))
                  : block.load(low);
  value.high = block.load(high);
  return value;
}

Lanes Saved::readInvariant(VectorBlock &block) const {
  Lanes value = facts;
  value.low = block.invariant(ptr[low]);
  value.high = block.invariant(ptr[high]);
  return value;
}

TileFrame::TileFrame(Assembler &as, const TileCode &given)
    : as(as), code(given, as.target) {
  for (size_t index = 0; index < code.operands.size(); ++index) {
    const TileCode::Operand &operand = code.operands[index];
    const bool isInInnerLoop =
        code.vectors ? operand.movesWithRows() : !operand.uniform;
    if (isInInnerLoop && inRegisters.size() < addressRegisters.size())
      inRegisters.push_back(index);
  }
}

int TileFrame::tail() const {
  return code.tail != 0 && hasAvx512(as.target) ? maskedCount : code.tail;
}

void TileFrame::emitTailMasks() const {
  if (tail() != maskedCount)
    return;
  as.and_(edx, as.target.lanes() - 1);
  as.mov(eax, -1);
  as.bzhi(eax, eax, edx);
  as.kmovw(tailMask, eax);
  as.kshiftrw(upperTailMask, tailMask, as.target.lanes() / 2);
}

std::optional<Xbyak::Reg64> TileFrame::registerOf(size_t operand) const {
  const auto found = std::ranges::find(inRegisters, operand);
  if (found == inRegisters.end())
    return std::nullopt;
  return addressRegisters[found - inRegisters.begin()];
}

std::span<const Xbyak::Reg64> TileFrame::calleeSaved() const {
  return std::span(addressRegisters)
      .first(std::max(inRegisters.size(), callerSavedAddresses))
      .subspan(callerSavedAddresses);
}

void TileFrame::loadAddresses() const {
  for (size_t i = 0; i < inRegisters.size(); ++i)
    as.mov(addressRegisters[i], ptr[cursors + inRegisters[i] * sizeof(Cursor)]);
}

void TileFrame::storeAddresses() const {
  for (size_t i = 0; i < inRegisters.size(); ++i)
    as.mov(ptr[cursors + inRegisters[i] * sizeof(Cursor)], addressRegisters[i]);
}

void TileFrame::emitNextRow() const {
  for (size_t operand = 0; operand < code.operands.size(); ++operand) {
    if (!code.operands[operand].movesWithRows())
      continue;
    const Xbyak::RegExp cursor = cursors + operand * sizeof(Cursor);
    const Xbyak::Address rowStep = qword[cursor + offsetof(Cursor, rowStep)];
    const bool hasTable = code.operands[operand].hasRowTable;
    if (hasTable) {
      as.mov(rax, rowStep);
      as.add(rowStep, sizeof(int64_t));
    }
    const Xbyak::Address step = hasTable ? qword[rax] : rowStep;
    if (const std::optional<Xbyak::Reg64> address = registerOf(operand)) {
      as.add(*address, step);
      continue;
    }
    as.mov(rax, step);
    as.add(ptr[cursor], rax);
  }
}

Locate TileFrame::locate(size_t operand, int vector, int displacement) const {
  const std::optional<Xbyak::Reg64> address = registerOf(operand);
  const bool uniform = code.operands[operand].uniform;
  const int width = bitWidth(code.operands[operand].type) / 8;
  const bool isIndexed = !uniform && !code.vectors;
  if (!uniform)
    displacement += vector * as.target.lanes() * width;
  return [=](Assembler &as) {
    if (!address)
      as.mov(rax, ptr[cursors + operand * sizeof(Cursor)]);
    const Xbyak::RegExp row = address.value_or(rax);
    return (isIndexed ? row + column * width : row) + displacement;
  };
}

Locate TileFrame::locateLoad(ValueId id, int vector) const {
  const auto [operand, displacement] = code.loads[code.program[id].immediate];
  Locate start = locate(operand, vector, displacement);
  if (!code.gathersRow(id))
    return start;
  return [start, offset = rowOffsets.at(id).low](Assembler &as) {
    as.lea(rax, ptr[start(as)]);
    as.add(rax, ptr[offset]);
    return Xbyak::RegExp(rax);
  };
}

TileValues::TileValues(TileFrame &frame)
    : block(frame.as, TileFrame::spillArea, frame.code.inReserved.size()),
      count(block.target().lanes()), frame(frame), code(frame.code),
      mostVectors(code.vectors ? *code.vectors + 1 : code.interleave),
      known(code.program.size() * mostVectors) {}

Lanes TileValues::get(ValueId id, int vector) {
  if (!code.variesByColumn[id])
    vector = 0;
  std::optional<Lanes> &entry = entryOf(id, vector);
  if (!entry)
    entry = fetch(id, vector);
  return *entry;
}

Lanes TileValues::fetch(ValueId id, int vector) {
  const Instruction &instruction = code.program[id];
  if (instruction.primitive == Primitive::Constant)
    return emitConstant(block, instruction.type, instruction.immediate);
  if (const auto found = frame.saved.find({id, vector});
      found != frame.saved.end())
    return found->second.readInvariant(block);
  const TileCode::Operand &operand = code.operandOf(id);
  const Locate locate = frame.locateLoad(id, vector);
  return operand.uniform ? emitBroadcast(block, operand.type, locate)
                         : emitLoad(block, operand.type, locate, count);
}

const Reciprocal &TileValues::reciprocalOf(ValueId divisor) {
  if (const auto found = reciprocals.find(divisor); found != reciprocals.end())
    return found->second;
  const auto saved = frame.reciprocals.find(divisor);
  return reciprocals
      .try_emplace(divisor, block,
                   saved == frame.reciprocals.end()
                       ? emitReciprocal(block, get(divisor, 0))
                       : saved->second.readInvariant(block))
      .first->second;
}

void TileValues::compute(ValueId id, int vector) {
  const Instruction &instruction = code.program[id];
  std::array<Lanes, 3> operands;
  std::ranges::transform(instruction.inputs(), operands.begin(),
                         [&](ValueId input) { return get(input, vector); });
  std::optional<Lanes> &result = entryOf(id, vector);
  if (const auto table = code.tables.find(id); table != code.tables.end())
    result = emitLookup(block, table->second, operands[0]);
  else if (code.byReciprocal.contains(id))
    result = emitDivision(block, operands[0], operands[1],
                          reciprocalOf(instruction.operands[1]));
  else if (instruction.primitive == Primitive::Gather)
    result = emitGather(block, code.operandOf(id).type,
                        frame.locateLoad(id, vector), operands[0]);
  else
    result = emitPrimitive(block, instruction.primitive, instruction.type,
                           operands[0], operands[1], operands[2]);
}

void TileValues::keep(ValueId id, int vector) {
  if (code.program[id].primitive != Primitive::Constant)
    frame.saved.try_emplace({id, vector}, block, get(id, vector));
}

void TileValues::keepReciprocal(ValueId divisor) {
  if (!frame.reciprocals.contains(divisor) &&
      code.program[divisor].primitive != Primitive::Constant)
    frame.reciprocals.try_emplace(divisor, block,
                                  emitReciprocal(block, get(divisor, 0)));
}

void TileValues::emitStrip(const Strip &strip,
                           const std::function<void(ValueId)> &reduce) {
  const int end = strip.first + strip.vectors;
  count = strip.count;
  for (ValueId id = 0; id < code.program.size(); ++id) {
    if (isReduction(code.program[id].primitive))
      reduce(id);
    if (code.isComputedPerColumn(id) && code.variesByRow[id])
      for (int vector = strip.first; vector < end; ++vector)
        compute(id, vector);
  }

  // Every load comes before the first store, which may overwrite it.
  std::vector<std::vector<Lanes>> results(code.stored.size());
  for (size_t store = 0; store < results.size(); ++store)
    if (!code.operands[code.storeOperand(store)].uniform)
      for (int vector = strip.first; vector < end; ++vector)
        results[store].emplace_back(get(code.stored[store], vector)).fitsByte =
            code.storedBytes[store];
  for (size_t store = 0; store < results.size(); ++store) {
    const size_t operand = code.storeOperand(store);
    emitStore(block, code.operands[operand].type,
              frame.locate(operand, strip.first), results[store],
              strip.vectors * strip.count);
  }
}

Lanes TileValues::startOf(ValueId reduction) {
  const auto [primitive, type, operands, immediate] = code.program[reduction];
  return emitConstant(block, type, identityOf(primitive, type));
}

Lanes TileValues::accumulate(ValueId reduction, const Lanes &total,
                             const Strip &strip) {
  const auto [primitive, type, operands, immediate] = code.program[reduction];
  const Primitive combiner = combinerOf(primitive, type);
  Lanes partial = get(operands[0], strip.first);
  for (int vector = 1; vector < strip.vectors; ++vector)
    partial = emitPrimitive(block, combiner, type, partial,
                            get(operands[0], strip.first + vector));
  if (strip.count < block.target().lanes()) {
    const Lanes inside{
        ScalarType::I1,
        strip.count == maskedCount
            ? block.compute({}, X86_STEP(vpmovm2d(r.result, tailMask)))
            : block.tabulate([&](int i) { return -(i < strip.count); })};
    partial = emitPrimitive(block, Primitive::Select, type, inside, partial,
                            startOf(reduction));
  }
  return emitPrimitive(block, combiner, type, total, partial);
}

void TileValues::storeReductions(const std::function<Lanes(ValueId)> &totalOf) {
  for (size_t store = 0; store < code.stored.size(); ++store) {
    const Instruction &reduction = code.program[code.stored[store]];
    if (!isReduction(reduction.primitive))
      continue;
    const size_t operand = code.storeOperand(store);
    const ElementType type = code.operands[operand].type;
    const Primitive combiner = combinerOf(reduction.primitive, reduction.type);
    const Locate place = frame.locate(operand, 0);
    const Lanes row =
        emitAcrossLanes(block, combiner, totalOf(code.stored[store]));
    const Lanes total = emitPrimitive(block, combiner, reduction.type,
                                      emitBroadcast(block, type, place), row);
    emitStore(block, type, place, {&total, 1}, 1);
  }
}

void TileValues::nextRow() {
  block.effect({},
               [this](Assembler &, const Registers &) { frame.emitNextRow(); });
  for (ValueId id = 0; id < code.program.size(); ++id)
    if (code.variesByRow[id])
      std::fill_n(&entryOf(id, 0), mostVectors, std::nullopt);
  std::erase_if(reciprocals, [&](const auto &entry) {
    return code.variesByRow[entry.first];
  });
}

} // namespace postfuse::cpu
