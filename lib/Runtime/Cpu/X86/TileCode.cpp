#include "Core/Scalar/Evaluate.h"
#include "Runtime/Cpu/X86/Division.h"
#include "Runtime/Cpu/X86/Elements.h"
#include "Runtime/Cpu/X86/Primitives.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

namespace postfuse::cpu {
namespace {

using namespace Xbyak::util;

// The first four are the arguments. Vector code keeps rax and rdx for itself.
constexpr Xbyak::Reg64 cursors = rdi, rowsLeft = rsi, spillArea = rcx;
constexpr Xbyak::Reg64 columns = r8, column = r9;
/// Hold the row addresses of the first operands; the others stay in memory.
constexpr std::array addressRegisters = {r10, r11, rbx, rbp,
                                         r12, r13, r14, r15};
constexpr size_t callerSavedAddresses = 2;

/// The elements that the code for the end of a row takes.
int tailOf(const TileCode &code, const Target &target) {
  return code.tail != 0 && hasAvx512(target) ? maskedCount : code.tail;
}

/// Lanes that one block leaves for another: in the spill area, or in a register
/// that is reserved for them.
struct Saved {
  Xbyak::RegExp low, high;
  Lanes facts;
  std::optional<VectorRegister> reserved;

  Saved(VectorBlock &block, const Lanes &value,
        std::optional<VectorRegister> reserved = std::nullopt)
      : low(block.allocateSlot()),
        high(takesTwoVectors(value.type) ? block.allocateSlot() : low),
        facts{.type = value.type, .fitsInt32 = value.fitsInt32},
        reserved(reserved) {
    write(block, value);
  }

  void write(VectorBlock &block, const Lanes &value) const {
    if (const std::optional<VectorRegister> own = reserved)
      return block.effect({value.low}, X86_STEP(vmovaps(*own, r.a)));
    block.store(low, value.low);
    if (takesTwoVectors(value.type))
      block.store(high, value.high);
  }

  Lanes read(VectorBlock &block) const {
    Lanes value = facts;
    const std::optional<VectorRegister> own = reserved;
    value.low = own ? block.compute({}, X86_STEP(vmovaps(r.result, *own)))
                    : block.load(low);
    value.high = block.load(high);
    return value;
  }
};

class Generator {
public:
  Generator(Assembler &as, const TileCode &code);
  void generate();

private:
  /// The values of a program within one block.
  class Values;

  void reserveTotals();
  void chooseReciprocals();
  int chooseInterleave() const;
  Locate locate(size_t operand) const;
  Locate locateLoad(ValueId id) const;
  size_t storeOperand(size_t store) const {
    return code.operands.size() - code.stored.size() + store;
  }
  /// Whether a value is a gather that moves a whole row.
  bool gathersRow(ValueId id) const {
    return program[id].primitive == Primitive::Gather &&
           !varies[program[id].operands[0]];
  }
  bool isComputedPerColumn(ValueId id) const {
    const Primitive primitive = program[id].primitive;
    return varies[id] && primitive != Primitive::Load &&
           !isReduction(primitive) && !gathersRow(id);
  }

  void emitRowStart();
  void emitColumns(int vectors, int count);
  void accumulate(Values &values, ValueId reduction, int count);
  void emitColumnLoop(int vectors);
  void emitRowEnd();
  void emitNextRow();

  Assembler &as;
  const TileCode &code;
  const Program &program;
  /// Whether each value differs from column to column.
  std::vector<bool> varies;
  /// The operand that each of `addressRegisters` belongs to.
  std::vector<size_t> inRegisters;
  /// Uniform values, and the partial results of reductions.
  std::unordered_map<ValueId, Saved> saved;
  /// The reductions whose partial results stay in the last registers.
  std::vector<ValueId> inReserved;
  /// The divisions that go through a reciprocal, and that of each divisor.
  std::set<ValueId> byReciprocal;
  std::unordered_map<ValueId, Saved> reciprocals;
  /// The I64 that each gather of a row adds to its address.
  std::unordered_map<ValueId, Saved> rowOffsets;
};

/// Loads, constants and saved values are fetched when they are first used, so
/// that they do not hold registers until then.
class Generator::Values {
public:
  Values(Generator &generator, int vectors, int count)
      : block(generator.as, spillArea, generator.inReserved.size()),
        vectors(vectors), generator(generator), count(count),
        known(generator.program.size() * vectors) {}

  Lanes get(ValueId id, int vector) {
    if (!generator.varies[id])
      vector = 0;
    std::optional<Lanes> &entry = known[id * vectors + vector];
    if (!entry)
      entry = fetch(id, vector);
    return *entry;
  }

