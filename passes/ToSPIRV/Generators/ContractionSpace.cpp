#include "ToSPIRV/Generators/ContractionSpace.h"

#include "Core/Plan/Accesses.h"
#include "Core/Scalar/Encoding.h"
#include "ToSPIRV/Emitter/Words.h"

#include <algorithm>

namespace postfuse::shader {

std::vector<Loops> productLoops(const Kernel &kernel) {
  const Contraction &contraction = *kernel.contraction;
  const Access *store = mainStore(kernel);
  Loops kept = keptLoops(kernel);
  if (store)
    kept = inMemoryOrder(kernel, kept, store->map);

  std::vector<Loops> groups(Depth + 1);
  for (unsigned loop : kept) {
    bool inWeights =
        std::ranges::any_of(weightsOf(contraction), [&](const Access *access) {
          return access->map.uses(loop);
        });
    bool inSource = contraction.source.map.uses(loop);
    groups[!inWeights ? Row : inSource ? Batch : Column].push_back(loop);
  }
  groups[Depth] =
      inMemoryOrder(kernel, reducedLoops(kernel), contraction.source.map);
  return groups;
}

Shape productShape(const Kernel &kernel) {
  Shape shape;
  for (const Loops &loops : productLoops(kernel))
    shape.push_back(extentOf(kernel, loops));
  return shape;
}

ElementType sumType(const Kernel &kernel) {
  return kernel.contraction->accumulator == ScalarType::F32 ? ElementType::F32
                                                            : ElementType::S32;
}

static Factor finishFactor(std::vector<Access> loads, Scalar element,
                           Scalar value) {
  std::array results = {value.id, element.id};
  Program program = value.builder->extract(results);
  return {std::move(loads), std::move(program), results[0], results[1]};
}

Factor factorOf(const Kernel &kernel, ProductDimension side, ElementType type) {
  const Contraction &contraction = *kernel.contraction;
  std::vector<Access> loads;
  ProgramBuilder builder;
  auto load = [&](const Access &access) {
    loads.push_back(access);
    return builder.input(Primitive::Load, carrierOf(access.type),
                         loads.size() - 1);
  };
  auto apply = [&](Primitive primitive, Scalar value, const Access &access) {
    return builder.apply(primitive, ScalarType::F32,
                         {value, decodeToFloat(load(access), access.type)});
  };

  const Access &access = side == Row ? contraction.source : contraction.weights;
  Scalar element = load(access);
  Scalar value = element;
  if (isFloat(type) && access.type != type) {
    value = decodeToFloat(element, access.type);
    ElementType rounded = ElementType::F32;
    if (side == Column) {
      if (contraction.weightsZeroPoint)
        value = apply(Primitive::FSub, value, *contraction.weightsZeroPoint);
      if (contraction.weightsScale)
        value = apply(Primitive::FMul, value, *contraction.weightsScale);
      rounded = contraction.dequantizedType;
    }
    if (rounded != type)
      value = decodeToFloat(encodeFloat(value, rounded), rounded);
    value = encodeFloat(value, type);
  }
  return finishFactor(std::move(loads), element, value);
}

Factor asFloats(const Access &access) {
  ProgramBuilder builder;
  Scalar element = builder.input(Primitive::Load, carrierOf(access.type));
  return finishFactor({access}, element, decodeToFloat(element, access.type));
}

Values FactorReader::valuesAt(const Point &point, Run run) const {
  return convert(point, run, view().load(point, run));
}

Values FactorReader::valuesOf(const Point &point, Run run,
                              const Values &words) const {
  return convert(point, run, unpack(words, view().type, run.count));
}

Values FactorReader::convert(const Point &point, Run run,
                             const Values &elements) const {
  Results results = {{factor.element, {elements}}};
  emitter.evaluate({&point, 1}, run, {&factor.result, 1}, results);
  return results.at(factor.result).front();
}

Space productSpace(Shader &shader, const Kernel &kernel) {
  Space space(shader, kernel, productLoops(kernel));
  space.dimensions[Depth].padded = true;
  return space;
}

bool isSum(const Instruction &instruction) {
  return instruction.primitive >= Primitive::Accumulator &&
         instruction.primitive <= Primitive::WeightsSum;
}

Results resultsWithSums(const Kernel &kernel, const Values &sums) {
  Results results;
  for (ValueId id = 0; id < kernel.program.size(); ++id)
    if (isSum(kernel.program[id]))
      for (const Value &sum : sums)
        results[id].push_back({sum});
  return results;
}

static Split splitOf(const Space &space, const ProductTiling &tiling) {
  // The partial sums then take far less memory than the factors. No shader
  // needs more than half of the loop limit to walk it.
  constexpr int64_t mostDepth = 1 << 16;
  int64_t results = int64_t(tiling.rows) * tiling.columns;
  int64_t sums =
      std::max<int64_t>(1, std::ranges::count_if(space.kernel.program, isSum));
  return {.extent = space.dimensions[Depth].extent,
          .leastLength = tiling.leastDepth,
          .mostLength = mostDepth,
          .groupsWanted = tiling.groupsWanted,
          .mostPartsInLoopLimit = Split::loopLimit / 2 * partsPerStep /
                                  ceilDiv(results, tiling.invocations),
          .scratchBytesPerGroup =
              (results * sums + tiling.extraWords) * int64_t(sizeof(uint32_t))};
}

void launchProduct(
    const Space &space, const ProductTiling &tiling,
    const std::function<void(const Point &, const Part &)> &body) {
  space.shader.variant.split = splitOf(space, tiling);
  std::vector<std::pair<unsigned, int64_t>> tiles = {
      {Column, tiling.columns}, {Row, tiling.rows}, {Batch, 1}};
  // The smaller factor is walked again and again, and stays in the cache.
  if (typical(space.dimensions[Row].extent) <
      typical(space.dimensions[Column].extent))
    std::swap(tiles[0], tiles[1]);
  space.launch(tiling.invocations, tiles, [&](const Point &corner) {
    body(corner, Part(space.shader, space.dimensions[Depth].extent));
  });
}

} // namespace postfuse::shader
