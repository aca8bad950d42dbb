#include "Runtime/Cpu/Launch/ProductChain.h"

#include "Core/Scalar/ScalarOps.h"

namespace postfuse::cpu {

TileRecipe chainRecipe(const Kernel &kernel, const Product &product,
                       const PanelFormat &format, bool mayBeOnSums) {
  TileRecipe recipe;
  if (mayBeOnSums)
    recipe.sums = Accumulators;
  const auto sourceSum = [&] {
    return recipe.load(
        TileOperand::inLocal(SourceSums, ElementType::S32, 1, 0));
  };
  const auto sum = [&](Primitive primitive) {
    if (primitive == Primitive::SourceSum)
      return sourceSum();
    if (primitive == Primitive::WeightsSum)
      return recipe.load(
          TileOperand::inLocal(WeightsSums, ElementType::S32, 0, 1));
    const Scalar products = recipe.load(TileOperand::inLocal(
        Accumulators, elementHolding(kernel.contraction->accumulator),
        maxPanelColumns, 1));
    return undoesOffset(format) ? products - sourceSum() * format.offset
                                : products;
  };
  recipe.includeKernel(kernel, {product.batch, product.rows, product.columns},
                       Product::Chain, sum);
  return recipe;
}

bool isChainWorthInlining(const Kernel &kernel, const Product &product,
                          const PanelFormat &format,
                          const ProductSchedule &schedule,
                          const Target &target) {
  // Beyond this many steps, a second pass over the sums costs about 1%.
  constexpr int64_t mostSteps = 256;
  const int64_t depth = product.depth.extent;
  return schedule.blockDepth == depth && !format.quantizesSource &&
         depth <= mostSteps * format.stepDepth() &&
         double(product.batch.extent) * product.rows.extent *
                 product.columns.extent >=
             double(target.resultsWorthAnInstruction) * kernel.program.size();
}

} // namespace postfuse::cpu