  void compute(ValueId id, int vector) {
    const Instruction &instruction = generator.program[id];
    std::array<Lanes, 3> operands;
    std::ranges::transform(instruction.inputs(), operands.begin(),
                           [&](ValueId input) { return get(input, vector); });
    if (generator.byReciprocal.contains(id)) {
      known[id * vectors + vector] =
          emitDivision(block, operands[0], operands[1],
                       reciprocalOf(instruction.operands[1]));
      return;
    }
    known[id * vectors + vector] =
        instruction.primitive == Primitive::Gather
            ? emitGather(block,
                         generator.code.operands[instruction.immediate].type,
                         generator.locateLoad(id), operands[0])
            : emitPrimitive(block, instruction.primitive, instruction.type,
                            operands[0], operands[1], operands[2]);
  }

  VectorBlock block;
  const int vectors;

private:
  const Reciprocal &reciprocalOf(ValueId divisor) {
    if (const auto found = reciprocals.find(divisor);
        found != reciprocals.end())
      return found->second;
    const auto saved = generator.reciprocals.find(divisor);
    return reciprocals
        .try_emplace(divisor, block,
                     saved == generator.reciprocals.end()
                         ? emitReciprocal(block, get(divisor, 0))
                         : saved->second.read(block))
        .first->second;
  }

  Lanes fetch(ValueId id, int vector) {
    const Instruction &instruction = generator.program[id];
    if (instruction.primitive == Primitive::Constant)
      return emitConstant(block, instruction.type, instruction.immediate);
    if (auto found = generator.saved.find(id); found != generator.saved.end())
      return found->second.read(block);
    const TileCode::Operand &operand =
        generator.code.operands[instruction.immediate];
    const Locate locate = generator.locateLoad(id);
    if (operand.uniform)
      return emitBroadcast(block, operand.type, locate);
    return emitLoad(block, operand.type, locate,
                    vector * block.target().lanes(), count);
  }

