#include "Runtime/Cpu/X86/TileAnalysis.h"

#include "Runtime/Cpu/X86/Division.h"
#include "Runtime/Cpu/X86/Lookup.h"

#include <algorithm>
#include <bit>

namespace postfuse::cpu {

TileAnalysis::TileAnalysis(const TileCode &code, const Target &target)
    : TileCode(code) {
  rewriteQuantizers(target);
  for (ValueId id = 0; id < program.size(); ++id) {
    const Primitive primitive = program[id].primitive;
    bool byColumn = isReduction(primitive), byRow = byColumn;
    if (isLoad(primitive)) {
      byColumn = !operandOf(id).uniform;
      byRow = !operandOf(id).isSameInAllRows;
    }
    for (const ValueId input : program[id].inputs()) {
      byColumn = byColumn || variesByColumn[input];
      byRow = byRow || variesByRow[input];
    }
    variesByColumn.push_back(byColumn);
    variesByRow.push_back(byRow);
  }
  if (!vectors)
    reserveTotals(target);
  if (target.features & SlowDivider)
    chooseReciprocals();
  interleave = chooseInterleave(target);
}

void TileAnalysis::rewriteQuantizers(const Target &target) {
  std::map<ValueId, Levels> levels = shortenQuantizers(program, stored);
  for (const ValueId id : stored)
    storedBytes.push_back(levels.contains(id) ? levels.at(id).fittingByte()
                                              : std::nullopt);
  if (levels.empty())
    return;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (program[id].primitive != Primitive::Load)
      continue;
    if (operandOf(id).type == ElementType::U8)
      levels[id] = {0, UINT8_MAX};
    else if (operandOf(id).type == ElementType::S8)
      levels[id] = {INT8_MIN, INT8_MAX};
  }
  tables = tabulateByteFunctions(program, stored, levels, lookupSteps(target));
}

/// A total that went through memory would hold up each turn of the loop.
void TileAnalysis::reserveTotals(const Target &target) {
  const size_t most = target.vectorRegisters / 8;
  for (ValueId id = 0; id < program.size() && inReserved.size() < most; ++id)
    if (isReduction(program[id].primitive) &&
        !takesTwoVectors(program[id].type))
      inReserved.push_back(id);
}

/// The divider works beside the other units, so it keeps as many divisions as
/// the rest of the program hides.
void TileAnalysis::chooseReciprocals() {
  int slots = 0, divisions = 0;
  for (ValueId id = 0; id < program.size(); ++id)
    if (isComputedPerColumn(id))
      ++(program[id].primitive == Primitive::FDiv ? divisions : slots);
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto [primitive, type, operands, immediate] = program[id];
    if (primitive != Primitive::FDiv || type != ScalarType::F32 ||
        !variesByColumn[id] || variesByColumn[operands[1]] ||
        slots + reciprocalSlots >= divisions * divisionSlots)
      continue;
    byReciprocal.insert(id);
    slots += reciprocalSlots;
    --divisions;
  }
}

/// As many vectors as the registers hold without much spilling.
int TileAnalysis::chooseInterleave(const Target &target) const {
  std::vector<ValueId> firstUse(program.size()), lastUse(program.size());
  for (ValueId id = 0; id < program.size(); ++id)
    for (const ValueId input : program[id].inputs()) {
      firstUse[input] = firstUse[input] ? firstUse[input] : id;
      lastUse[input] = id;
    }
  for (const ValueId id : stored)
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
      if (program[input].primitive == Primitive::Load &&
          variesByColumn[input] && firstUse[input] == id && lastUse[input] > id)
        hold(input);
  }
  const int fitting = target.vectorRegisters / mostLive;
  return std::bit_floor(unsigned(std::clamp(fitting, 1, maxInterleave)));
}

} // namespace postfuse::cpu
