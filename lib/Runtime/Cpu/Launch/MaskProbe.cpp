#include "Runtime/Cpu/Launch/MaskProbe.h"

#include "Core/Scalar/ScalarOps.h"

namespace postfuse::cpu {

/// By value, whether it is computed from one of a contraction's sums.
static std::vector<bool> findUsersOfSums(const Program &program) {
  std::vector<bool> usesSums;
  for (const Instruction &instruction : program) {
    const Primitive primitive = instruction.primitive;
    usesSums.push_back(
        primitive == Primitive::Accumulator ||
        primitive == Primitive::SourceSum ||
        primitive == Primitive::WeightsSum ||
        std::ranges::any_of(instruction.inputs(),
                            [&](ValueId id) { return usesSums[id]; }));
  }
  return usesSums;
}

/// The OR of two values that are 0 or 1. It is a constant if either settles it.
static Scalar either(Scalar one, Scalar other) {
  if (const std::optional<uint64_t> bits = one.builder->constantBits(one))
    return *bits ? one : other;
  if (const std::optional<uint64_t> bits = one.builder->constantBits(other))
    return *bits ? other : one;
  return one | other;
}

std::optional<MaskProbe>
MaskProbe::find(CodeCache &cache, ScratchLayout &layout, const Kernel &kernel,
                const Product &product, const Tiling &tiling) {
  const Program &program = kernel.program;
  const std::vector<bool> usesSums = findUsersOfSums(program);
  const auto isMasking = [&](ValueId id) {
    return program[id].primitive == Primitive::Select && usesSums[id] &&
           !usesSums[program[id].operands[0]];
  };
  std::vector<ValueId> conditions;
  for (ValueId id = 0; id < program.size(); ++id)
    if (isMasking(id))
      conditions.push_back(program[id].operands[0]);
  if (conditions.empty())
    return std::nullopt;

  TileRecipe recipe;
  const std::vector<Scalar> masks = recipe.include(
      kernel, {product.batch, product.rows, product.columns}, Product::Chain,
      conditions, [](ValueId) { return std::nullopt; });
  // By value: 1 wherever it needs a sum, and else 0.
  std::vector<Scalar> needs;
  auto mask = masks.begin();
  for (ValueId id = 0; id < program.size(); ++id) {
    const Instruction &instruction = program[id];
    Scalar need =
        recipe.builder.i32(usesSums[id] && instruction.inputs().empty());
    if (isMasking(id))
      need = select(*mask++, needs[instruction.operands[1]],
                    needs[instruction.operands[2]]);
    else
      for (const ValueId input : instruction.inputs())
        need = either(need, needs[input]);
    needs.push_back(need);
  }
  Scalar any = recipe.builder.i32(0);
  for (const Store &store : kernel.stores)
    any = either(any, needs[store.value]);
  if (recipe.builder.constantBits(any))
    return std::nullopt;
  recipe.store(
      TileOperand::inLocal(0, ElementType::S32, 0, 0),
      recipe.builder.apply(Primitive::ReduceMax, ScalarType::I32, {any}));
  return MaskProbe({cache, layout, std::move(recipe), tiling}, tiling.tileRows);
}

bool MaskProbe::needsSums(const Memory &memory, const Tile &block) const {
  int32_t isNeeded = 0;
  auto *result = reinterpret_cast<std::byte *>(&isNeeded);
  // Under a causal mask the last row sees the most, so it mostly settles this.
  Tile tile = block;
  tile.row += block.rows;
  for (tile.rows = 1; tile.rows > 0 && !isNeeded;
       tile.rows = std::min(tileRows, tile.row - block.row)) {
    tile.row -= tile.rows;
    program.run({memory.buffers, &result, memory.scratch}, tile);
  }
  return isNeeded;
}

} // namespace postfuse::cpu