  Generator &generator;
  int count;
  std::vector<std::optional<Lanes>> known;
  std::unordered_map<ValueId, Reciprocal> reciprocals;
};

Generator::Generator(Assembler &as, const TileCode &code)
    : as(as), code(code), program(code.program) {
  for (const Instruction &instruction : program) {
    bool varying = isReduction(instruction.primitive) ||
                   (isLoad(instruction.primitive) &&
                    !code.operands[instruction.immediate].uniform);
    for (const ValueId input : instruction.inputs())
      varying = varying || varies[input];
    varies.push_back(varying);
  }
  for (size_t operand = 0; operand < code.operands.size(); ++operand)
    if (!code.operands[operand].uniform &&
        inRegisters.size() < addressRegisters.size())
      inRegisters.push_back(operand);
  reserveTotals();
  chooseReciprocals();
}

/// A total that went through memory would hold up each turn of the loop.
void Generator::reserveTotals() {
  const size_t most = as.target.vectorRegisters / 8;
  for (ValueId id = 0; id < program.size() && inReserved.size() < most; ++id)
    if (isReduction(program[id].primitive) &&
        !takesTwoVectors(program[id].type))
      inReserved.push_back(id);
}

/// The divider works beside the other units, so it keeps as many divisions as
/// the rest of the program hides.
void Generator::chooseReciprocals() {
  int slots = 0, divisions = 0;
  for (ValueId id = 0; id < program.size(); ++id)
    if (isComputedPerColumn(id))
      ++(program[id].primitive == Primitive::FDiv ? divisions : slots);
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto [primitive, type, operands, immediate] = program[id];
    if (!(as.target.features & SlowDivider) || primitive != Primitive::FDiv ||
        type != ScalarType::F32 || !varies[id] || varies[operands[1]] ||
        slots + reciprocalSlots >= divisions * divisionSlots)
      continue;
    byReciprocal.insert(id);
    slots += reciprocalSlots;
    --divisions;
  }
}

/// As many vectors as the registers hold without much spilling.
int Generator::chooseInterleave() const {
  std::vector<ValueId> firstUse(program.size()), lastUse(program.size());
  for (ValueId id = 0; id < program.size(); ++id)
    for (const ValueId input : program[id].inputs()) {
      firstUse[input] = firstUse[input] ? firstUse[input] : id;
      lastUse[input] = id;
    }
  for (const ValueId id : code.stored)
    lastUse[id] = program.size();

  std::vector<int> released(program.size() + 1);
  int live = 0, mostLive = 1;
  for (ValueId id = 0; id < program.size(); ++id) {
    live -= released[id];
    const auto hold = [&](ValueId value) {
      const int registers = takesTwoVectors(program[value].type) ? 2 : 1;
      released[lastUse[value]] += registers;
      mostLive = std::max(mostLive, live += registers);
    };
    if (!isComputedPerColumn(id))
      continue;
    hold(id);
    for (const ValueId input : program[id].inputs())
      if (program[input].primitive == Primitive::Load && varies[input] &&
          firstUse[input] == id && lastUse[input] > id)
        hold(input);
  }
  const int fitting = as.target.vectorRegisters / mostLive;
  return std::bit_floor(unsigned(std::clamp(fitting, 1, maxInterleave)));
}

Locate Generator::locate(size_t operand) const {
  const size_t index =
      std::ranges::find(inRegisters, operand) - inRegisters.begin();
  const bool inRegister = index < inRegisters.size();
  const TileCode::Operand shape = code.operands[operand];
  return [=](Assembler &as) {
    if (!inRegister)
      as.mov(rax, as.ptr[cursors + operand * sizeof(Cursor)]);
    const Xbyak::RegExp row = inRegister ? addressRegisters[index] : rax;
    return shape.uniform ? row : row + column * (bitWidth(shape.type) / 8);
  };
}

Locate Generator::locateLoad(ValueId id) const {
  Locate start = locate(program[id].immediate);
  if (!code.displacements.empty() && code.displacements[id] != 0)
    return [start, bytes = code.displacements[id]](Assembler &as) {
      return start(as) + bytes;
    };
  if (!gathersRow(id))
    return start;
  return [start, offset = rowOffsets.at(id).low](Assembler &as) {
    as.lea(rax, as.ptr[start(as)]);
    as.add(rax, as.ptr[offset]);
    return Xbyak::RegExp(rax);
  };
}

/// Computes what is the same for all columns, and starts the reductions.
void Generator::emitRowStart() {
  Values values(*this, 1, as.target.lanes());
  const auto keep = [&](ValueId id) {
    // Fetching a load again is no slower than fetching its saved copy.
    if (!varies[id] && operandCount(program[id].primitive) != 0)
      saved.try_emplace(id, values.block, values.get(id, 0));
  };
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto [primitive, type, operands, immediate] = program[id];
    if (gathersRow(id)) {
      Lanes bytes = values.get(operands[0], 0);
      if (bytes.type == ScalarType::I32)
        bytes = emitPrimitive(values.block, Primitive::Extend, ScalarType::I64,
                              bytes);
      rowOffsets.try_emplace(id, values.block, bytes);
    } else if (varies[id]) {
      std::ranges::for_each(program[id].inputs(), keep);
    } else if (operandCount(primitive) != 0) {
      values.compute(id, 0);
    }
    if (byReciprocal.contains(id) && !reciprocals.contains(operands[1]) &&
        program[operands[1]].primitive != Primitive::Constant)
      reciprocals.try_emplace(
          operands[1], values.block,
          emitReciprocal(values.block, values.get(operands[1], 0)));
    if (isReduction(primitive)) {
      Lanes start =
          emitConstant(values.block, type, identityOf(primitive, type));
      start.fitsInt32 = false;
      std::optional<VectorRegister> reserved;
      if (const auto place = std::ranges::find(inReserved, id);
          place != inReserved.end())
        reserved = as.vector(as.target.vectorRegisters - 1 -
                             (place - inReserved.begin()));
      saved.try_emplace(id, values.block, start, reserved);
    }
  }
  for (size_t store = 0; store < code.stored.size(); ++store) {
    const ValueId id = code.stored[store];
    const TileCode::Operand &operand = code.operands[storeOperand(store)];
    if (!operand.uniform || varies[id]) {
      keep(id);
      continue;
    }
    const Lanes value = values.get(id, 0);
    emitStore(values.block, operand.type, locate(storeOperand(store)),
              {&value, 1}, 1);
  }
  values.block.assemble();
}

void Generator::accumulate(Values &values, ValueId reduction, int count) {
  VectorBlock &block = values.block;
  const auto [primitive, type, operands, immediate] = program[reduction];
  const Primitive combiner = combinerOf(primitive, type);
  Lanes partial = values.get(operands[0], 0);
  for (int vector = 1; vector < values.vectors; ++vector)
    partial = emitPrimitive(block, combiner, type, partial,
                            values.get(operands[0], vector));
  if (count < as.target.lanes()) {
    const Lanes inside{
        ScalarType::I1,
        count == maskedCount
            ? block.compute({}, X86_STEP(vpmovm2d(r.result, tailMask)))
            : block.tabulate([&](int i) { return -(i < count); })};
    partial =
        emitPrimitive(block, Primitive::Select, type, inside, partial,
                      emitConstant(block, type, identityOf(primitive, type)));
  }
  const Saved &total = saved.at(reduction);
  total.write(block,
              emitPrimitive(block, combiner, type, total.read(block), partial));
}

/// Runs the program on `vectors` vectors of `count` columns, in lockstep.
void Generator::emitColumns(int vectors, int count) {
  Values values(*this, vectors, count);
  for (ValueId id = 0; id < program.size(); ++id) {
    if (isReduction(program[id].primitive))
      accumulate(values, id, count);
    for (int vector = 0; vector < vectors && isComputedPerColumn(id); ++vector)
      values.compute(id, vector);
  }

  // Every load comes before the first store, which may overwrite it.
  std::vector<std::vector<Lanes>> results(code.stored.size());
  for (size_t store = 0; store < results.size(); ++store)
    if (!code.operands[storeOperand(store)].uniform)
      for (int vector = 0; vector < vectors; ++vector)
        results[store].push_back(values.get(code.stored[store], vector));
  for (size_t store = 0; store < results.size(); ++store)
    emitStore(values.block, code.operands[storeOperand(store)].type,
              locate(storeOperand(store)), results[store], vectors * count);
  values.block.assemble();
}

/// Goes on for as long as `vectors` whole vectors are left.
void Generator::emitColumnLoop(int vectors) {
  const int step = vectors * as.target.lanes();
  Xbyak::Label body, done;
  const auto compareNextEnd = [&] {
    as.lea(rax, as.ptr[column + step]);
    as.cmp(rax, columns);
  };
  compareNextEnd();
  as.jg(done);
  as.L(body);
  emitColumns(vectors, as.target.lanes());
  as.add(column, step);
  compareNextEnd();
  as.jle(body);
  as.L(done);
}

void Generator::emitRowEnd() {
  VectorBlock block(as, spillArea, inReserved.size());
  for (size_t store = 0; store < code.stored.size(); ++store) {
    const TileCode::Operand &operand = code.operands[storeOperand(store)];
    if (!operand.uniform || !varies[code.stored[store]])
      continue;
    const Instruction &reduction = program[code.stored[store]];
    const Primitive combiner = combinerOf(reduction.primitive, reduction.type);
    const Locate place = locate(storeOperand(store));
    const Lanes row = emitAcrossLanes(block, combiner,
                                      saved.at(code.stored[store]).read(block));
    const Lanes total =
        emitPrimitive(block, combiner, reduction.type,
                      emitBroadcast(block, operand.type, place), row);
    emitStore(block, operand.type, place, {&total, 1}, 1);
  }
  block.assemble();
}

void Generator::emitNextRow() {
  size_t next = 0;
  for (size_t operand = 0; operand < code.operands.size(); ++operand) {
    const Xbyak::RegExp cursor = cursors + operand * sizeof(Cursor);
    const Xbyak::Address step = as.qword[cursor + offsetof(Cursor, rowStep)];
    as.mov(rax, step);
    if (code.operands[operand].hasRowTable) {
      as.mov(rax, as.ptr[rax]);
      as.add(step, sizeof(int64_t));
    }
    if (next < inRegisters.size() && inRegisters[next] == operand)
      as.add(addressRegisters[next++], rax);
    else
      as.add(as.ptr[cursor], rax);
  }
}

void Generator::generate() {
  for (size_t i = 0; i < inRegisters.size(); ++i) {
    if (i >= callerSavedAddresses)
      as.push(addressRegisters[i]);
    as.mov(addressRegisters[i],
           as.ptr[cursors + inRegisters[i] * sizeof(Cursor)]);
  }
  as.mov(columns, rdx);
  if (tailOf(code, as.target) == maskedCount) {
    as.and_(edx, as.target.lanes() - 1);
    as.mov(eax, -1);
    as.bzhi(eax, eax, edx);
    as.kmovw(tailMask, eax);
    as.kshiftrw(upperTailMask, tailMask, as.target.lanes() / 2);
  }

  as.repeat(rowsLeft, [&] {
    emitRowStart();
    as.xor_(column, column);
    if (const int vectors = chooseInterleave(); vectors > 1)
      emitColumnLoop(vectors);
    emitColumnLoop(1);
    if (code.tail) {
      Xbyak::Label done;
      as.cmp(column, columns);
      as.jge(done);
      emitColumns(1, tailOf(code, as.target));
      as.L(done);
    }
    emitRowEnd();
    emitNextRow();
  });

  for (size_t i = inRegisters.size(); i > callerSavedAddresses; --i)
    as.pop(addressRegisters[i - 1]);
  as.leave();
}

} // namespace

SharedRoutine generate(CodeCache &cache, const TileCode &code) {
  CodeKey key("tile");
  key.add(tailOf(code, cache.target()), code.operands.size(),
          code.stored.size(), code.displacements.size());
  for (const int32_t bytes : code.displacements)
    key.add(bytes);
  for (const TileCode::Operand &operand : code.operands)
    key.add(operand.type, operand.uniform, operand.hasRowTable);
  for (const ValueId id : code.stored)
    key.add(id);
  for (const auto &[primitive, type, operands, immediate] : code.program)
    key.add(primitive, type, operands[0], operands[1], operands[2], immediate);
  return assemble(cache, key,
                  [&](Assembler &as) { Generator(as, code).generate(); });
}

} // namespace postfuse::cpu
